"""Changing a worktree's files and branch without losing anyone's work."""

import os
from collections.abc import Sequence
from pathlib import Path

from decapod_git.git import branches, history, refs
from decapod_git.git.process import GitError, Worktree
from decapod_git.git.repo import Repo
from decapod_git.git.workfiles import tracked, unmerged
from decapod_git.git.worktrees import Listed


def obstacle(repo: Repo, checkout: Listed, old: str, new: str) -> str | None:
    """Why `advance` would fail or overwrite something; None if it is safe."""
    worktree = Worktree(checkout.path)
    if worktree.git_or_none("rev-parse", "--quiet", "--verify", "MERGE_HEAD"):
        return "a merge is under way there"
    # A landing that was killed may still be writing files.
    refs.past_locks(
        repo,
        lambda: (
            worktree.git("read-tree", "-m", "--dry-run", "HEAD", "HEAD", detached=True)
            if checkout.head
            else None
        ),
        None,
        [],
    )
    # Git overwrites ignored files without a word.
    added = [change.path for change in history.changes(repo, old, new) if change.old is None]
    if present := [name for name in added if (checkout.path / name).is_file()]:
        known = tracked(checkout.path, present)
        if untracked := [name for name in present if name not in known]:
            return f"the untracked file {untracked[0]} would be overwritten"
    worktree.attempt("update-index", "-q", "--refresh", detached=True)
    try:
        _read_tree(repo, checkout.path, "--dry-run", old, new)
    except GitError as error:
        return error.stderr.removeprefix("error: ")
    return None


def _read_tree(repo: Repo, path: Path, *args: str) -> None:
    refs.past_locks(
        repo, lambda: Worktree(path).git("read-tree", "-m", "-u", *args, detached=True), None, []
    )


def advance(repo: Repo, path: Path, old: str, new: str) -> None:
    """Carry the index and files from one commit to another, keeping local changes."""
    _read_tree(repo, path, old, new)


def is_rebasing(checkout: Listed, branch: str) -> bool:
    names = [checkout.git_dir / folder / "head-name" for folder in ("rebase-merge", "rebase-apply")]
    return any(
        name.exists() and os.fsdecode(name.read_bytes()).strip() == branches.HEADS + branch
        for name in names
    )


def commit(path: Path, message: str, only: Sequence[str] = (), leave: Sequence[str] = ()) -> None:
    """Commit the files named in `only`, or else everything but `leave`. The hooks run."""
    worktree = Worktree(path)
    if only:
        worktree.git("add", "--force", "--sparse", "--", *only)
    else:
        worktree.git("add", "--all", "--", ".", *(f":(exclude,literal){name}" for name in leave))
    worktree.git(
        "commit",
        "--quiet",
        "--file=-",
        *(["--only", "--", *only] if only else []),
        stdin=message.encode(),
    )


def merge_in(path: Path, commit: str, message: str) -> list[str]:
    """Merge into the checked-out branch. Gives the conflicted files, which are left to be resolved."""
    worktree = Worktree(path)
    try:
        worktree.git("merge", "--quiet", "--ff", "--no-edit", "-m", message, commit)
    except GitError:
        if conflicts := unmerged(path):
            return conflicts
        raise
    return []
