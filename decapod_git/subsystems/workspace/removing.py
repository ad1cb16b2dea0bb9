"""Removing workspaces, but none that holds the only copy of anyone's work."""

from typing import Annotated

from msgspec import Struct

from decapod_git import files
from decapod_git.errors import BadInput, Refusal, Step
from decapod_git.git import branches, workfiles
from decapod_git.git import worktrees as git_worktrees
from decapod_git.reports import Report
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.declare import Reply, about
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.todo import claims, landed, lookup
from decapod_git.subsystems.todo.model import HELD
from decapod_git.subsystems.workspace import pushing, worktrees
from decapod_git.subsystems.workspace.worktrees import LinkedWorktree, Workspace
from decapod_git.text import one_line, some


class Kept(Struct):
    workspace: Workspace
    reason: str


class Removed(Struct):
    removed: list[Workspace]
    kept: list[Kept] = []


def _is_on_trunk(clone: Clone, place: LinkedWorktree) -> bool:
    repo, head = clone.repo, place.worktree.head
    task = lookup.get(clone.ledger, place.task) if place.task else None
    if head is None or clone.trunk.contains(head):
        return True
    if task and task.landed and task.work and task.work.tree == repo.tree_of(head):
        return landed.still_is(clone, task)
    work = landed.describe(repo, head, clone.trunk.base_of(head))
    return work.base is not None and any(
        landed.carrier(repo, work, tip) for tip in clone.trunk.newest_tips
    )


def _would_lose(caller: Caller, place: LinkedWorktree) -> Refusal | None:
    task = lookup.get(caller.clone.ledger, place.task) if place.task else None
    cwd = caller.elsewhere(place.path)
    if (
        task
        and task.state in HELD
        and place.owner == task.holder
        and caller.named_agent not in (None, task.holder)
    ):
        steps = [Step("todo.show", "See who holds it.", {"id": task.id})]
        return Refusal(
            "claim_conflict",
            f"{place.path} is in use by {one_line(task.holder or '')}.",
            "Leave it.",
            steps,
        )
    mark = place.marker
    unseen = workfiles.unseen_work(
        place.path, mark.products if mark else (), mark.prepared_at if mark else 0
    )
    if unseen or place.worktree.lock is not None:
        message = f"{place.path} " + (
            f"holds work that exists nowhere else: {some(unseen)}." if unseen else "is locked."
        )
        steps = [Step("workspace.list", "See the workspaces.")]
        return Refusal(
            "dirty_workspace",
            message,
            "Save the work or unlock it first; --force discards it.",
            steps,
        )
    if unsaved := place.uncommitted():
        step = Step("workspace.commit", "Commit it.", required=[] if task else ["message"], cwd=cwd)
        message = f"{place.path} has uncommitted work: {some(unsaved)}."
        return Refusal(
            "dirty_workspace",
            message,
            "Commit or discard it first.",
            [step],
            evidence={"files": unsaved[:200]},
        )
    if not _is_on_trunk(caller.clone, place):
        step = Step("land", "Land it.", cwd=cwd)
        if task and task.state != "verified":
            ways = {"draft": "start", "closed": "todo.reopen"}
            step = Step(
                ways.get(task.state, "done"), "Go on with the task.", {"id": task.id}, cwd=cwd
            )
        hint = "Land it first. If it is abandoned, --force removes the folder and keeps the branch."
        return Refusal(
            "dirty_workspace", f"{place.path} has commits that have not landed.", hint, [step]
        )
    return None


def _remove(caller: Caller, place: LinkedWorktree, *, with_branch: bool) -> None:
    repo, branch = caller.clone.repo, place.worktree.branch
    if place.path == repo.path:
        caller.step_out()
        repo = caller.clone.repo
    if branch is None and not with_branch and place.worktree.head:
        branches.move(
            repo, f"kept/{place.worktree.head[:12]}", place.worktree.head, None, "workspace remove"
        )
    with files.locked(repo.private_dir / "worktrees.lock"):
        git_worktrees.remove(repo, place.path)
    if branch:
        pushing.forget(repo, branch)
        if with_branch and branch.startswith(
            ("task/", "task-", "agent/", "agent-")
        ):  # only those that we made
            branches.move(repo, branch, None, place.worktree.head, "workspace remove")


