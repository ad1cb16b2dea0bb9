"""Claude Code."""

from typing import TYPE_CHECKING

from decapod_git.subsystems.agents.agent import Agent
from decapod_git.subsystems.agents.entries import Entry, Server

if TYPE_CHECKING:
    from decapod_git.git.repo import Repo

_SETTINGS = ".claude/settings.json"
_SERVERS = ".mcp.json"


class Claude(Agent):
    name = "claude"

    def entries(self, repo: "Repo") -> list[Entry]:
        return [*self.hooks(_SETTINGS), Server(_SERVERS, "mcpServers")]


AGENT = Claude()
