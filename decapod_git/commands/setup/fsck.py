"""Checking the whole ledger, and rebuilding its index."""

from collections.abc import Iterator

from msgspec import Struct

from decapod_git.errors import Fault, Refusal, Step
from decapod_git.git import history
from decapod_git.ledger.store import Ledger
from decapod_git.ledger.verify import verify
from decapod_git.subsystems.declare import Reply
from decapod_git.subsystems.proof import lookup as proofs
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.streams import STREAMS
from decapod_git.subsystems.todo import landed, lookup
from decapod_git.subsystems.todo.model import Task
from decapod_git.text import count, one_line


class Checked(Struct):
    events: dict[str, int]
    verified_tasks: int
    problems: list[str]


class Rebuilt(Struct):
    indexes: list[str]
    tasks: int


def _faults_of(ledger: Ledger, task: Task) -> Iterator[str]:
    for citation in task.proofs:
        runs = [
            found.run
            for found in proofs.attestations(ledger, citation.tree)
            if found.id == citation.attestation
        ]
        about = f"{task.id} cites the attestation {citation.attestation[:12]} for {one_line(citation.gate)}, which"
        if not runs:
            yield f"{about} does not exist."
        elif runs[0].outcome != (
            "failed" if citation.must_fail else "passed"
        ) or citation.must_fail != (runs[0].kind == "fails_first"):
            yield f"{about} is not a pass."
        elif runs[0].definition != citation.definition:
            yield f"{about} is of another gate."
        elif task.work is None or (runs[0].tree != task.work.tree and not runs[0].inputs):
            yield f"{about} is of another tree."
    for gate in task.gates if not task.landed else ():
        cited = {
            citation.must_fail
            for citation in task.proofs
            if citation.gate.removesuffix(" (fails first)") == gate.name
        }
        if not {False, gate.fails_first} <= cited:
            yield f"{task.id} is verified, but cites no proof of its gate {gate.name}."


def fsck(session: Session) -> Reply[Checked]:
    """Replay every stream, check every hash, and check that each verified task cites passes that exist."""
    result = Checked(
        {}, 0, [f"{ref} was moved by hand, and lacks events." for ref in session.ledger.cut_short()]
    )
    for stream in STREAMS:
        session.progress.say(f"Replaying {stream.ref}")
        try:
            if tip := session.ledger.tip(stream):
                corrupt = session.repo.objects.corrupt(history.objects(session.repo, tip))
                result.problems += [
                    f"{stream.ref}: the object {oid} does not have that hash." for oid in corrupt
                ]
                result.events[stream.name] = verify(session.repo, stream, tip)
        except Fault as fault:
            result.problems.append(f"{stream.ref}: {fault.message}")
    if not result.problems:
        tasks = lookup.where(session.ledger, "state = 'verified'")
        result.verified_tasks = len(tasks)
        result.problems += [fault for task in tasks for fault in _faults_of(session.ledger, task)]
    if result.problems:
        steps = [Step("doctor", "Bring back what a ref that was moved by hand has lost.")]
        steps += [Step("sync", "Fetch what is missing.")] if session.repo.home else []
        message, hint = (
            "\n".join(result.problems[:50]),
            "Restore the refs, or reopen a task whose proof is wrong.",
        )
        raise Refusal(
            "store_boundary_violation",
            message,
            hint,
            steps,
            kind="validation_failed",
            result=result,
        )
    events = count(sum(result.events.values()), "event")
    return Reply(
        result, f"No problems in {events} and {count(result.verified_tasks, 'verified task')}."
    )


def rebuild(session: Session) -> Reply[Rebuilt]:
    """Throw the SQLite index away and build it again from the refs."""
    names = []
    with session.ledger.lock():
        landed.forget(session.repo)
    for stream in STREAMS:
        for indexer in stream.indexers:
            session.ledger.index(stream, indexer).discard()
            session.ledger.rows(stream, indexer, "SELECT 1")
            names.append(indexer.name)
    tasks = lookup.total(session.ledger, "1")
    return Reply(Rebuilt(names, tasks), f"Rebuilt the index of {count(tasks, 'task')}.")
