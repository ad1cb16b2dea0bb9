"""Noticing an agent that fails the same gate again and again."""

from collections import Counter
from itertools import islice

from decapod_git.errors import Step
from decapod_git.ledger.store import Ledger
from decapod_git.reports import Obligation, Report
from decapod_git.subsystems.proof.stream import PROOFS
from decapod_git.subsystems.todo.model import Task
from decapod_git.text import one_line

_TIMES = 3
_MOST_EVENTS_READ = 300


def _failures_in_a_row(ledger: Ledger, agent: str, since: str) -> Counter[tuple[str, str]]:
    """(gate, kind) -> how many of the agent's newest runs of it failed."""
    failures: Counter[tuple[str, str]] = Counter()
    passed = set()
    for entry in islice(ledger.newest_first(PROOFS), _MOST_EVENTS_READ):
        run = entry.body.get("run")
        if not run or run["runner"] != agent or run["finished_at"] < since:
            continue
        gate = (run["gate"], run["kind"])
        wanted = "failed" if run["kind"] == "fails_first" else "passed"
        if run["outcome"] == wanted:
            passed.add(gate)
        elif gate not in passed:
            failures[gate] += 1
    return failures


def way_out(ledger: Ledger, agent: str, task: Task | None, report: Report) -> list[Step]:
    """The step to put first if the agent's last three runs of a gate, under this claim, failed."""
    since = ""
    if task and task.claim:
        since = task.claim.since
    worst = _failures_in_a_row(ledger, agent, since).most_common(1)
    if not worst:
        return []
    (gate, _kind), times = worst[0]
    if times < _TIMES:
        return []
    name = one_line(gate)
    text = f"You have failed the gate {name} {times} times in a row."
    report.notes.append(f"{text} Stop, and ask for a person with `git decapod todo escalate`.")
    report.must.insert(0, Obligation("todo.escalate", "loop", text))
    params = {"reason": f"The gate {name} has failed {times} times."}
    if task is None:
        return [Step("todo.escalate", "Ask a person.", params, ["id"])]
    return [Step("todo.escalate", "Ask a person.", params | {"id": task.id})]
