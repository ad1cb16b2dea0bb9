"""Each task's proof trail: the commits said to be done, their runs and approvals, and its end."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from decapod_git.ledger.store import Ledger
from decapod_git.subsystems.proof.stream import PROOFS, Approved, Attested
from decapod_git.subsystems.todo.stream import TODO
from decapod_git.text import count

_TOLD = (
    "claimed",
    "handed_off",
    "released",
    "done",
    "verified",
    "landed",
    "escalated",
    "closed",
    "reopened",
)


class Moment(NamedTuple):
    at: str
    actor: str
    text: str
    outcome: str = ""


def of_every_task(ledger: Ledger) -> dict[str, list[Moment]]:
    """Each task's moments, oldest first."""
    trails: dict[str, list[Moment]] = {}
    tasks_by_hash: dict[str, set[str]] = {}
    for entry in ledger.log(TODO):
        body = entry.body
        if entry.rejected or not _is_told(body):
            continue
        task_id = body["task"]
        sentence = TODO.sentence(entry).replace(f" {task_id}", "")
        trails.setdefault(task_id, []).append(Moment(body["at"], body["actor"], sentence))
        for cited in _hashes_cited(body):
            tasks_by_hash.setdefault(cited, set()).add(task_id)
    for moment, hashes in _runs_and_approvals(ledger):
        task_ids: set[str] = set()
        for cited in hashes:
            task_ids.update(tasks_by_hash.get(cited, ()))
        for task_id in task_ids:
            trails[task_id].append(moment)
    return {task_id: sorted(moments) for task_id, moments in trails.items()}


def _is_told(body: dict[str, Any]) -> bool:
    """Sending work back takes three events, of which the comment says it all."""
    if body.get("withdrawn") or body.get("returned"):
        return False
    return body["type"] in _TOLD or bool(body.get("request"))


def _hashes_cited(body: dict[str, Any]) -> list[str]:
    """What leads from a task's event to proofs: its id, a tree, a commit, or a reused run's id."""
    hashes = [body["task"], *(proof["attestation"] for proof in body.get("proofs", ()))]
    if body["type"] == "done":
        hashes.append(body["work"]["tree"])
    elif body.get("commit"):
        hashes.append(body["commit"])
    return hashes


def _runs_and_approvals(ledger: Ledger) -> Iterator[tuple[Moment, list[str]]]:
    """Each one, with the hashes by which a task may cite it."""
    for entry in ledger.log(PROOFS):
        event = PROOFS.event(entry)
        if isinstance(event, Attested):
            run = event.run
            moment = Moment(event.at, event.actor, _describe_run(event, entry.id), run.outcome)
            yield moment, [run.tree, run.commit, entry.id]
        elif isinstance(event, Approved):
            moment = Moment(event.at, event.actor, event.sentence(entry.id), "approved")
            yield moment, [event.approval.task or event.approval.tree]


def _describe_run(event: Attested, event_id: str) -> str:
    run = event.run
    text = run.gate
    if run.kind != "plain":
        text += f" ({run.kind.replace('_', ' ')})"
    text += f" on {run.commit[:12]}"
    if run.counts:
        text += f", {count(run.counts.tests, 'test')}"
    if event.signature:
        text += ", signed"
    return f"{text}: attestation {event_id[:12]}"
