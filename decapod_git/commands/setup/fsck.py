"""Checking the whole ledger, and rebuilding its index."""

from collections.abc import Iterator

from msgspec import Struct

from decapod_git.errors import Fault, Refusal, Step
from decapod_git.git import history
from decapod_git.ledger.store import Ledger
from decapod_git.ledger.verify import verify
from decapod_git.progress import Progress
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.declare import Reply
from decapod_git.subsystems.proof import lookup as proofs
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.streams import STREAMS
from decapod_git.subsystems.todo import landed, lookup
from decapod_git.subsystems.todo.model import Citation, Task
from decapod_git.text import count, one_line

_MOST_SHOWN = 50


class Checked(Struct):
    events: dict[str, int]
    verified_tasks: int
    problems: list[str]


class Rebuilt(Struct):
    indexes: list[str]
    tasks: int


def _flaw_in(ledger: Ledger, task: Task, citation: Citation) -> str | None:
    """What is wrong with the cited attestation, as the end of a sentence."""
    attestations = proofs.attestations(ledger, citation.tree)
    run = next((found.run for found in attestations if found.id == citation.attestation), None)
    if run is None:
        return "does not exist"
    wanted = "failed" if citation.must_fail else "passed"
    had_to_fail = run.kind == "fails_first"
    if run.outcome != wanted or had_to_fail != citation.must_fail:
        return "is not a pass"
    if run.definition != citation.definition:
        return "is of another gate"
    if task.work is None or (run.tree != task.work.tree and not run.inputs):
        return "is of another tree"
    return None


def _problems_of_task(ledger: Ledger, task: Task) -> Iterator[str]:
    for citation in task.proofs:
        if flaw := _flaw_in(ledger, task, citation):
            yield (
                f"{task.id} cites the attestation {citation.attestation[:12]} "
                f"for {one_line(citation.gate)}, which {flaw}."
            )
    if task.landed:
        return
    cited = {(one.gate.removesuffix(" (fails first)"), one.must_fail) for one in task.proofs}
    for gate in task.gates:
        lacks_pass = (gate.name, False) not in cited
        lacks_failure = gate.fails_first and (gate.name, True) not in cited
        if lacks_pass or lacks_failure:
            yield f"{task.id} is verified, but cites no proof of its gate {gate.name}."


def _check_streams(clone: Clone, progress: Progress, result: Checked) -> None:
    repo = clone.repo
    for ref in clone.ledger.cut_short():
        result.problems.append(f"{ref} was moved by hand, and lacks events.")
    for stream in STREAMS:
        progress.say(f"Replaying {stream.ref}")
        try:
            tip = clone.ledger.tip(stream)
            if not tip:
                continue
            for oid in repo.objects.corrupt(history.objects(repo, tip)):
                result.problems.append(f"{stream.ref}: the object {oid} does not have that hash.")
            result.events[stream.name] = verify(repo, stream, tip)
        except Fault as fault:
            result.problems.append(f"{stream.ref}: {fault.message}")


def fsck(session: Session) -> Reply[Checked]:
    """Replay every stream, check every hash, and check that each verified task cites passes
    that exist.
    """
    result = Checked({}, 0, [])
    _check_streams(session.clone, session.progress, result)
    if not result.problems:
        for task in lookup.where(session.ledger, "state = 'verified'"):
            result.verified_tasks += 1
            result.problems += _problems_of_task(session.ledger, task)
    if not result.problems:
        events = count(sum(result.events.values()), "event")
        tasks = count(result.verified_tasks, "verified task")
        return Reply(result, f"No problems in {events} and {tasks}.")
    steps = [Step("doctor", "Bring back what a ref that was moved by hand has lost.")]
    if session.repo.home:
        steps.append(Step("sync", "Fetch what is missing."))
    raise Refusal(
        "store_boundary_violation",
        "\n".join(result.problems[:_MOST_SHOWN]),
        "Restore the refs, or reopen a task whose proof is wrong.",
        steps,
        kind="validation_failed",
        result=result,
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