def _find(caller: Caller, given: str | None) -> LinkedWorktree:
    known = worktrees.everywhere(caller.clone.repo)
    if given is None:
        found = [place for place in known if place.path == caller.clone.repo.path]
    else:
        path = caller.path(given).resolve()
        found = [
            place
            for place in known
            if given in (place.worktree.branch, place.path.name) or place.path == path
        ]
        if not found and lookup.matching(caller.clone.ledger, given):
            found = [
                place for place in known if place.task == lookup.find(caller.clone.ledger, given).id
            ]
            found = [place for place in found if place.owner == caller.name] or found
    steps = [Step("workspace.list", "See the workspaces.")]
    if len(found) > 1:
        raise BadInput(
            "ambiguous_id",
            f"That is ambiguous: it matches {some([p.path.name for p in found])}.",
            steps,
        )
    if not found:
        what = (
            f"There is no workspace `{one_line(given)}`."
            if given
            else "Name the workspace by its task, branch or path."
        )
        raise BadInput("unknown_id", what, steps)
    return found[0]


def remove(
    session: Session,
    id: Annotated[
        str, about("Its task, branch or path; by default the one that you are in.", most=4096)
    ]
    | None = None,
    *,
    force: Annotated[
        bool, about("Discard uncommitted work. A branch that has not landed is kept.")
    ] = False,
) -> Reply[Removed]:
    """Remove a workspace whose work has landed."""
    landed.notice(session.caller)
    place = _find(session.caller, id)
    if (refusal := _would_lose(session.caller, place)) and not force:
        raise refusal
    gone = _is_on_trunk(session.clone, place)
    _remove(session.caller, place, with_branch=gone)
    text = f"Removed {place.path}." + (" Its branch is kept." if not gone else "")
    task = lookup.get(session.ledger, place.task) if place.task else None
    if task and task.state in HELD and task.holder == place.owner:
        params = {"id": task.id, "agent": task.holder}
        steps = [
            Step("todo.release", "Give the task up.", params),
            Step("start", "Make a new workspace.", params),
        ]
        return Reply(
            Removed([place.described()]),
            f"{text} {one_line(task.holder or '')} still holds {task.id}.",
            steps,
            report=Report(touched=[str(place.path)]),
        )
    return Reply(Removed([place.described()]), text, report=Report(touched=[str(place.path)]))


def _why_keep(caller: Caller, place: LinkedWorktree) -> str | None:
    task = lookup.get(caller.clone.ledger, place.task) if place.task else None
    if task and not task.settled:
        return f"{task.id} is {task.state}"
    if task is None:
        return "it has no task, so its owner may still be using it"
    refusal = _would_lose(caller, place)
    return refusal.message.removeprefix(f"{place.path} ").removesuffix(".") if refusal else None


def prune(session: Session) -> Reply[Removed]:
    """Remove the workspaces of landed and closed tasks, unless they hold more work."""
    claims.catch_up(session)
    result = Removed([], [])
    for place in worktrees.everywhere(session.repo):
        if place.marker is None:
            continue
        if reason := _why_keep(session.caller, place):
            result.kept.append(Kept(place.described(), reason))
        elif not place.is_ours:
            result.kept.append(Kept(place.described(), "another tool made it"))
        else:
            _remove(session.caller, place, with_branch=True)
            result.removed.append(place.described())
    lines = [f"Removed {one.path}" for one in result.removed] + [
        f"Kept {one.workspace.path}: {one.reason}" for one in result.kept
    ]
    return Reply(
        result,
        "\n".join(lines) or "No workspaces.",
        [Step("status", "See where things stand.")],
        report=Report(touched=[one.path for one in result.removed]),
    )
