"""Operations that find, make and work in a workspace."""

from contextlib import suppress
from typing import Annotated

from msgspec import Struct

from decapod_git.errors import BadInput, Fault, Refusal, Step
from decapod_git.git import checkouts, history, workfiles
from decapod_git.git.process import GitError
from decapod_git.reports import Report
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.declare import MOST_TEXT, Reply, about
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.todo import lookup
from decapod_git.subsystems.todo.model import HELD, Task
from decapod_git.subsystems.workspace import worktrees
from decapod_git.subsystems.workspace.worktrees import LinkedWorktree, Workspace
from decapod_git.text import one_line, required, some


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


class Committed(Struct):
    commit: str
    changed: bool


def status(session: Session) -> Reply[WorkspaceStatus]:
    """Say whether you may work where you stand."""
    worktrees.require_worktree(session.repo)
    refusal, place, branch = (
        worktrees.commit_refusal(session.caller),
        worktrees.here(session.repo),
        session.caller.branch,
    )
    unsaved = list(worktrees.uncommitted_here(session.caller))
    result = WorkspaceStatus(
        not refusal,
        branch,
        session.trunk.protects(branch),
        place and place.described(),
        unsaved,
        refusal.message if refusal else None,
    )
    listed = f" Uncommitted: {some(unsaved)}." if unsaved else ""
    if refusal:
        return Reply(result, f"You cannot work here: {refusal.message}{listed}", refusal.steps)
    text = f"You can work here, on {branch or 'a detached HEAD'}.{listed}"
    return Reply(result, text, steps_in(session.caller, None, worktrees.task_here(session.caller)))


def steps_in(caller: Caller, place: LinkedWorktree | None, task: Task | None) -> list[Step]:
    cwd = caller.elsewhere(place.path) if place else None
    if task and not task.landed and task.state != "closed":
        finish = Step("done", "Once the work is committed: prove it.", {"id": task.id}, cwd=cwd)
        return [finish, Step("workspace.commit", "Commit the work.", cwd=cwd)]
    finish = Step("validate.run", "Once the work is committed: prove it.", cwd=cwd)
    return [finish, Step("workspace.commit", "Commit the work.", required=["message"], cwd=cwd)]


def ensure(session: Session) -> Reply[Ensured]:
    """Make or reuse a workspace: for the task that you hold, or else on agent/<identity>."""
    from decapod_git.subsystems.workspace import making

    who, task = session.caller.identity, worktrees.task_here(session.caller)
    if not (task and task.claim and task.holder == who.name):
        held = [one for one in lookup.held_by(session.ledger, who.name) if one.state in HELD]
        task = next(
            (one for one in held if not worktrees.of_task(session.repo, one)), None
        ) or next(iter(held), None)
    if task:
        task, place = making.for_task(session, task, who)
    else:
        place = making.without_task(session.caller, who)
    making.prepare(session, place)
    text = f"Workspace on {place.worktree.branch or 'a detached HEAD'}{f' for {task.id}' if task else ''}:\n{place.path}"
    return Reply(
        Ensured(place.described(), task),
        text,
        steps_in(session.caller, place, task),
        report=Report(touched=[str(place.path)]),
    )


def list_workspaces(session: Session) -> Reply[Workspaces]:
    """List the linked worktrees, with their owners and tasks."""
    found = [place.described() for place in worktrees.everywhere(session.repo)]
    lines = [
        f"{w.task or '-':<14}  {one_line(w.owner or '-', 40)}  {w.branch or '(detached)'}  {w.path}"
        for w in found
    ]
    return Reply(
        Workspaces(found, len(found)),
        "\n".join(lines) or "No workspaces.",
        [] if found else [worktrees.ENSURE],
    )


def commit(
    session: Session,
    *,
    message: Annotated[
        str, about("The commit message; by default the task's title.", most=MOST_TEXT)
    ]
    | None = None,
) -> Reply[Committed]:
    """Commit everything in this workspace, as `git add -A && git commit` does. The hooks run."""
    worktrees.require_own_worktree(session.caller)
    repo, task = session.repo, worktrees.task_here(session.caller)
    if marked := workfiles.with_conflict_markers(repo.path):
        raise _conflicted(marked, task)
    changed = bool(worktrees.uncommitted_here(session.caller) or repo.commit_of("MERGE_HEAD"))
    if changed:
        text = required(message or (task.title if task else ""), "--message")
        try:
            checkouts.commit(
                repo.path,
                text,
                leave=session.caller.marker.products if session.caller.marker else (),
            )
        except GitError as error:
            steps = [Step("workspace.status", "See what is uncommitted.")]
            raise Refusal(
                "dirty_workspace",
                f"git did not commit: {error.stderr}",
                "Do as it says, and commit again.",
                steps,
            ) from None
    head = session.clone.commit("HEAD")
    text = f"Committed {head[:12]}." if changed else "Nothing to commit."
    return Reply(Committed(head, changed), text, steps_in(session.caller, None, task)[:1])


def _conflicted(names: list[str], task: Task | None) -> Refusal:
    steps = [Step("workspace.status", "See the files.")]
    steps.append(
        Step(
            "workspace.commit",
            "Once they are resolved: commit the merge.",
            {"message": "Merge the trunk"},
        )
    )
    steps += (
        [
            Step(
                "todo.escalate",
                "Ask a person.",
                {"id": task.id, "reason": "Cannot resolve a merge conflict."},
            )
        ]
        if task
        else []
    )
    hint = "Resolve the conflict markers in those files, then commit."
    return Refusal(
        "merge_conflict",
        f"The merge has conflicts in {some(names)}.",
        hint,
        steps,
        evidence={"files": names},
    )


def update(session: Session) -> Reply[Committed]:
    """Merge the newest trunk into this workspace's branch. Conflicts are left in the files, to be resolved."""
    from decapod_git.subsystems.sharing import home

    worktrees.require_own_worktree(session.caller)
    repo, task = session.repo, worktrees.task_here(session.caller)
    if unresolved := workfiles.unmerged(repo.path):
        raise _conflicted(unresolved, task)
    worktrees.require_committed(session, untracked_too=False)
    if repo.default_remote:
        with suppress(Fault):  # the trunk as last fetched will do
            home.fetch_trunk(session.clone, repo.default_remote)
    before = session.clone.commit("HEAD")
    for tip in session.trunk.newest_tips:
        if history.merge_base(repo, tip, before) is None:
            raise BadInput(
                "unrelated_history",
                f"This branch and {session.trunk.name} have no commit in common.",
            )
        if conflicts := checkouts.merge_in(repo.path, tip, f"Merge {session.trunk.name}"):
            raise _conflicted(conflicts, task)
    head = session.clone.commit("HEAD")
    text = (
        f"Merged {session.trunk.name}."
        if head != before
        else f"Already up to date with {session.trunk.name}."
    )
    return Reply(Committed(head, head != before), text, steps_in(session.caller, None, task)[:1])
