"""Listing, making and removing worktrees."""

import os
from pathlib import Path

from msgspec import Struct

from decapod_git.git import branches
from decapod_git.git.process import Worktree
from decapod_git.git.repo import Repo

LISTING = ("worktree", "list", "--porcelain", "-z")


class Listed(Struct, frozen=True):
    path: Path
    head: str | None
    branch: str | None
    git_dir: Path
    lock: str | None


def listing(repo: Repo) -> list[Listed]:
    """Every worktree whose folder exists, the main one first."""
    blocks = [block for block in repo.git(*LISTING).split("\0\0") if block]
    found = []
    for number, block in enumerate(blocks):
        fields = _fields_of(block)
        is_main = number == 0
        path = repo.main_worktree if is_main else Path(fields["worktree"])
        if path is None or "bare" in fields or not (path / ".git").exists():
            continue
        git_dir = repo.common_dir if is_main else git_dir_of(path)
        head = fields.get("HEAD")
        if head == repo.zero:
            head = None
        branch = branches.name_of(fields.get("branch", ""))
        found.append(Listed(path, head, branch, git_dir, fields.get("locked")))
    return found


def _fields_of(block: str) -> dict[str, str]:
    fields = {}
    for line in block.split("\0"):
        name, _, value = line.partition(" ")
        fields[name] = value
    return fields


def git_dir_of(linked: Path) -> Path:
    """The git folder that a linked worktree's `.git` file names."""
    pointer = os.fsdecode((linked / ".git").read_bytes())
    return (linked / pointer.removeprefix("gitdir: ").rstrip("\n")).resolve()


def add(repo: Repo, path: Path, branch: str, start: str | None) -> None:
    """Check out `branch` at `path`, making it at `start` if that is given."""
    if start:
        target = ["--no-track", "-b", branch, "--", str(path), start]
    else:
        target = ["--", str(path), branch]
    # --force allows a branch that a deleted worktree has open. It would also discard the git
    # folder of one that was at `path`, so the caller picks a path that git has no record of.
    from decapod_git.git import filters

    options = filters.options_for_new_worktree(repo)
    Worktree(repo.path).git(*options, "worktree", "add", "--quiet", "--force", *target)
    filters.link_state(repo, git_dir_of(path))


def remove(repo: Repo, path: Path) -> None:
    """Delete a worktree with all that is in it. The caller must have checked for unsaved work."""
    # Git's own check would refuse any worktree that has a submodule.
    command = ("worktree", "remove", "--force", "--force", "--", str(path))
    Worktree(repo.common_dir).git(*command, detached=True)


def start_branch(path: Path, branch: str) -> None:
    """Make a branch at HEAD and switch to it. No file changes."""
    Worktree(path).git("switch", "--quiet", "--create", branch)
