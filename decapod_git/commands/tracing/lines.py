"""From the PATH[:LINE] that someone typed to the commit that last changed it."""

import os
import re
from typing import NamedTuple

from decapod_git.errors import BadInput
from decapod_git.git import blame
from decapod_git.git.blame import Origin
from decapod_git.git.process import GitError
from decapod_git.git.repo import Repo
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.clone import Clone
from decapod_git.text import count, one_line, required

# Compilers add a column, and `grep -n` a colon.
_WITH_A_LINE = (r"(.+):(\d{1,9}):?", r"(.+):(\d{1,9}):\d+:?")


class Place(NamedTuple):
    """`path` is from the top of the repository."""

    path: str
    line: int | None = None

    def __str__(self) -> str:
        if self.line is None:
            return one_line(self.path, 300)
        return f"{one_line(self.path, 300)}:{self.line}"


def _name(caller: Caller, typed: str) -> str:
    name = caller.name_in_repository(typed)
    if name is None:
        raise BadInput("bad_params", f"`{one_line(typed)}` is outside the repository.")
    return name


def _is_in_worktree(repo: Repo, path: str) -> bool:
    return repo.has_worktree and os.path.lexists(repo.path / path)


def _exists(repo: Repo, head: str, path: str) -> bool:
    if _is_in_worktree(repo, path):
        return True
    return "\n" not in path and repo.objects.info(f"{head}:{path}") is not None


def _is_on_fetched_trunk(clone: Clone, path: str) -> bool:
    tip = clone.trunk.remote
    return tip is not None and _exists(clone.repo, tip, path)


def place(caller: Caller, head: str, typed: str) -> Place:
    """A file whose own name ends in a colon and digits is taken as that file."""
    repo = caller.clone.repo
    whole = _name(caller, required(typed, "The path"))
    if _exists(repo, head, whole):
        return Place(whole)
    for pattern in _WITH_A_LINE:
        if numbered := re.fullmatch(pattern, typed.strip()):
            whole = _name(caller, numbered[1])
            if _exists(repo, head, whole):
                return Place(whole, int(numbered[2]))
    path, colon, line = whole.rpartition(":")
    if colon and path and _exists(repo, head, path):
        message = f"`{one_line(line)}` is not a line number. Give one, as in `{one_line(path)}:1`."
        raise BadInput("bad_params", message)
    message = f"There is no file `{one_line(whole)}` here."
    if removal := blame.of_path(repo, whole, head).commit:
        message += f" Commit {removal[:12]} removed or renamed it."
    elif _is_on_fetched_trunk(caller.clone, whole):
        message += f" The remote's {caller.clone.trunk.name} has it, and `git pull` brings it."
    raise BadInput("bad_params", message)


def _commit_to_read(repo: Repo, head: str, path: str) -> str | None:
    """None for the worktree, unless that lacks the file, as a sparse checkout may."""
    if _is_in_worktree(repo, path):
        return None
    return head


def ask_ahead(repo: Repo, head: str, asked: Place) -> None:
    if asked.line:
        blame.ask_ahead(repo, asked.path, asked.line, _commit_to_read(repo, head, asked.path))


def _of_line(repo: Repo, head: str, path: str, line: int) -> Origin:
    if line == 0:
        raise BadInput("bad_params", "Lines are counted from 1.")
    file = repo.path / path
    commit = _commit_to_read(repo, head, path)
    is_folder = file.is_dir() and not file.is_symlink()
    if commit:
        is_folder = bool(repo.objects.tree(f"{commit}:{path}"))
    if is_folder:
        raise BadInput("bad_params", f"`{one_line(path)}` is a folder, which has no lines.")
    try:
        return blame.of_line(repo, path, line, commit)
    except GitError as error:
        if length := re.search(r"has only (\d+) lines?$", error.stderr):
            lines = count(int(length[1]), "line")
            message = f"`{one_line(path)}` has only {lines}, so there is no line {line}."
            raise BadInput("bad_params", message) from None
        if "no such path" in error.stderr:
            raise _not_tracked(path) from None
        raise


def _not_tracked(path: str) -> BadInput:
    message = f"`{one_line(path)}` is not a file that this repository tracks, so it has no history."
    return BadInput("bad_params", message)


def origin(repo: Repo, head: str, asked: Place) -> Origin:
    if asked.line is not None:
        return _of_line(repo, head, asked.path, asked.line)
    found = blame.of_path(repo, asked.path, head)
    if found.commit is None and not repo.git("ls-files", "--", f":(top,literal){asked.path}"):
        raise _not_tracked(asked.path)
    return found
