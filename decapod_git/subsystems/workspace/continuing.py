"""Putting a workspace on the commits that the task's former holder left, or on none of them."""

from contextlib import closing
from typing import Literal

from msgspec.structs import replace

from decapod_git.errors import BadInput, Refusal, Step
from decapod_git.git import checkouts, history, only_copies
from decapod_git.git.process import GitError, Worktree
from decapod_git.git.repo import Repo
from decapod_git.subsystems.caller import marker
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.setup import commit_messages
from decapod_git.subsystems.todo import handovers
from decapod_git.subsystems.todo.model import Handover, Task
from decapod_git.subsystems.workspace import earlier_work, worktrees
from decapod_git.subsystems.workspace.worktrees import LinkedWorktree
from decapod_git.text import one_line, some

# With None, a task goes on from its commits only if it was handed off or taken.
Choice = Literal["resume", "fresh"] | None


class _InTheWay(Exception):
    """Why the workspace was left as it is, and what to do about that."""


def chosen(*, resume: bool, fresh: bool) -> Choice:
    if resume and fresh:
        raise BadInput("bad_params", "Give --resume or --fresh, but not both.")
    if resume:
        return "resume"
    if fresh:
        return "fresh"
    return None


def _handover_of(task: Task) -> Handover | None:
    return task.last_handover or handovers.unrecorded(task)


def is_due(task: Task, linked: LinkedWorktree) -> bool:
    """Whether the workspace has yet to take up, or turn down, what its task came with."""
    handover = _handover_of(task)
    return bool(handover and linked.marker and linked.marker.took_up != handover.id)


def settle(session: Session, task: Task, linked: LinkedWorktree, choice: Choice) -> LinkedWorktree:
    """Gives the workspace as it is afterwards. No commit or file is lost on the way."""
    if choice is None and not is_due(task, linked):
        return linked
    try:
        if choice == "fresh":
            _begin_afresh(session, task, linked)
            is_settled = True
        else:
            is_settled = _go_on(session, task, linked, is_asked=choice == "resume")
    except _InTheWay as obstacle:
        session.notes.add(f"Warning: {obstacle}")
        return linked
    git_dir = linked.worktree.git_dir
    handover = _handover_of(task)
    if is_settled and handover and linked.marker:
        marker.write(git_dir, replace(linked.marker, took_up=handover.id))
    return _reread(session, linked)


def _reread(session: Session, linked: LinkedWorktree) -> LinkedWorktree:
    everywhere = worktrees.everywhere(session.repo)
    return next(one for one in everywhere if one.worktree.git_dir == linked.worktree.git_dir)


def offer(clone: Clone, task: Task, linked: LinkedWorktree) -> list[Step]:
    """The other choice than the one that `start` makes unasked, while no work is done yet."""
    if len(task.attempts) < 2 and not task.handovers:
        return []
    params: dict[str, object] = {"id": task.id, "agent": linked.owner}
    is_on_trunk = clone.trunk.contains(linked.worktree.head or "")
    if task.last_handover is None and is_on_trunk:
        return [Step("start", "Or go on from the earlier commits.", params | {"resume": True})]
    if task.last_handover and not is_on_trunk and _is_kept_elsewhere(clone, linked):
        return [Step("start", "Or begin again without them.", params | {"fresh": True})]
    return []


def _go_on(session: Session, task: Task, linked: LinkedWorktree, *, is_asked: bool) -> bool:
    """False if more commits may yet arrive."""
    if unrecorded := handovers.unrecorded(task):
        _go_on_from_what_was_pushed(session, task, linked, unrecorded)
        linked = _reread(session, linked)
    tip = earlier_work.find(session.clone, session.home, task)
    missing = None
    if task.last_handover:
        missing = _what_is_missing(session, task, task.last_handover)
    if missing:
        session.notes.add(missing)
    elif tip is None and is_asked:
        session.notes.add(f"No earlier commit of {task.id} is in this clone or on the remote.")
    if tip and not history.is_ancestor(session.repo, tip, linked.worktree.head or ""):
        _take_up(session, task, linked, tip)
    return missing is None


def _go_on_from_what_was_pushed(
    session: Session, task: Task, linked: LinkedWorktree, handover: Handover
) -> None:
    """Release 0.1 sends no commits with a handoff."""
    if handover.branch is None or earlier_work.has_worked_in(session.clone, handover.holder):
        return
    tip = earlier_work.pushed_tip(session.clone, session.home, handover.branch)
    if tip is None:
        session.notes.add(
            f"The branch {handover.branch} was never pushed, so any commits of "
            f"{one_line(handover.holder)} are only in their clone. Once they push it, "
            f"`git decapod start {task.id} --resume` brings them in."
        )
    elif not history.is_ancestor(session.repo, tip, linked.worktree.head or ""):
        _take_up(session, task, linked, tip)


