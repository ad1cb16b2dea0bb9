"""Listing, making and removing worktrees."""

import os
from pathlib import Path
from typing import NamedTuple

from decapod_git.git import branches
from decapod_git.git.process import Worktree
from decapod_git.git.repo import Repo

LISTING = ("worktree", "list", "--porcelain", "-z")


class Listed(NamedTuple):
    path: Path
    head: str | None
    branch: str | None
    git_dir: Path
    lock: str | None


def listing(repo: Repo) -> list[Listed]:
    """Every worktree whose folder exists, the main one first."""
    found = []
    for number, block in enumerate(filter(None, repo.git(*LISTING).split("\0\0"))):
        fields = dict(line.partition(" ")[::2] for line in block.split("\0"))
        path = Path(fields["worktree"]) if number else repo.primary
        if path is None or "bare" in fields or not (path / ".git").exists():
            continue
        git_dir = git_dir_of(path) if number else repo.common_dir
        head = fields.get("HEAD", "")
        branch = branches.name_of(fields.get("branch", ""))
        found.append(
            Listed(path, head if head.strip("0") else None, branch, git_dir, fields.get("locked"))
        )
    return found


def git_dir_of(linked: Path) -> Path:
    return (
        linked / os.fsdecode((linked / ".git").read_bytes()).removeprefix("gitdir: ").rstrip("\n")
    ).resolve()


def add(repo: Repo, path: Path, branch: str, start: str | None) -> None:
    """Check out `branch` at `path`, making it at `start` if that is given."""
    target = (
        ["--no-track", "-b", branch, "--", str(path), start] if start else ["--", str(path), branch]
    )
    # --force takes over the registration of a folder that someone deleted.
    Worktree(repo.path).git("worktree", "add", "--quiet", "--force", *target)


def add_submodules(path: Path) -> None:
    if (path / ".gitmodules").exists():
        Worktree(path).git(
            "submodule", "update", "--init", "--recursive", env={"GIT_TERMINAL_PROMPT": "0"}
        )


def remove(repo: Repo, path: Path) -> None:
    """The caller has checked for unsaved work. Git would refuse on ignored files' behalf, and for any submodule."""
    Worktree(repo.common_dir).git(
        "worktree", "remove", "--force", "--force", "--", str(path), detached=True
    )


def repair(repo: Repo, folder: Path) -> list[str]:
    """Reconnect the worktrees in `folder` after the repository has moved. Gives those that needed it."""
    adrift = [
        str(link.parent)
        for link in folder.glob("*/.git")
        if link.is_file() and not git_dir_of(link.parent).exists()
    ]
    return adrift if adrift and repo.git_or_none("worktree", "repair", *adrift) is not None else []


def start_branch(path: Path, branch: str) -> None:
    Worktree(path).git("switch", "--quiet", "--create", branch)
