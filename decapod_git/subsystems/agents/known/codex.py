"""Codex."""

from typing import TYPE_CHECKING

from decapod_git.subsystems.agents.agent import TOOL_SECONDS, Agent, Problem
from decapod_git.subsystems.agents.codex.names import CONFIG, HOOKS, WRITABLE_ROOTS
from decapod_git.subsystems.agents.entries import Entry, Server

if TYPE_CHECKING:
    from decapod_git.git.repo import Repo

# Codex gives a server little more than HOME and PATH. With these it finds what the shell finds.
_PASSED_ON = ["DECAPOD_AGENT_ID", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"]


class Codex(Agent):
    name = "codex"

    def entries(self, repo: "Repo") -> list[Entry]:
        from decapod_git.subsystems.agents.codex import sandbox

        server = Server(
            CONFIG,
            "mcp_servers",
            tool_timeout_sec=TOOL_SECONDS,
            env_vars=_PASSED_ON,
            required=True,  # otherwise the first turn may begin without our tools
        )
        widened = sandbox.Roots(CONFIG, WRITABLE_ROOTS, sandbox.writable_roots(repo))
        return [*self.hooks(HOOKS), server, widened]

    def make_folders(self, repo: "Repo") -> None:
        from decapod_git.subsystems.agents.codex import sandbox

        sandbox.make_folders(repo)

    def afterwards(self, repo: "Repo") -> str:
        from decapod_git.subsystems.agents.codex import checks, sandbox

        lines = [
            "Codex's sandbox is widened, so that its commands may write to:",
            *sandbox.described(repo),
            "A git hook that it writes would later run outside the sandbox, as do the MCP "
            "server and the gates that it starts. The network is not opened.",
            f"These paths are this clone's. If {CONFIG} is shared, each clone adds its own by "
            "running this command.",
            *(f"Still to do: {problem.text}" for problem in checks.problems(repo, self)),
        ]
        return "\n".join(lines)

    def problems(self, repo: "Repo") -> list[Problem]:
        from decapod_git.subsystems.agents.codex import checks

        return checks.problems(repo, self)


AGENT = Codex()
