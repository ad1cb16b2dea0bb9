"""Operations that find and make a workspace."""

from msgspec import Struct

from decapod_git.errors import Step
from decapod_git.git import registrations
from decapod_git.reports import Report
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.declare import Reply
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.todo import lookup
from decapod_git.subsystems.todo.model import HELD, Task
from decapod_git.subsystems.workspace import worktrees
from decapod_git.subsystems.workspace.worktrees import LinkedWorktree, Workspace
from decapod_git.text import one_line, some

_OWNER_WIDTH = 40


class WorkspaceStatus(Struct):
    can_work: bool
    git_branch: str | None
    git_is_protected: bool
    workspace: Workspace | None
    uncommitted: list[str]
    reason: str | None


class Ensured(Struct):
    workspace: Workspace
    task: Task | None


class Workspaces(Struct):
    workspaces: list[Workspace]
    total: int


def status(session: Session) -> Reply[WorkspaceStatus]:
    """Say whether you may work where you stand."""
    worktrees.require_worktree(session.repo)
    caller = session.caller
    refusal = worktrees.commit_refusal(caller)
    linked = worktrees.here(session.repo)
    unsaved = list(worktrees.uncommitted_here(caller))
    result = WorkspaceStatus(
        can_work=refusal is None,
        git_branch=caller.branch,
        git_is_protected=session.trunk.protects(caller.branch),
        workspace=linked.described() if linked else None,
        uncommitted=unsaved,
        reason=refusal.message if refusal else None,
    )
    if refusal:
        text = f"You cannot work here: {refusal.message}"
        steps = refusal.steps
    else:
        text = f"You can work here, on {caller.branch or 'a detached HEAD'}."
        steps = steps_in(caller, None, worktrees.task_here(caller))
    if unsaved:
        text += f" Uncommitted: {some(unsaved)}."
    return Reply(result, text, steps)


def steps_in(caller: Caller, linked: LinkedWorktree | None, task: Task | None) -> list[Step]:
    """What to do in that workspace, or with None in the caller's."""
    cwd = None
    if linked:
        cwd = caller.elsewhere(linked.path)
    reason = "Once the work is committed: prove it."
    if task and not task.settled:
        finish = Step("done", reason, {"id": task.id}, cwd=cwd)
        return [finish, worktrees.commit_step("Commit the work.", task, cwd)]
    finish = Step("validate.run", reason, cwd=cwd)
    return [finish, worktrees.commit_step("Commit the work.", None, cwd)]


def _task_to_ensure(caller: Caller) -> Task | None:
    """The caller's task here, or else one that they hold: first any that has no workspace."""
    here = worktrees.task_here(caller)
    if here and here.claim and here.holder == caller.name:
        return here
    held = [task for task in lookup.held_by(caller.clone.ledger, caller.name) if task.state in HELD]
    for task in held:
        if not worktrees.of_task(caller.clone.repo, task):
            return task
    return next(iter(held), None)


def ensure(session: Session) -> Reply[Ensured]:
    """Make or reuse a workspace: for the task that you hold, or else on agent/<identity>."""
    from decapod_git.subsystems.setup import hooks
    from decapod_git.subsystems.workspace import continuing, folders, making, preparing

    caller = session.caller
    registrations.reconnect(session.repo)
    session.home.refresh_trunk()
    task = _task_to_ensure(caller)
    if task:
        task, linked = making.for_task(session, task, caller.identity)
        linked = continuing.settle(session, task, linked, None)
    else:
        linked = making.without_task(caller, caller.identity)
    session.notes.extend(folders.notes_on_left_behind(session.repo, linked))
    preparing.prepare(session, linked)
    hooks.reinstate_in(session.repo, linked.path, session.notes)
    heading = f"Workspace on {linked.worktree.branch or 'a detached HEAD'}"
    if task:
        heading += f" for {task.id}"
    return Reply(
        Ensured(linked.described(), task),
        f"{heading}:\n{linked.path}",
        steps_in(caller, linked, task),
        report=Report(touched=[str(linked.path)]),
    )


def _line(workspace: Workspace) -> str:
    task = workspace.task or "-"
    owner = one_line(workspace.owner or "-", _OWNER_WIDTH)
    branch = workspace.branch or "(detached)"
    return f"{task:<14}  {owner}  {branch}  {workspace.path}"


def list_workspaces(session: Session) -> Reply[Workspaces]:
    """List the linked worktrees, with their owners and tasks."""
    found = [linked.described() for linked in worktrees.everywhere(session.repo)]
    result = Workspaces(found, len(found))
    if not found:
        return Reply(result, "No workspaces.", [worktrees.ENSURE])
    return Reply(result, "\n".join(map(_line, found)))
