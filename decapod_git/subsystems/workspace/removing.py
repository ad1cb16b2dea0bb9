"""Removing workspaces, but none that holds the only copy of anyone's work."""

from contextlib import AbstractContextManager
from typing import Annotated

from msgspec import Struct

from decapod_git import files
from decapod_git.errors import BadInput, Step
from decapod_git.git import branches, only_copies, registrations
from decapod_git.git import worktrees as git_worktrees
from decapod_git.git.repo import Repo
from decapod_git.reports import Report
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.declare import Reply, about
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.todo import claims, landed, lookup
from decapod_git.subsystems.todo.model import HELD
from decapod_git.subsystems.workspace import folders, keeping, missing, pushing, worktrees
from decapod_git.subsystems.workspace.worktrees import LinkedWorktree, Workspace
from decapod_git.text import one_line, some

OUR_BRANCHES = ("task/", "task-", "agent/", "agent-")
_REFLOG_REASON = "workspace remove"


class Kept(Struct):
    workspace: Workspace
    reason: str


class Removed(Struct):
    removed: list[Workspace]
    kept: list[Kept] = []


def _one_at_a_time(repo: Repo) -> AbstractContextManager[int]:
    """A workspace that someone else is removing looks as if its files had been deleted by hand."""
    return files.locked(repo.private_dir / "removing.lock")


def _open_branches(repo: Repo) -> set[str | None]:
    """Those that a worktree has checked out, even one whose folder is gone."""
    names = {worktree.branch for worktree in git_worktrees.listing(repo)}
    return names | {one.branch() for one in registrations.read(repo) if not one.is_present}


def _remove_worktree(repo: Repo, linked: LinkedWorktree) -> None:
    with folders.lock(repo):
        if linked.is_deleted:
            if registrations.is_deleted(repo, linked.registration):  # a start may have come first
                registrations.remove(linked.registration)
            return
        inner = []
        for registration in registrations.read(repo):
            if registration.is_present and linked.path in registration.path.parents:
                inner.append(registration)
        git_worktrees.remove(repo, linked.path)
        for registration in inner:
            registrations.remove(registration)


def _keep_commits(clone: Clone, linked: LinkedWorktree) -> str | None:
    """Give HEAD a branch of its own, unless it has landed or another ref has it."""
    head = linked.worktree.head
    if head is None or keeping.is_landed_commit(clone, keeping.task_of(clone, linked), head):
        return None
    if only_copies.is_on_a_ref(clone.repo.common_dir, head, but_for_branch=linked.worktree.branch):
        return None
    name = f"kept/{head[:12]}"
    branches.move(clone.repo, name, head, None, _REFLOG_REASON)
    return name


def _remove(caller: Caller, linked: LinkedWorktree, *, may_delete_branch: bool = True) -> str:
    """Remove the workspace, and its branch if we made that and it has landed. Says what it did."""
    clone = caller.clone
    branch = linked.worktree.branch
    is_ours = branch is not None and branch.startswith(OUR_BRANCHES)
    branch_goes = may_delete_branch and is_ours and keeping.change_is_on_trunk(clone, linked)
    kept_on = branch
    if branch is None or branch_goes:
        kept_on = _keep_commits(clone, linked)
    if linked.path == clone.repo.path:
        caller.step_out()
    repo = clone.repo
    _remove_worktree(repo, linked)
    if not linked.worktree.git_dir.exists():
        linked.made_record.unlink(missing_ok=True)
    if branch:
        pushing.forget(repo, branch)
        if branch_goes and linked.worktree.head and branch not in _open_branches(repo):
            branches.move(repo, branch, None, linked.worktree.head, _REFLOG_REASON)
    text = f"Removed {linked.path}."
    if folders.is_left_behind(linked.path):
        text = f"{linked.path} is no longer a worktree. Its files remain, and may hold edits."
    if kept_on:
        text += f" Its commits are kept on {kept_on}."
    return text


def remove_folder(caller: Caller, linked: LinkedWorktree) -> None:
    """Its branch stays. Ask `keeping.refusal_to_remove_folder` first."""
    _remove(caller, linked, may_delete_branch=False)


def _matching(caller: Caller, given: str | None) -> list[LinkedWorktree]:
    repo = caller.clone.repo
    ledger = caller.clone.ledger
    known = worktrees.everywhere(repo) + worktrees.deleted(repo)
    if given is None:
        return [linked for linked in known if linked.path == repo.path]
    path = caller.path(given).resolve()
    found = []
    for linked in known:
        if given in (linked.worktree.branch, linked.path.name) or linked.path == path:
            found.append(linked)
    if found or not lookup.matching(ledger, given):
        return found
    task = lookup.find(ledger, given)
    found = [linked for linked in known if linked.task == task.id]
    return [linked for linked in found if linked.owner == caller.name] or found


