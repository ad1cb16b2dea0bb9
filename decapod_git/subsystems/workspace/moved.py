"""Pointing to `doctor` when moving the repository has disconnected its worktrees."""

import os
from contextlib import suppress
from pathlib import Path

from decapod_git.errors import DecapodError, Step
from decapod_git.git import registrations
from decapod_git.git.repo import Repo
from decapod_git.subsystems.clone import Clone

SENTENCE = (
    "The repository has moved, and its workspaces are disconnected. "
    "`git decapod doctor`, in the primary checkout, reconnects them."
)


def _doctor(cwd: Path) -> Step:
    return Step("doctor", "Reconnect the workspaces.", cwd=str(cwd))


def steps(repo: Repo) -> list[Step]:
    """Empty unless a worktree is disconnected."""
    if registrations.disconnected(repo):
        return [_doctor(repo.base)]
    return []


def _beside_its_root(workspace: Path) -> list[Path]:
    return sorted(workspace.parent.parent.glob("*"))


def _is_disconnected(folder: Path) -> bool:
    for top in (folder, *folder.parents):
        if target := registrations.link_target(top):
            return target.parent.name == "worktrees" and not target.exists()
    return False


def _steps_from_inside(folder: Path) -> list[Step]:
    """Git cannot open a disconnected worktree, so the repository is looked for near it."""
    for top in (folder, *folder.parents):
        target = registrations.link_target(top)
        if target is None or target.exists():
            continue
        for above in (*top.parents, *_beside_its_root(top)):
            git_dir = registrations.link_target(above) or above / ".git"
            if any(os.path.isdir(one / "worktrees" / target.name) for one in (git_dir, above)):
                return [_doctor(above)]
    return []


def explain(clone: Clone, error: DecapodError) -> None:
    """If the repository has moved, say so in the error, whatever it is about."""
    found = []
    has_moved = False
    with suppress(DecapodError, OSError):
        # Which of the two it is depends on the version of git.
        if error.code in ("not_a_repository", "git_failed") and not clone.is_open:
            folder = (clone.cwd or Path.cwd()).resolve()
            has_moved = _is_disconnected(folder)
            found = _steps_from_inside(folder)
        elif clone.is_open:
            found = steps(clone.repo)
    if found or has_moved:
        error.message = f"{error.message}\n{SENTENCE}"
        error.steps[:0] = found
