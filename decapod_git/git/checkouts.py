"""Changing a worktree's files and branch without losing anyone's work."""

import os
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from decapod_git.errors import Refusal, Step
from decapod_git.git import branches, collisions, history, refs
from decapod_git.git.process import GitError, Worktree
from decapod_git.git.repo import Repo
from decapod_git.git.workfiles import unmerged
from decapod_git.git.worktrees import Listed


def obstacle(repo: Repo, checkout: Listed, old: str, new: str) -> str | None:
    """Why `advance` would fail or overwrite something; None if it is safe."""
    worktree = Worktree(checkout.path)
    if worktree.git_or_none("rev-parse", "--quiet", "--verify", "MERGE_HEAD"):
        return "a merge is under way there"
    if checkout.head:
        # This waits for the index's lock: a landing that was killed may still be writing files.
        _read_tree(repo, checkout.path, "--dry-run", "HEAD", "HEAD")
    untracked = collisions.untracked_in_the_way(repo, checkout.path, old, new)
    if untracked is None:
        untracked = collisions.untracked_in_submodules(repo, checkout.path, old, new)
    if untracked:
        return f"the untracked file {untracked} would be overwritten"
    worktree.attempt("update-index", "-q", "--refresh", detached=True)
    try:
        _read_tree(repo, checkout.path, "-u", "--dry-run", old, new)
    except GitError as error:
        return error.stderr.removeprefix("error: ")
    return None


def _read_tree(repo: Repo, path: Path, *args: str) -> None:
    worktree = Worktree(path)
    refs.past_locks(repo, lambda: worktree.git("read-tree", "-m", *args, detached=True), None, [])


def advance(repo: Repo, path: Path, old: str, new: str) -> None:
    """Carry the index and files from one commit to another, keeping local changes.

    Ask `obstacle` first: this overwrites ignored files.
    """
    _read_tree(repo, path, "-u", old, new)


def is_rebasing(checkout: Listed, branch: str) -> bool:
    for folder in ("rebase-merge", "rebase-apply"):
        name = checkout.git_dir / folder / "head-name"
        if name.exists() and os.fsdecode(name.read_bytes()).strip() == branches.HEADS + branch:
            return True
    return False


def stage(path: Path, only: Sequence[str] = (), leave: Sequence[str] = ()) -> None:
    """Stage the files named in `only`, or else everything but `leave`."""
    if only:
        Worktree(path).git("add", "--force", "--sparse", "--", *only)
    else:
        excluded = [f":(exclude,literal){name}" for name in leave]
        Worktree(path).git("add", "--all", "--", ".", *excluded)


def commit(path: Path, message: str, only: Sequence[str] = ()) -> None:
    """Commit the files named in `only`, or else what is staged. The hooks run."""
    command = ["commit", "--quiet", "--file=-"]
    if only:
        command += ["--only", "--", *only]
    Worktree(path).git(*command, stdin=message.encode())


def merge_in(path: Path, commit: str, message: str) -> list[str]:
    """Merge into the checked-out branch. Gives the conflicted files, which are left to be resolved.

    Refuses, with nothing touched, if the merge would overwrite an untracked or ignored file.
    """
    _require_room_for_merge(path, commit)
    try:
        Worktree(path).git("merge", "--quiet", "--ff", "--no-edit", "-m", message, commit)
    except GitError:
        if conflicts := unmerged(path):
            return conflicts
        raise
    return []


def _require_room_for_merge(path: Path, commit: str) -> None:
    # `git merge --no-overwrite-ignore` protects only a fast-forward.
    with closing(Repo(path)) as repo:
        merged = history.merge(repo, "HEAD", commit)
        untracked = collisions.untracked_in_the_way(repo, path, "HEAD", merged.tree)
    if untracked:
        raise Refusal(
            "dirty_workspace",
            f"Merging would overwrite the untracked or ignored file {untracked} in {path}.",
            "Move it out of the way and try again. The merge was not begun.",
            [Step("workspace.status", "See what is uncommitted there.", cwd=str(path))],
        )
