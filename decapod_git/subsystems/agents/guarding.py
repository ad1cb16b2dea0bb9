"""What still guards a shell whose environment switches git's hooks off."""

import os
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from decapod_git.git.repo import Repo
from decapod_git.subsystems.agents import known
from decapod_git.subsystems.agents.agent import Agent

_OFF = (
    "This shell sets core.hooksPath, which switches git's hooks off. "
    "git decapod still checks the commits and pushes that it makes."
)
_UNCHECKED = "Nothing checks a plain `git commit` or `git push`."


class Guard(NamedTuple):
    is_live: bool
    text: str


def _owner_of_this_shell() -> Agent | None:
    for agent in map(known.named, known.NAMES):
        if agent.restricted_shell and agent.restricted_shell.sign in os.environ:
            return agent
    return None


def _where_checked(agent: Agent, repo: Repo, folder: Path) -> str:
    checked = "The agent's own hook checks `git commit` and `git push`"
    text = f"{checked}, in a session started in {folder}."
    if folder != repo.path and not agent.runs_our_hook(repo):
        text += " A session started in this worktree has no such hook."
    return text


def of_this_shell(repo: Repo) -> Guard:
    agent = _owner_of_this_shell()
    if agent is None:
        return Guard(False, f"{_OFF} {_UNCHECKED}")
    # The session was started in one of these, and read its settings there.
    for folder in dict.fromkeys([repo.primary or repo.path, repo.path]):
        with closing(Repo(folder)) as there:
            if agent.runs_our_hook(there):
                return Guard(True, f"{_OFF} {_where_checked(agent, repo, folder)}")
    cure = (
        f"The user can run `git decapod agents install {agent.name}`, "
        "put right what `git decapod doctor` finds, and start a new session."
    )
    return Guard(False, f"{_OFF} {_UNCHECKED} {cure}")
