"""Returning a task to its holder, since the trunk no longer has its landing.

Only events that release 0.1 knows are used, in an order that it accepts.
"""

from decapod_git.ledger.store import Transaction
from decapod_git.subsystems.todo import events
from decapod_git.subsystems.todo.model import Attempt, Task


def has_proof_of_every_gate(task: Task) -> bool:
    """A gate that is added to a landed task does not take its verification away."""
    proven = {proof.gate for proof in task.proofs}
    return bool(proven) and all(gate.name in proven for gate in task.gates)


def _reclaim(transaction: Transaction, task: Task, reason: str | None) -> str:
    assert task.holder and task.claim
    transaction.emit(events.Reopened(task.id, task.claim.id, reason=reason))
    attempt = None
    if task.branch:
        attempt = Attempt(task.branch)
    lease = task.claim.lease_seconds
    return transaction.emit(
        events.Claimed(task.id, task.holder, lease, task.claim.anonymous, attempt, returned=True)
    )


def as_verified(transaction: Transaction, task: Task, reason: str) -> None:
    """It cites the runs that it cited before, which are about the same commit."""
    assert task.work
    claim = _reclaim(transaction, task, None)
    done = transaction.emit(events.Done(task.id, claim, task.work))
    transaction.emit(events.Verified(task.id, claim, done, task.gates, task.proofs, task.intent))
    transaction.emit(events.Commented(task.id, reason))


def as_landed_in(transaction: Transaction, task: Task, commit: str, reason: str) -> None:
    """A landed task takes no second landing, so it is returned first."""
    assert task.work
    as_verified(transaction, task, reason)
    transaction.emit(events.Landed(task.id, task.work.commit, commit))


def as_unfinished(transaction: Transaction, task: Task, reason: str) -> str:
    """Gives the id of the holder's new claim."""
    transaction.emit(events.Commented(task.id, reason))
    return _reclaim(transaction, task, reason)