def _find(caller: Caller, given: str | None) -> LinkedWorktree:
    found = _matching(caller, given)
    if len(found) == 1:
        return found[0]
    steps = [Step("workspace.list", "See the workspaces.")]
    if found:
        names = some([linked.path.name for linked in found])
        raise BadInput("ambiguous_id", f"That is ambiguous: it matches {names}.", steps)
    if given:
        raise BadInput("unknown_id", f"There is no workspace `{one_line(given)}`.", steps)
    raise BadInput("unknown_id", "Name the workspace by its task, branch or path.", steps)


def remove(
    session: Session,
    id: Annotated[
        str, about("Its task, branch or path; by default the one that you are in.", most=4096)
    ]
    | None = None,
    *,
    force: Annotated[
        bool,
        about(
            "Discard all that is in the folder, even repositories. "
            "A branch that has not landed is kept."
        ),
    ] = False,
) -> Reply[Removed]:
    """Remove a workspace whose work has landed."""
    landed.notice(session.caller)
    with _one_at_a_time(session.repo):
        linked = _find(session.caller, id)
        if not force and (refusal := keeping.refusal_to_remove(session.caller, linked)):
            raise refusal
        text = _remove(session.caller, linked)
    steps = []
    task = keeping.task_of(session.clone, linked)
    if task and task.state in HELD and task.holder == linked.owner:
        text += f" {one_line(task.holder or '')} still holds {task.id}."
        params = {"id": task.id, "agent": task.holder}
        steps.append(Step("todo.release", "Give the task up.", params))
        steps.append(Step("start", "Make a new workspace.", params))
    report = Report(touched=[str(linked.path)])
    return Reply(Removed([linked.described()]), text, steps, report=report)


def _why_keep(caller: Caller, linked: LinkedWorktree) -> str | None:
    task = keeping.task_of(caller.clone, linked)
    if not linked.is_deleted:
        if task is None:
            return "it has no task, so its owner may still be using it"
        if not task.settled:
            return f"{task.id} is {task.state}"
    if refusal := keeping.refusal_to_remove(caller, linked):
        reason = refusal.message.removeprefix(f"{linked.path} ")
        return f"{reason} {refusal.hint}"
    is_finished_and_gone = linked.is_deleted and task and task.settled
    if not linked.is_ours and not is_finished_and_gone:
        return "another tool made it"
    return None


def _delete_landed_branches(clone: Clone) -> list[str]:
    """Delete the branches of finished tasks whose worktrees git has forgotten."""
    repo = clone.repo
    open_branches = _open_branches(repo)
    deleted = []
    for branch, tip in branches.read(repo).local.items():
        task_id = missing.task_id_in(branch)
        if task_id is None or branch in open_branches:
            continue
        task = lookup.get(clone.ledger, task_id)
        if task is None or not task.settled or not keeping.is_landed_commit(clone, task, tip):
            continue
        if branches.move(repo, branch, None, tip, _REFLOG_REASON):
            pushing.forget(repo, branch)
            deleted.append(branch)
    return deleted


def _prunable(clone: Clone) -> list[LinkedWorktree]:
    """The worktrees, present or deleted, that were ever somebody's workspace."""
    repo = clone.repo
    if any(map(folders.is_half_made, worktrees.everywhere(repo))):
        with folders.lock(repo):
            folders.finish_half_made(repo)
    known = worktrees.everywhere(repo) + worktrees.deleted(repo)
    return [linked for linked in known if linked.marker or keeping.task_of(clone, linked)]


def prune(session: Session) -> Reply[Removed]:
    """Remove the workspaces of landed and closed tasks, unless they hold more work."""
    claims.catch_up(session.caller, session.home)
    with _one_at_a_time(session.repo):
        return _prune(session)


def _prune(session: Session) -> Reply[Removed]:
    result = Removed([], [])
    lines = []
    for linked in _prunable(session.clone):
        if not linked.worktree.git_dir.exists():  # it lay inside one that has just been removed
            continue
        if reason := _why_keep(session.caller, linked):
            result.kept.append(Kept(linked.described(), reason))
            continue
        task = keeping.task_of(session.clone, linked)
        is_finished = task is None or task.settled
        lines.append(_remove(session.caller, linked, may_delete_branch=is_finished))
        result.removed.append(linked.described())
    for branch in _delete_landed_branches(session.clone):
        lines.append(f"Deleted the branch {branch}.")
    for kept in result.kept:
        lines.append(f"Kept {kept.workspace.path}: {kept.reason}")
    text = "\n".join(lines) or "No workspaces."
    report = Report(touched=[workspace.path for workspace in result.removed])
    return Reply(result, text, [Step("status", "See where things stand.")], report=report)
