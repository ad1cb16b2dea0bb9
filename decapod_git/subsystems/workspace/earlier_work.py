"""Finding the commits that a task's former holders left, here or on the remote."""

from contextlib import suppress

from decapod_git.errors import Fault
from decapod_git.git import branches, history
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.policy.trunk import is_among
from decapod_git.subsystems.sharing.home import Home
from decapod_git.subsystems.todo import heartbeat
from decapod_git.subsystems.todo.model import Handover, Task
from decapod_git.subsystems.workspace import targets, worktrees
from decapod_git.subsystems.workspace.worktrees import LinkedWorktree


def carrier_leaf(task_id: str, handover_id: str) -> str:
    """Each handover has a branch of its own, so that no push replaces another's commits."""
    return f"{task_id}-{handover_id[:8]}"


def carrier_name(clone: Clone, task_id: str, handover_id: str) -> str:
    """One that the policy lets be pushed unproven, or failing that, a work branch."""
    leaf = carrier_leaf(task_id, handover_id)
    for pattern in clone.trunk.rules.policy.unproven:
        name = pattern.replace("**", "*").replace("*", leaf)
        is_valid = clone.repo.git_or_none("check-ref-format", branches.HEADS + name) is not None
        if leaf in name and is_valid and is_among(name, [pattern]):
            return name
    return f"handoff-{leaf}"


def workspace_of(clone: Clone, task: Task, agent: str) -> LinkedWorktree | None:
    for linked in worktrees.everywhere(clone.repo):
        if (linked.task, linked.owner) == (task.id, agent):
            return linked
    return None


def has_worked_in(clone: Clone, agent: str) -> bool:
    return any(beat.agent == agent for beat in heartbeat.all_beats(clone.repo))


def left_here(clone: Clone, task: Task, handover: Handover) -> str | None:
    """The former holder's last commit, if this is the clone that they worked in.

    To have the branch does not show that: it may be a copy from before an earlier handoff.
    """
    linked = workspace_of(clone, task, handover.holder)
    if linked and linked.worktree.branch:
        return linked.worktree.head
    tip = clone.trunk.branches.local.get(handover.branch or "")
    if linked:  # its HEAD is detached, as in a rebase
        return tip
    if any(other.worktree.branch == handover.branch for other in worktrees.everywhere(clone.repo)):
        return None
    if has_worked_in(clone, handover.holder):
        return tip
    return None


def _fetch(clone: Clone, home: Home, branch: str) -> None:
    with suppress(Fault):  # the caller says what is missing
        targets.fetch_branch(clone, home, branch)


def pushed_tip(clone: Clone, home: Home, branch: str) -> str | None:
    _fetch(clone, home, branch)
    return clone.trunk.branches.remote.get(branch)


def was_fetched(clone: Clone, home: Home, handover: Handover) -> bool:
    """Whether the commit that was sent is here, once its branch is fetched if need be."""
    if handover.commit is None:
        return False
    if handover.carrier and not clone.repo.commit_of(handover.commit):
        _fetch(clone, home, handover.carrier)
    return clone.repo.commit_of(handover.commit) is not None


def _tips(clone: Clone, home: Home, task: Task, branch: str) -> list[str | None]:
    """Where the work on that branch is known to end, the most trusted first."""
    tips = []
    handovers = [handover for handover in task.handovers if handover.branch == branch]
    for handover in reversed(handovers):
        if handover.taken_by and branch != task.branch:
            tips.append(left_here(clone, task, handover))
        if was_fetched(clone, home, handover):
            tips.append(handover.commit)
            break
        if not handover.is_sent:  # a holder who has release 0.1 can push it by hand
            tips.append(pushed_tip(clone, home, carrier_name(clone, task.id, handover.id)))
    _fetch(clone, home, branch)
    known = clone.trunk.branches
    if branch != task.branch:
        tips.append(known.local.get(branch))
    return [*tips, known.remote.get(branch)]


def _newest(clone: Clone, tips: list[str | None]) -> str | None:
    """The first tip that is not on the trunk, or one that builds on it."""
    newest = None
    for tip in tips:
        if tip is None or clone.trunk.contains(tip):
            continue
        if newest is None or history.is_ancestor(clone.repo, newest, tip):
            newest = tip
    return newest


def find(clone: Clone, home: Home, task: Task) -> str | None:
    """The last commit of the latest earlier work that can be had."""
    names = [attempt.branch for attempt in reversed(task.attempts)]
    names.sort(key=lambda branch: branch == task.branch)
    handover = task.last_handover
    if handover and handover.branch:
        names.insert(0, handover.branch)
    for branch in dict.fromkeys(names):
        if tip := _newest(clone, _tips(clone, home, task, branch)):
            return tip
    return None
