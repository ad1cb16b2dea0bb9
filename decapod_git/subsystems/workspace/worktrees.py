"""The workspaces that exist, and whether the caller is somewhere that work may be done."""

from pathlib import Path

from msgspec import Struct

from decapod_git.errors import BadInput, Refusal, Step
from decapod_git.git import registrations, workfiles
from decapod_git.git import worktrees as git_worktrees
from decapod_git.git.registrations import Registration
from decapod_git.git.repo import Repo
from decapod_git.git.worktrees import Listed
from decapod_git.reports import Notes
from decapod_git.subsystems.caller import marker
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.caller.marker import Marker
from decapod_git.subsystems.todo import lookup
from decapod_git.subsystems.todo.model import Task
from decapod_git.text import one_line, printable, some

MOST_FILES = 200
ENSURE = Step("workspace.ensure", "Get a worktree of your own, and work there.")
ENSURE_HINT = "Run `git decapod workspace ensure`, and work in the folder that it names."


class Workspace(Struct, frozen=True):
    path: str
    branch: str | None
    owner: str | None
    task: str | None


class LinkedWorktree(Struct, frozen=True):
    """A linked worktree. One that another tool made has no marker until someone claims it."""

    worktree: Listed
    marker: Marker | None
    is_deleted: bool = False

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
    def registration(self) -> Registration:
        return Registration(self.worktree.git_dir, self.path)

    @property
    def is_ours(self) -> bool:
        """Whether we made it, under this root or an earlier one."""
        from decapod_git.subsystems.workspace import roots

        if self.path.parent.match(roots.DEFAULT):
            return True
        return self.made_record.exists()

    @property
    def made_record(self) -> Path:
        from decapod_git.subsystems.workspace import roots

        return roots.made_record(self.worktree.git_dir.parent.parent, self.path)

    def described(self) -> Workspace:
        return Workspace(printable(str(self.path)), self.worktree.branch, self.owner, self.task)

    def uncommitted(self) -> list[str]:
        return list(_uncommitted(self.path, self.marker))


def everywhere(repo: Repo) -> list[LinkedWorktree]:
    linked = [one for one in git_worktrees.listing(repo) if one.git_dir != repo.common_dir]
    linked = [one for one in linked if one.path != repo.trunk_worktree]
    return [LinkedWorktree(one, marker.read(one.git_dir)) for one in linked]


def deleted(repo: Repo) -> list[LinkedWorktree]:
    """The worktrees whose folders are gone, and whose git folders are still there."""
    found = []
    for record in registrations.read(repo):
        if registrations.is_deleted(repo, record):
            worktree = Listed(record.path, record.head(), record.branch(), record.git_dir, None)
            found.append(LinkedWorktree(worktree, marker.read(record.git_dir), is_deleted=True))
    return found


def here(repo: Repo) -> LinkedWorktree | None:
    if not (repo.is_linked and repo.has_worktree):
        return None
    for linked in everywhere(repo):
        if linked.worktree.git_dir == repo.git_dir:
            return linked
    return None


def of_task(repo: Repo, task: Task) -> LinkedWorktree | None:
    """The one on the task's present branch, since a former holder may still have another."""
    found = [linked for linked in everywhere(repo) if linked.task == task.id]
    for linked in found:
        if task.branch and linked.worktree.branch == task.branch:
            return linked
    for linked in found:
        if linked.owner == task.holder:
            return linked
    return None


def task_here(caller: Caller) -> Task | None:
    if caller.marker is None or caller.marker.task is None:
        return None
    return lookup.get(caller.clone.ledger, caller.marker.task)


def commit_step(reason: str, task: Task | None, cwd: str | None = None) -> Step:
    """With a task, its title serves as the commit's message."""
    if task:
        return Step("workspace.commit", reason, cwd=cwd)
    return Step("workspace.commit", reason, required=["message"], cwd=cwd)


def _uncommitted(
    path: Path, mark: Marker | None, *, every_submodule: bool = True
) -> dict[str, bool]:
    """Path -> whether git tracks it, leaving out what `copy` and `setup` made."""
    found = workfiles.uncommitted(path, every_submodule=every_submodule)
    if mark is None:
        return found
    return {
        name: tracked for name, tracked in found.items() if tracked or name not in mark.products
    }


def uncommitted_here(caller: Caller) -> dict[str, bool]:
    repo = caller.clone.repo
    if not repo.has_worktree:
        return {}
    return _uncommitted(repo.path, caller.marker, every_submodule=False)


def require_worktree(repo: Repo) -> None:
    if not repo.has_worktree:
        raise BadInput(
            "no_worktree", "This needs a worktree; you are in a bare repository or inside .git."
        )


def require_committed(caller: Caller, notes: Notes, *, untracked_too: bool = True) -> None:
    from decapod_git.subsystems.setup.project_files import OWN_FILES

    unsaved = uncommitted_here(caller)
    if caller.clone.trunk.rules.commit is None:  # what `init` wrote is not committed yet
        unsaved = {name: tracked for name, tracked in unsaved.items() if name not in OWN_FILES}
    if names := [name for name, tracked in unsaved.items() if tracked or untracked_too]:
        raise _not_committed(caller, names)
    if left_out := [name for name in unsaved if not name.startswith(".decapod/")]:
        notes.add(f"Not committed, and so not covered by the proof: {some(left_out)}.")


def _not_committed(caller: Caller, names: list[str]) -> Refusal:
    if commit_refusal(caller):
        hint = "Move it to a workspace, or name a commit to prove."
        steps = [Step("proof.run", "Prove the last commit alone.", {"rev": "HEAD"}), ENSURE]
    elif inner := workfiles.with_work_inside(caller.clone.repo.path, names):
        hint = (
            f"No commit made here takes what is inside {some(inner)}. Commit or stash it in there. "
            "If it is a build's output, run `git config submodule.NAME.ignore dirty`."
        )
        steps = [Step("workspace.status", "Afterwards: see what is left to commit.")]
    else:
        hint = "Commit it, or remove or ignore it."
        steps = [commit_step("Commit it all.", task_here(caller))]
    message = f"There is uncommitted work, which a proof would not cover: {some(names)}."
    return Refusal("dirty_workspace", message, hint, steps, evidence={"files": names[:MOST_FILES]})


def _holds_task_here(caller: Caller) -> bool:
    task = task_here(caller)
    return task is not None and task.holder == caller.name


def commit_refusal(caller: Caller) -> Refusal | None:
    """Why the caller may not commit where they stand."""
    branch = caller.branch
    agent = caller.named_agent
    mark = caller.marker
    kind = "workspace_required"
    if caller.clone.trunk.protects(branch):
        kind = "protected_branch"
        message = f"{branch} is a protected branch."
    elif agent and not caller.clone.repo.is_linked:
        message = (
            f"The agent {one_line(agent)} is in the primary checkout, not in a worktree of its own."
        )
    elif agent and mark and mark.owner != agent and not _holds_task_here(caller):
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
