"""Keeping the record right for the commits that a rebase has made."""

from typing import NamedTuple

from decapod_git.commands.landing.work import Work
from decapod_git.git import history
from decapod_git.ledger.store import Transaction
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.proof import lookup as proofs
from decapod_git.subsystems.proof import summaries
from decapod_git.subsystems.proof.change import Change
from decapod_git.subsystems.todo import landed, lookup, unlanding, works
from decapod_git.subsystems.todo.model import Task
from decapod_git.subsystems.todo.stream import TODO


class Joined(NamedTuple):
    """The commit that the trunk would move to.

    Where the local trunk was rebased on the remote's first, `copies` maps its commits to the new
    ones, and `onto` is the last of those.
    """

    commit: str
    onto: str
    copies: dict[str, str] = {}


def note_series(caller: Caller, work: Work, landing: Change) -> None:
    """Name the task on the rebased commits below the last one, which has the landing's note."""
    if work.task is None or caller.clone.trunk.rules.policy.merge != "rebase":
        return
    if below := history.commits(landing.repo, landing.commit, [landing.base])[1:]:
        summaries.record_series(landing, below, work.task, caller.name)


def _copied_landings(clone: Clone, joined: Joined, remote: str) -> list[tuple[Change, Task | None]]:
    steps = []
    base = remote
    for old, copy in joined.copies.items():
        proven = proofs.proven_commit(clone.ledger, old)
        if proven is None or copy == base:
            continue
        tasks = lookup.load(clone.ledger, proven.tasks[-1:])
        has_landed_here = any(task.landed_commit == old for task in tasks)
        if proven.landed or has_landed_here:
            # An unproven commit that lay between two landings belongs to neither.
            start = joined.copies.get(next(iter(proven.bases), ""), base)
            steps.append((Change(clone, copy, start), next(iter(tasks), None)))
            base = copy
    return steps


def note(caller: Caller, work: Work, joined: Joined, whole: Change) -> None:
    """The landings of a rebased local trunk were proven with this one, like those of a batch."""
    clone = caller.clone
    own = Change(clone, joined.commit, joined.onto)
    if not work.has_landed:
        note_series(caller, work, own)
    if not joined.copies or clone.trunk.remote is None:
        return
    steps = _copied_landings(clone, joined, clone.trunk.remote)
    if joined.commit != joined.onto:
        steps.append((own, work.task))
    summaries.record_batch(steps, whole, caller.name)


def follow(caller: Caller, old: str | None, new: str) -> None:
    """The local trunk has moved. Give the tasks whose commits it left behind their new ones."""
    clone = caller.clone
    if old is None or clone.trunk.rules.policy.merge == "merge":
        return
    left_behind = history.commits(clone.repo, old, [new])
    moved = []
    for commit, tasks in works.tasks_by(clone.ledger, left_behind).items():
        for task in tasks:
            if task.work is None or task.landed_commit != commit:
                continue
            # Work that had to settle a conflict of the two trunks has brought it in altered.
            copy = landed.carrier(clone.repo, task.work, new) or new
            moved.append((task.id, commit, copy))

    def emit(transaction: Transaction) -> None:
        for task_id, commit, copy in moved:
            task = lookup.find(clone.ledger, task_id)
            is_as_it_landed = task.landed_commit == commit and task.state == "verified"
            if is_as_it_landed and task.claim and unlanding.has_proof_of_every_gate(task):
                reason = f"Its landing, {commit[:12]}, was rebased as {copy[:12]}."
                unlanding.as_landed_in(transaction, task, copy, reason)

    if moved:
        clone.ledger.write(TODO, caller.name, emit)
