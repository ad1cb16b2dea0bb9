"""Each task's proof trail: what it was said to be done at, every run and approval of that, and how it ended."""

from typing import NamedTuple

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
    trails: dict[str, list[Moment]] = {}
    tasks_at: dict[str, set[str]] = {}
    for entry in ledger.log(TODO):
        body = entry.body
        if body["type"] in _TOLD and not entry.rejected:
            sentence = TODO.sentence(entry).replace(f" {body['task']}", "")
            trails.setdefault(body["task"], []).append(Moment(body["at"], body["actor"], sentence))
            # A run is found by its tree or its commit, and a reused one by the citation.
            keys = [body["work"]["tree"]] if body["type"] == "done" else [body.get("commit")]
            for key in filter(
                None, [*keys, *(proof["attestation"] for proof in body.get("proofs", ()))]
            ):
                tasks_at.setdefault(key, set()).add(body["task"])
    for entry in ledger.log(PROOFS):
        match event := PROOFS.event(entry):
            case Attested(run=run):
                tests = f", {count(run.counts.tests, 'test')}" if run.counts else ""
                kind = f" ({run.kind.replace('_', ' ')})" * (run.kind != "plain")
                text = f"{run.gate}{kind} on {run.commit[:12]}{tests}"
                text += f"{', signed' * bool(event.signature)}: attestation {entry.id[:12]}"
                keys, moment = (
                    [run.tree, run.commit, entry.id],
                    Moment(event.at, event.actor, text, run.outcome),
                )
            case Approved(approval=approval):
                keys, moment = (
                    [approval.tree],
                    Moment(event.at, event.actor, event.sentence(entry.id), "approved"),
                )
            case _:
                continue
        for task_id in set().union(*(tasks_at.get(key or "", ()) for key in keys)):
            trails[task_id].append(moment)
    return {task_id: sorted(moments) for task_id, moments in trails.items()}
