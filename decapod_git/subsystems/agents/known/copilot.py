"""GitHub Copilot CLI. Events named as Claude Code names them come with its payloads."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from decapod_git.subsystems.agents.agent import TOOL_SECONDS, Agent, Problem
from decapod_git.subsystems.agents.entries import PROGRAM, SERVER, Entry, Server, value_at

if TYPE_CHECKING:
    from decapod_git.git.repo import Repo

_HOOKS = ".github/hooks/decapod.json"
_SERVERS = ".github/mcp.json"
# Claude Code's file, in which an entry of ours belongs to `agents install claude`.
_PREFERRED_SERVERS = ".mcp.json"
_SERVER_KEYS = ("mcpServers", SERVER)
_MILLISECONDS = 1000


class Copilot(Agent):
    name = "copilot"

    @property
    def hook_command(self) -> str:
        """A hook that fails denies the command, so whoever lacks our program could run none."""
        return f"{super().hook_command}; exit 0"

    def entries(self, repo: "Repo") -> list[Entry]:
        server = Server(_SERVERS, "mcpServers", timeout=TOOL_SECONDS * _MILLISECONDS)
        return [*self.hooks(_HOOKS), server]

    def afterwards(self, repo: "Repo") -> str:
        warnings = [problem.text for problem in self.problems(repo)]
        return " ".join(["Copilot uses them once you trust the folder.", *warnings])

    def problems(self, repo: "Repo") -> list[Problem]:
        preferred = repo.path / _PREFERRED_SERVERS
        own_folder = Path(os.environ.get("COPILOT_HOME") or os.path.expanduser("~/.copilot"))
        if not preferred.exists() or _names_our_server(preferred):
            return []
        if _names_our_server(own_folder / "mcp-config.json"):
            return []
        text = (
            f"{_PREFERRED_SERVERS} hides our MCP server in {_SERVERS} from Copilot. "
            f"Run `copilot mcp add {SERVER} -- {PROGRAM} mcp`."
        )
        return [Problem(text)]

    def briefing(self, text: str) -> object:
        return {"additionalContext": text}


def _names_our_server(path: Path) -> bool:
    from decapod_git.subsystems.agents.settings import editing

    return bool(value_at(editing.read_if_usable(path), _SERVER_KEYS))


AGENT = Copilot()