def _what_is_missing(session: Session, task: Task, handover: Handover) -> str | None:
    holder = one_line(handover.holder)
    again = f"`git decapod start {task.id}` then brings them in."
    if handover.commit and not session.repo.commit_of(handover.commit):
        return (
            f"Warning: the commits of {holder} could not be fetched from the branch "
            f"{one_line(handover.carrier or '')}. Once the remote gives it, {again}"
        )
    if handover.is_sent or handover.branch is None:
        return None
    if earlier_work.left_here(session.clone, task, handover):
        return None
    if handover.branch == task.branch and earlier_work.has_worked_in(
        session.clone, handover.holder
    ):
        return None  # the workspace itself has passed on
    return (
        f"Any commits that {holder} has not pushed are only in their clone. "
        f"That clone tries to send them when it next syncs, and {again}"
    )


def _is_kept_elsewhere(clone: Clone, linked: LinkedWorktree) -> bool:
    head = linked.worktree.head or ""
    branch = linked.worktree.branch
    return only_copies.is_on_a_ref(clone.repo.common_dir, head, but_for_branch=branch)


def _has_nothing_new(clone: Clone, task: Task, linked: LinkedWorktree) -> bool:
    """Whether HEAD is where the branch began, or was sent to a holder who then rewrote it."""
    head = linked.worktree.head or ""
    if clone.trunk.contains(head):
        return True
    known = [attempt.base for attempt in task.attempts]
    known += [handover.commit for handover in task.handovers]
    return head in known and _is_kept_elsewhere(clone, linked)


def _take_up(session: Session, task: Task, linked: LinkedWorktree, tip: str) -> None:
    head = linked.worktree.head or ""
    is_behind = history.is_ancestor(session.repo, head, tip)
    if is_behind or _has_nothing_new(session.clone, task, linked):
        _move(session, linked, tip)
        session.notes.add(f"This workspace goes on from the commits so far, up to {tip[:12]}.")
        return
    _merge(session, linked, tip)
    session.notes.add(f"The commits so far, up to {tip[:12]}, were merged with this workspace's.")


def _move(session: Session, linked: LinkedWorktree, commit: str) -> None:
    from decapod_git.git import submodule_checkout

    branch = linked.worktree.branch
    problem = f"the workspace was not moved to {commit[:12]}."
    if branch is None or only_copies.is_midway(linked.worktree.git_dir):
        raise _InTheWay(f"{problem} Finish its rebase or check its branch out, and start again.")
    try:
        Worktree(linked.path).git(
            "checkout", "--quiet", "--no-overwrite-ignore", "-B", branch, commit, "--"
        )
    except GitError as error:
        cause = one_line(error.stderr, 400)
        raise _InTheWay(f"{problem} Commit or move its files, and start again. {cause}") from None
    if linked.marker and linked.marker.prepared_for is not None:
        session.notes.extend(submodule_checkout.update(linked.path, linked.worktree.head or ""))


def _merge(session: Session, linked: LinkedWorktree, tip: str) -> None:
    """Only a merge that needs nobody is made unasked."""
    problem = "this workspace has commits of its own, and lacks the commits so far."
    by_hand = f"run `git merge {tip[:12]}` in it."
    if linked.uncommitted() or linked.worktree.branch is None:
        raise _InTheWay(f"{problem} Commit its files, and {by_hand}")
    try:
        if conflicts := history.merge(session.repo, linked.worktree.head or "", tip).conflicts:
            raise _InTheWay(f"{problem} They conflict in {some(conflicts)}, so {by_hand}")
        with closing(Repo(linked.path)) as inside:
            chosen = commit_messages.for_merge(
                inside, "Merge the commits so far", tip, "HEAD", None
            )
        checkouts.merge_in(linked.path, tip, chosen.message)
    except (GitError, Refusal) as error:
        raise _InTheWay(f"{problem} {one_line(error.message, 400)} Then {by_hand}") from None


def _begin_afresh(session: Session, task: Task, linked: LinkedWorktree) -> None:
    head = linked.worktree.head or ""
    bases = [attempt.base for attempt in task.attempts if attempt.branch == task.branch]
    if head in bases or session.trunk.contains(head):
        return
    if not _is_kept_elsewhere(session.clone, linked):
        raise _InTheWay(
            "this workspace has commits that exist nowhere else, so it was left on them. "
            "Give them a branch with `git branch NAME`, and start again."
        )
    start = session.trunk.newest()
    if task.stacked_on and session.repo.commit_of(task.stacked_on.commit):
        start = task.stacked_on.commit
    _move(session, linked, start)
    session.notes.add(f"This workspace begins afresh. It was at {head[:12]}.")
