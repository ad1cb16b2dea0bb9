"""One task for each spell of a claim's bad health."""

from decapod_git import clock
from decapod_git.ledger.screening import masked
from decapod_git.ledger.store import Ledger, Transaction
from decapod_git.secret_formats import mask
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.health import standing
from decapod_git.subsystems.health.standing import Episode, SeenClaim
from decapod_git.subsystems.health.stream import Claim
from decapod_git.subsystems.proof import proving
from decapod_git.subsystems.proof.proving import Prover
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.todo import events, heartbeat, lookup
from decapod_git.subsystems.todo.model import Task, TaskGate, id_from
from decapod_git.subsystems.todo.stream import TODO

TAG = "health-remediation"


def _prefix(claim_id: str) -> str:
    return f"health:{claim_id.lower()}#"


def _earlier(ledger: Ledger, episode: Episode) -> list[Task]:
    prefix = _prefix(episode.claim.id)
    return lookup.where(ledger, "ref > ? AND ref < ?", prefix, f"{prefix}~")


def is_handled(ledger: Ledger, episode: Episode) -> bool:
    """Whether a task already stands for this spell of bad health.

    An open task stands for all of it. One that has ended stands only for the content it was about.
    """
    for task in _earlier(ledger, episode):
        said = " ".join(comment.text for comment in task.comments)
        newest = episode.runs[0].run
        for one in episode.runs:
            is_like_newest = one.run.tree == newest.tree and one.run.outcome == newest.outcome
            if one.id in said and (is_like_newest or not task.settled):
                return True
    return False


def _task_to_restore(claim: SeenClaim, gate: TaskGate, number: int) -> events.Added:
    description = (
        f"The health claim {claim.id} no longer holds on the trunk; "
        "the comments have the evidence.\n"
        f"Run `git decapod health check {claim.id}`. "
        f"If the gate {gate.name} passes, close this task. "
        "If it fails, find the cause and mend it."
    )
    title = f"Restore {claim.id}: {claim.subject}"
    ref = f"{_prefix(claim.id)}{number}"
    return events.Added(title, description, "high", [TAG], gates=[gate], ref=ref)


def queue(caller: Caller, episode: Episode, agent: str | None) -> str | None:
    """Add the task that restores a claim, unless there is one. Gives the new task's id.

    Its first event has no time, author or evidence, so every clone makes the same one.
    """
    claim = episode.claim
    ledger = caller.clone.ledger
    policy = caller.clone.trunk.policy
    gates = [TaskGate(gate.name, gate.run) for gate in policy.gate if gate.name == claim.gate]

    def add(transaction: Transaction) -> str | None:
        if not gates or claim.evidence is None or is_handled(ledger, episode):
            return None
        number = len(_earlier(ledger, episode)) + 1
        added = _task_to_restore(claim, gates[0], number)
        task_id = id_from(transaction.emit(masked(added), repeatable=True))
        comment = (
            f"{claim.id} is {claim.state}: {claim.reason}.\n"
            f"Attestation {claim.evidence.attestation}, commit {claim.evidence.commit}."
        )
        transaction.emit(events.Commented(task_id, mask(comment)))
        # Not in the first event, whose id has to be the one that release 0.1 arrives at.
        transaction.emit(events.Edited(task_id, kind="fix", was={"kind": None}))
        if agent:
            transaction.emit(events.Claimed(task_id, agent, clock.seconds(policy.lease)))
        return task_id

    return ledger.write(TODO, caller.name, add)


def _claim_to_restore(ledger: Ledger, task: Task) -> Claim | None:
    for claim in standing.claims(ledger):
        if task.ref and task.ref.startswith(_prefix(claim.id)):
            return claim
    return None


def is_moot(session: Session, task: Task) -> bool:
    """Whether the claim that the task is to restore holds by now. A stale one is checked first."""
    claim = _claim_to_restore(session.ledger, task)
    if claim is None:
        return False
    trunk = standing.trunk_as_it_is(session.clone)
    is_stale = standing.episode(trunk, claim).claim.state == "STALE"
    check = standing.check_for(trunk, claim)
    if is_stale and check:
        prover = Prover(session.actor, heartbeat.watch(session))
        proving.prove(trunk, [check], prover, force=True)
        trunk = standing.trunk_as_it_is(session.clone)
    return standing.episode(trunk, claim).claim.state == "VERIFIED"
