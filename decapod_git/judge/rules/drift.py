"""Verified work may not land once what was asked of it has changed."""

from decapod_git.errors import Step
from decapod_git.judge.case import Case, Destination
from decapod_git.judge.findings import Finding
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.todo import intent, landed, lookup
from decapod_git.subsystems.todo.model import Task
from decapod_git.subsystems.todo.stream import TODO


def of_task(clone: Clone, task: Task) -> Finding | None:
    drifted = intent.drift(clone, task)
    if not drifted:
        return None
    return Finding(
        "verification_required",
        intent.sentence(task, drifted),
        "Its holder must read what changed, and prove it again.",
        [Step("todo.show", "See the task and its holder.", {"id": task.id})],
        evidence={"task": task.id, "drift": drifted},
    )


def _is_being_proven_again(case: Case, task: Task) -> bool:
    if case.task is None or case.destination is not Destination.VERIFIED:
        return False
    return case.task.id == task.id


def drifted_task(case: Case) -> Finding | None:
    change = case.change
    if change.ledger.tip(TODO) is None:
        return None
    for task in lookup.where(change.ledger, "state = 'verified' AND landed = 0"):
        if task.work is None or _is_being_proven_again(case, task):
            continue
        finding = of_task(change.clone, task)
        if finding is None:
            continue
        # By any route that would later count as its landing, a rebase included.
        is_carried = landed.carrier(change.repo, task.work, change.commit) is not None
        if is_carried and not landed.still_is(change.clone, task):
            return finding
    return None
