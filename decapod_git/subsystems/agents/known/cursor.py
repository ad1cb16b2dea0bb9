"""Cursor: the editor, its command line and its SDK read the same files."""

import os
from typing import TYPE_CHECKING

from decapod_git.subsystems.agents.agent import HOOK_SECONDS, Agent, Events, Payload, ShellCommand
from decapod_git.subsystems.agents.entries import Entry, Hook, Server, Settings, Value

if TYPE_CHECKING:
    from decapod_git.git.repo import Repo

_HOOKS = ".cursor/hooks.json"
_SERVERS = ".cursor/mcp.json"
# Cursor gives a server only a few of its own variables.
_SERVER_ENV = {"DECAPOD_AGENT_ID": "${env:DECAPOD_AGENT_ID}"}


class _Version(Value):
    """Cursor rejects a hooks file without one, so it stays while the user's own hooks do."""

    def remove(self, settings: Settings, original: Settings | None) -> None:
        if settings.get("hooks") in (None, (original or {}).get("hooks")):
            super().remove(settings, original)


class Cursor(Agent):
    name = "cursor"
    events = Events("sessionStart", "beforeShellExecution", "stop")

    def entries(self, repo: "Repo") -> list[Entry]:
        hook = {"command": self.hook_command, "timeout": HOOK_SECONDS}
        return [
            *(Hook(_HOOKS, ("hooks", event), hook, self.hook_command) for event in self.events),
            _Version(_HOOKS, ("version",), 1),
            Server(_SERVERS, "mcpServers", env=_SERVER_ENV),
        ]

    def afterwards(self, repo: "Repo") -> str:
        return "Cursor uses them once you trust the workspace, and enable the server `decapod`."

    def folder(self, payload: Payload) -> str:
        """Cursor runs a project's hooks in that project, whichever other roots are open."""
        return os.curdir

    def shell_command(self, payload: Payload) -> ShellCommand | None:
        return ShellCommand(payload["command"], payload.get("cwd") or self.folder(payload))

    def may_stop(self, payload: Payload) -> bool:
        was_reminded = bool(payload.get("loop_count"))
        return was_reminded or payload.get("status") in ("aborted", "error")

    def briefing(self, text: str) -> object:
        return {"additional_context": text}

    def denial(self, reason: str) -> object:
        # The SDK gives the model `user_message`, not `agent_message`.
        return {"permission": "deny", "user_message": reason, "agent_message": reason}

    def reminder(self, reason: str) -> object:
        return {"followup_message": reason}


AGENT = Cursor()
