"""Noticing an agent that fails the same gate again and again."""

from collections import Counter
from itertools import islice

from decapod_git.errors import Step
from decapod_git.subsystems.declare import Obligation
from decapod_git.subsystems.proof.stream import PROOFS
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.todo.model import Task
from decapod_git.text import one_line

_TIMES = 3
_MOST_EVENTS_READ = 300


def way_out(session: Session, task: Task | None) -> list[Step]:
    """The step to put first if the caller's last three runs of some gate, under this claim, all failed."""
    since = task.claim.since if task and task.claim else ""
    failures: Counter[tuple[str, str]] = Counter()
    passed = set()
    for entry in islice(session.ledger.newest_first(PROOFS), _MOST_EVENTS_READ):
        run = entry.body.get("run")
        if run and run["runner"] == session.actor and run["finished_at"] >= since:
            gate = (run["gate"], run["kind"])
            if run["outcome"] == ("failed" if run["kind"] == "fails_first" else "passed"):
                passed.add(gate)
            failures[gate] += gate not in passed
    for (name, _), times in failures.most_common(1):
        if times >= _TIMES:
            text = f"You have failed the gate {one_line(name)} {times} times in a row."
            session.note(f"{text} Stop, and ask for a person with `git decapod todo escalate`.")
            session.must.insert(0, Obligation("todo.escalate", "loop", text))
            params = {"reason": f"The gate {one_line(name)} has failed {times} times."} | (
                {"id": task.id} if task else {}
            )
            return [Step("todo.escalate", "Ask a person.", params, [] if task else ["id"])]
    return []
