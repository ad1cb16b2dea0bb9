"""Gemini CLI."""

from typing import TYPE_CHECKING

from decapod_git.subsystems.agents.agent import HOOK_SECONDS, TOOL_SECONDS, Agent, Events
from decapod_git.subsystems.agents.entries import Entry, Server

if TYPE_CHECKING:
    from decapod_git.git.repo import Repo

_SETTINGS = ".gemini/settings.json"
_MILLISECONDS = 1000


class Gemini(Agent):
    name = "gemini"
    events = Events("SessionStart", "BeforeTool", "AfterAgent")
    shell_tools = ("run_shell_command",)

    def entries(self, repo: "Repo") -> list[Entry]:
        return [
            *self.hooks(_SETTINGS, HOOK_SECONDS * _MILLISECONDS),
            Server(_SETTINGS, "mcpServers", timeout=TOOL_SECONDS * _MILLISECONDS),
        ]

    def denial(self, reason: str) -> object:
        return {"decision": "deny", "reason": reason}

    def reminder(self, reason: str) -> object:
        return self.denial(reason)


AGENT = Gemini()
