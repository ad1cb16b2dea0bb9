"""Which agents are installed in a worktree, and what is wrong with their set-up."""

import shutil
from importlib.util import find_spec

from decapod_git.errors import BadInput
from decapod_git.git.repo import Repo
from decapod_git.subsystems.agents import known
from decapod_git.subsystems.agents.agent import Agent, Problem
from decapod_git.subsystems.agents.entries import PROGRAM
from decapod_git.subsystems.agents.settings import editing
from decapod_git.subsystems.agents.settings.on_disk import SettingsFile, files_of
from decapod_git.text import some


def _holds_us(file: SettingsFile) -> bool:
    if not file.mentions_us():
        return False
    try:
        return file.is_signed(file.content())
    except BadInput:
        return True


def installed(repo: Repo) -> list[Agent]:
    if not repo.has_worktree:
        return []
    agents = map(known.named, known.NAMES)
    return [agent for agent in agents if any(map(_holds_us, files_of(agent, repo)))]


def of_programs() -> list[Problem]:
    """What every agent's entries need of this machine."""
    problems = []
    if not shutil.which(PROGRAM):
        text = f"{PROGRAM} is not on PATH, so an agent can start neither its hooks nor its server."
        problems.append(Problem(text, fatal=True))
    if not find_spec("mcp"):
        text = (
            "the MCP server needs the `mcp` extra, which is not installed. "
            "The hooks work without it."
        )
        problems.append(Problem(text))
    return problems


def of_agent(agent: Agent, repo: Repo) -> list[Problem]:
    problems = []
    for file in files_of(agent, repo):
        try:
            file.require_readable_by(agent)
            outdated = editing.outdated(file.content() or b"", file.name, file.entries)
        except BadInput as error:
            return [Problem(error.message, fatal=True)]
        if outdated:
            keys = some([".".join(entry.keys) for entry in outdated])
            cure = f"Run `git decapod agents install {agent.name}`."
            problems.append(Problem(f"missing or out of date in {file.name}: {keys}. {cure}"))
    return problems + agent.problems(repo)
