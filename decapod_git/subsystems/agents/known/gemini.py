"""Gemini CLI."""

import os
from typing import TYPE_CHECKING

from decapod_git.subsystems.agents.agent import (
    TOOL_SECONDS,
    Agent,
    Events,
    Payload,
    Problem,
    RestrictedShell,
)
from decapod_git.subsystems.agents.entries import Entry, Items, Server

if TYPE_CHECKING:
    from decapod_git.git.repo import Repo

_MILLISECONDS = 1000
# A hook that times out lets the command run, and checking a push waits for the remote.
_HOOK_SECONDS = 300
_SHELL = RestrictedShell(
    sign="GEMINI_CLI",
    blanked=("credential.helper", "core.fsmonitor", "core.hooksPath", "core.sshCommand"),
    variables={"GIT_CONFIG_NOSYSTEM": "1", "GIT_ASKPASS": "", "SSH_ASKPASS": ""},
)


class Gemini(Agent):
    name = "gemini"
    events = Events("SessionStart", "BeforeTool", "AfterAgent")
    shell_tools = ("run_shell_command",)
    reads_comments = True
    restricted_shell = _SHELL

    def entries(self, repo: "Repo") -> list[Entry]:
        from decapod_git.subsystems.agents.known.gemini_setup import IGNORE_FILE, SETTINGS
        from decapod_git.subsystems.agents.settings.plain_text import Block
        from decapod_git.subsystems.workspace.roots import DEFAULT

        return [
            *self.hooks(SETTINGS, _HOOK_SECONDS * _MILLISECONDS),
            Server(SETTINGS, "mcpServers", timeout=TOOL_SECONDS * _MILLISECONDS),
            Items(SETTINGS, ("context", "fileName"), ["AGENTS.md"], defaults=["GEMINI.md"]),
            # Only the folders, so that what is ignored inside a workspace stays hidden.
            Block(IGNORE_FILE, [f"!/{DEFAULT}/", f"!/{DEFAULT}/*/"]),
        ]

    def afterwards(self, repo: "Repo") -> str:
        return (
            "Gemini CLI uses them in a new session, once you trust the folder. Its file tools may "
            "now read the workspaces. Its shell runs git without hooks, ssh or stored passwords; "
            "`git decapod doctor` says what that prevents here."
        )

    def problems(self, repo: "Repo") -> list[Problem]:
        from decapod_git.subsystems.agents.known.gemini_setup import Setup

        return [Problem(text) for text in Setup(repo, self.hook_command).warnings()]

    def runs_our_hook(self, repo: "Repo") -> bool:
        from decapod_git.subsystems.agents.known.gemini_setup import Setup

        return Setup(repo, self.hook_command).runs_our_hook(self.events.shell)

    def command_folder(self, payload: Payload) -> str:
        return os.path.join(self.folder(payload), payload["tool_input"].get("dir_path") or "")

    def to_run_alone(self, payload: Payload) -> str | None:
        if payload["tool_input"].get("wait_for_previous") is True:
            return None
        return "Call it again with wait_for_previous set to true."

    def denial(self, reason: str) -> object:
        return {"decision": "deny", "reason": reason}

    def reminder(self, reason: str) -> object:
        return self.denial(reason)


AGENT = Gemini()
