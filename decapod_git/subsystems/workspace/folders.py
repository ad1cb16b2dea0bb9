"""Giving a branch its folder: a new worktree, or one that was deleted or half made."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager
from itertools import count, takewhile
from pathlib import Path

from msgspec.structs import replace

from decapod_git import files
from decapod_git.git import branches, registrations, restoring
from decapod_git.git import worktrees as git_worktrees
from decapod_git.git.repo import Repo
from decapod_git.subsystems.caller import marker
from decapod_git.subsystems.caller.marker import Marker
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.workspace import roots, worktrees
from decapod_git.subsystems.workspace.worktrees import LinkedWorktree
from decapod_git.text import slug

_NAME_WIDTH = 100


def lock(repo: Repo) -> AbstractContextManager[int]:
    """Git's own bookkeeping of worktrees is not safe against two changes at once."""
    return files.locked(repo.private_dir / "worktrees.lock")


def is_half_made(linked: LinkedWorktree) -> bool:
    """Git keeps a worktree locked until its files are there, and we mark it only after that."""
    return linked.is_ours and linked.marker is None and linked.worktree.lock == "initializing"


def finish_half_made(repo: Repo) -> None:
    """They are completed and not removed, since someone may have worked in one. Hold the lock."""
    for linked in filter(is_half_made, worktrees.everywhere(repo)):
        if linked.worktree.head:
            restoring.finish(repo, linked.worktree)
        elif [entry.name for entry in linked.path.iterdir()] == [".git"]:
            (linked.path / ".git").unlink()
            linked.path.rmdir()
            registrations.remove(linked.registration)


def provide(clone: Clone, branch: str, start: str, mark: Marker) -> Path:
    """The worktree of the branch, which begins at `start` if it does not exist yet."""
    repo = clone.repo
    with lock(repo):
        finish_half_made(repo)
        for linked in worktrees.everywhere(repo):
            if linked.worktree.branch == branch:
                return linked.path
        root = roots.usable(clone)
        roots.make(repo, root)
        if deleted := _deleted_workspace(repo, branch, mark):
            return _bring_back(repo, root, deleted, branch)
        path = _take_free_path(repo, root, branch)
        if repo.commit_of(branches.HEADS + branch):
            git_worktrees.add(repo, path, branch, None)
        else:
            git_worktrees.add(repo, path, branch, start)
        marker.write(git_worktrees.git_dir_of(path), mark)
        return path


def _deleted_workspace(repo: Repo, branch: str, mark: Marker) -> LinkedWorktree | None:
    for linked in worktrees.deleted(repo):
        if linked.worktree.head is None:
            continue
        if linked.worktree.branch == branch:
            return linked
        # A rebase leaves HEAD detached.
        is_own = (linked.task, linked.owner) == (mark.task, mark.owner)
        if is_own and linked.worktree.branch is None:
            return linked
    return None


def _bring_back(repo: Repo, root: roots.Root, deleted: LinkedWorktree, branch: str) -> Path:
    path = deleted.path
    has_its_files = deleted.is_ours and is_left_behind(path)
    if path.parent != root.path and not has_its_files:
        path = _take_free_path(repo, root, branch)
    git_dir = deleted.worktree.git_dir
    if deleted.marker and deleted.marker.prepared_for:
        # Setup has to run again. None would also reset the submodules.
        marker.write(git_dir, replace(deleted.marker, prepared_for=""))
    restoring.bring_back(git_dir, path)
    return path


def _paths_for(root: roots.Root, branch: str) -> Iterator[Path]:
    stem = slug(branch.removeprefix("task/"), _NAME_WIDTH)
    yield root.path / f"{stem}{root.suffix}"
    for number in count(2):
        yield root.path / f"{stem}-{number}{root.suffix}"


def _take_free_path(repo: Repo, root: roots.Root, branch: str) -> Path:
    registered = {registration.path for registration in registrations.read(repo)}
    paths = _paths_for(root, branch)
    path = next(path for path in paths if not os.path.lexists(path) and path not in registered)
    if not root.path.match(roots.DEFAULT):
        files.replace_file(roots.made_record(repo.common_dir, path), b"")
    return path


def is_left_behind(path: Path) -> bool:
    """Whether the folder has files, but no `.git` to make it a worktree."""
    return path.is_dir() and not os.path.lexists(path / ".git") and any(path.iterdir())


def notes_on_left_behind(repo: Repo, linked: LinkedWorktree) -> list[str]:
    """A sentence for each earlier folder of this workspace's branch that still has files."""
    if linked.worktree.branch is None:
        return []
    root = roots.Root(linked.path.parent, roots.suffix_of(repo))
    if not linked.path.name.endswith(root.suffix):
        root = roots.Root((repo.base / roots.DEFAULT).resolve(), "")
    earlier = takewhile(Path.exists, _paths_for(root, linked.worktree.branch))
    return [
        f"Files of an earlier workspace remain in {path}. Copy over any edits that you need."
        for path in earlier
        if is_left_behind(path)
    ]
