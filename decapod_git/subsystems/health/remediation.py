"""One task for each spell of a claim's bad health."""

from decapod_git import clock
from decapod_git.ledger.store import Ledger, Transaction
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.health import standing
from decapod_git.subsystems.health.standing import Episode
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
    """An open task stands for the whole spell. One that has ended stands only for the content that it was about."""
    for task in _earlier(ledger, episode):
        said = " ".join(comment.text for comment in task.comments)
        newest = episode.runs[0].run
        runs = [
            one
            for one in episode.runs
            if not task.settled or (one.run.tree, one.run.outcome) == (newest.tree, newest.outcome)
        ]
        if any(one.id in said for one in runs):
            return True
    return False


def queue(caller: Caller, episode: Episode, agent: str | None) -> str | None:
    """Gives the new task's id. Its first event has no time, author or evidence, so every clone makes the same one."""
    claim = episode.claim
    gate = next((gate for gate in caller.clone.trunk.policy.gate if gate.name == claim.gate), None)

    def add(transaction: Transaction) -> str | None:
        if gate is None or claim.evidence is None or is_handled(caller.clone.ledger, episode):
            return None
        added = events.Added(
            f"Restore {claim.id}: {claim.subject}",
            f"The health claim {claim.id} no longer holds on the trunk; the comments have the evidence.\n"
            f"Run `git decapod health check {claim.id}`. If the gate {gate.name} passes, close this task. "
            "If it fails, find the cause and mend it.",
            "high",
            [TAG],
            gates=[TaskGate(gate.name, gate.run)],
            ref=f"{_prefix(claim.id)}{len(_earlier(caller.clone.ledger, episode)) + 1}",
        )
        task_id = id_from(transaction.emit(added, repeatable=True))
        evidence = f"Attestation {claim.evidence.attestation}, commit {claim.evidence.commit}."
        transaction.emit(
            events.Commented(task_id, f"{claim.id} is {claim.state}: {claim.reason}.\n{evidence}")
        )
        if agent:
            transaction.emit(
                events.Claimed(task_id, agent, clock.seconds(caller.clone.trunk.policy.lease))
            )
        return task_id

    return caller.clone.ledger.write(TODO, caller.name, add)


def is_moot(session: Session, task: Task) -> bool:
    """Whether the claim that the task is to restore holds by now. A stale one is checked first."""
    claim = next(
        (
            one
            for one in standing.claims(session.ledger)
            if (task.ref or "").startswith(_prefix(one.id))
        ),
        None,
    )
    if claim is None:
        return False
    trunk = standing.trunk_as_it_is(session.clone)
    if standing.episode(trunk, claim).claim.state == "STALE" and (
        check := standing.check_for(trunk, claim)
    ):
        proving.prove(trunk, [check], Prover(session.actor, heartbeat.watch(session)), force=True)
    return standing.episode(standing.trunk_as_it_is(session.clone), claim).claim.state == "VERIFIED"
