"""The workspaces that exist, and whether the caller is somewhere that work may be done."""

from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from decapod_git.errors import BadInput, Refusal, Step
from decapod_git.git import workfiles
from decapod_git.git import worktrees as git_worktrees
from decapod_git.git.repo import Repo
from decapod_git.git.worktrees import Listed
from decapod_git.subsystems.caller import marker
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.caller.marker import Marker
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.todo import lookup
from decapod_git.subsystems.todo.model import Task
from decapod_git.text import one_line, printable, some

FOLDER = ".decapod/workspaces"
ENSURE = Step("workspace.ensure", "Get a worktree of your own, and work there.")
ENSURE_HINT = "Run `git decapod workspace ensure`, and work in the folder that it names."


class Workspace(Struct, frozen=True):
    path: str
    branch: str | None
    owner: str | None
    task: str | None


class LinkedWorktree(NamedTuple):
    """A linked worktree. One that another tool made has no marker until someone claims it."""

    worktree: Listed
    marker: Marker | None

    @property
    def path(self) -> Path:
        return self.worktree.path

    @property
    def task(self) -> str | None:
        return self.marker.task if self.marker else None

    @property
    def owner(self) -> str | None:
        return self.marker.owner if self.marker else None

    @property
    def is_ours(self) -> bool:
        return self.path.parent.match(FOLDER)

    def described(self) -> Workspace:
        return Workspace(printable(str(self.path)), self.worktree.branch, self.owner, self.task)

    def uncommitted(self) -> list[str]:
        return list(_unsaved(self.path, self.marker))


def everywhere(repo: Repo) -> list[LinkedWorktree]:
    linked = [one for one in git_worktrees.listing(repo) if one.git_dir != repo.common_dir]
    return [LinkedWorktree(one, marker.read(one.git_dir)) for one in linked]


def here(repo: Repo) -> LinkedWorktree | None:
    if not (repo.is_linked and repo.has_worktree):
        return None
    return next(
        (place for place in everywhere(repo) if place.worktree.git_dir == repo.git_dir),
        None,
    )


def of_task(repo: Repo, task: Task) -> LinkedWorktree | None:
    """The one on the task's present branch, since a former holder may still have another."""
    found = [place for place in everywhere(repo) if place.task == task.id]
    current = [place for place in found if task.branch and place.worktree.branch == task.branch]
    return next(iter(current or [place for place in found if place.owner == task.holder]), None)


def task_here(caller: Caller) -> Task | None:
    return (
        lookup.get(caller.clone.ledger, caller.marker.task)
        if caller.marker and caller.marker.task
        else None
    )


def _unsaved(path: Path, mark: Marker | None) -> dict[str, bool]:
    products = mark.products if mark else []
    return {
        name: tracked
        for name, tracked in workfiles.uncommitted(path).items()
        if tracked or name not in products
    }


def uncommitted_here(caller: Caller) -> dict[str, bool]:
    return _unsaved(caller.clone.repo.path, caller.marker) if caller.clone.repo.has_worktree else {}


def require_worktree(repo: Repo) -> None:
    if not repo.has_worktree:
        raise BadInput(
            "no_worktree", "This needs a worktree; you are in a bare repository or inside .git."
        )


def require_committed(session: Session, *, untracked_too: bool = True) -> None:
    from decapod_git.subsystems.setup.project_files import OWN_FILES

    unsaved = uncommitted_here(session.caller)
    adopting = OWN_FILES if session.trunk.rules.commit is None else ()
    if names := [
        name
        for name, tracked in unsaved.items()
        if (tracked or untracked_too) and name not in adopting
    ]:
        can_commit = commit_refusal(session.caller) is None
        required = [] if task_here(session.caller) else ["message"]
        raise Refusal(
            "dirty_workspace",
            f"There is uncommitted work, which a proof would not cover: {some(names)}.",
            "Commit it, or remove or ignore it."
            if can_commit
            else "Move it to a workspace, or name a commit to prove.",
            [Step("workspace.commit", "Commit it all.", required=required)]
            if can_commit
            else [Step("proof.run", "Prove the last commit alone.", {"rev": "HEAD"}), ENSURE],
            evidence={"files": names[:200]},
        )
    if left_out := [
        name for name in unsaved if not name.startswith(".decapod/") and name not in adopting
    ]:
        session.notes.add(f"Not committed, and so not covered by the proof: {some(left_out)}.")


def commit_refusal(caller: Caller) -> Refusal | None:
    """Why the caller may not commit where they stand."""
    branch, agent, mark = caller.branch, caller.named_agent, caller.marker
    kind = "workspace_required"
    if caller.clone.trunk.protects(branch):
        message, kind = f"{branch} is a protected branch.", "protected_branch"
    elif agent and not caller.clone.repo.is_linked:
        message = (
            f"The agent {one_line(agent)} is in the primary checkout, not in a worktree of its own."
        )
    elif (
        agent
        and mark
        and mark.owner != agent
        and not ((task := task_here(caller)) and task.holder == agent)
    ):
        message = f"This workspace belongs to {one_line(mark.owner)}, not to {one_line(agent)}."
    else:
        return None
    return Refusal(
        "workspace_required", message, ENSURE_HINT, [ENSURE], kind=kind, evidence={"branch": branch}
    )


def require_own_worktree(caller: Caller) -> None:
    require_worktree(caller.clone.repo)
    if refusal := commit_refusal(caller):
        raise refusal
