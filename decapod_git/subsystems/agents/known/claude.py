"""Claude Code."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from decapod_git.subsystems.agents.agent import Agent, Payload, Problem
from decapod_git.subsystems.agents.entries import SERVER, Entry, Server

if TYPE_CHECKING:
    from decapod_git.git.repo import Repo

_SETTINGS = ".claude/settings.json"
_LOCAL_SETTINGS = ".claude/settings.local.json"
_SERVERS = ".mcp.json"
_NO_HOOKS = "disableAllHooks"
_REJECTED_SERVERS = "disabledMcpjsonServers"


class Claude(Agent):
    name = "claude"
    shell_tools = ("Bash", "Monitor", "PowerShell")

    def entries(self, repo: "Repo") -> list[Entry]:
        return [*self.hooks(_SETTINGS), Server(_SERVERS, "mcpServers")]

    def afterwards(self, repo: "Repo") -> str:
        return f"Start a new session, and accept the server `{SERVER}` when Claude Code asks."

    def may_stop(self, payload: Payload) -> bool:
        """With work in the background it has only paused, and is woken when that ends."""
        return super().may_stop(payload) or bool(payload.get("background_tasks"))

    def problems(self, repo: "Repo") -> list[Problem]:
        problems = []
        switches = _values(repo, _NO_HOOKS)
        if switches and switches[0][1] is True:
            text = f"`{_NO_HOOKS}` in {switches[0][0]} turns our hooks off."
            problems.append(Problem(f"{text} Set it to false in {_LOCAL_SETTINGS}."))
        for file, servers in _values(repo, _REJECTED_SERVERS):
            if isinstance(servers, list) and SERVER in servers:
                text = f"`{_REJECTED_SERVERS}` in {file} turns our MCP server off."
                problems.append(Problem(f"{text} Take `{SERVER}` out of that list."))
        return problems


def _values(repo: "Repo", key: str) -> list[tuple[str, Any]]:
    """Each settings file that has the key, with its value. The one that prevails comes first."""
    from decapod_git.subsystems.agents.settings import editing

    own_folder = os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")
    found = []
    for file in (_LOCAL_SETTINGS, _SETTINGS, str(Path(own_folder, "settings.json"))):
        settings = editing.read_if_usable(repo.path / file)
        if key in settings:
            found.append((file, settings[key]))
    return found


AGENT = Claude()
