"""Codex."""

from typing import TYPE_CHECKING

from decapod_git.subsystems.agents.agent import TOOL_SECONDS, Agent
from decapod_git.subsystems.agents.entries import Entry, Server

if TYPE_CHECKING:
    from decapod_git.git.repo import Repo

_HOOKS = ".codex/hooks.json"
_CONFIG = ".codex/config.toml"


class Codex(Agent):
    name = "codex"

    def entries(self, repo: "Repo") -> list[Entry]:
        return [*self.hooks(_HOOKS), Server(_CONFIG, "mcp_servers", tool_timeout_sec=TOOL_SECONDS)]

    def afterwards(self, repo: "Repo") -> str:
        return "Codex uses them once you trust the project, and each hook under /hooks."


AGENT = Codex()
