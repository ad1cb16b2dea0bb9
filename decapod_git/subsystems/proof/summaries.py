"""The note on a proven commit."""

from collections.abc import Sequence
from typing import NamedTuple

from decapod_git.ledger.screening import masked
from decapod_git.ledger.store import Transaction
from decapod_git.secret_formats import mask
from decapod_git.subsystems.proof import lookup
from decapod_git.subsystems.proof.change import Change
from decapod_git.subsystems.proof.model import GateResult
from decapod_git.subsystems.proof.stream import PROOFS, Summarised, note_path
from decapod_git.subsystems.todo.model import Evidence, Task
from decapod_git.subsystems.todo.render import evidence_lines
from decapod_git.text import one_line

_LINE_WIDTH = 300


class Summary(NamedTuple):
    change: Change
    results: Sequence[GateResult]
    flags: Sequence[str]
    task: Task | None = None
    landed: bool = False
    evidence: Evidence | None = None


def _intent_lines(task: Task | None) -> list[str]:
    if task is None:
        return []
    return [f"Intent: {one_line(name, _LINE_WIDTH)} {value}" for name, value in task.intent.items()]


def _evidence_lines(summary: Summary) -> list[str]:
    if summary.evidence is None:
        return []
    lines = evidence_lines(summary.evidence)
    if summary.task and summary.task.untested:
        lines.append(f"Why it has no test: {one_line(summary.task.untested, _LINE_WIDTH)}")
    return lines


def _text(summary: Summary) -> str:
    lines = [f"Proven by git decapod: tree {summary.change.tree}"]
    if summary.task:
        lines.append(f"Task: {summary.task.id} {one_line(summary.task.title)}")
    for result in summary.results:
        attestation = (result.attestation or "")[:12]
        lines.append(f"Gate: {one_line(result.name)} {result.outcome}, attestation {attestation}")
    lines += _evidence_lines(summary)
    lines += [f"Flag: {one_line(flag, _LINE_WIDTH)}" for flag in summary.flags]
    lines += _intent_lines(summary.task)
    return "\n".join(lines) + "\n"


def _is_on_record(summary: Summary) -> bool:
    change = summary.change
    known = lookup.proven_commit(change.ledger, change.commit)
    if known is None or not all(result.cached for result in summary.results):
        return False
    if change.base not in (None, change.commit, *known.bases):
        return False
    if summary.task and summary.task.id not in known.tasks:
        return False
    if summary.landed and not known.landed:
        return False
    note = change.ledger.state(PROOFS).stored(note_path(change.commit)) or b""
    wanted = set(map(mask, [*_intent_lines(summary.task), *_evidence_lines(summary)]))
    return wanted <= set(note.decode().split("\n"))


def record(summary: Summary, actor: str) -> None:
    """Put a note on a commit that has passed, unless it has one that says as much."""
    if _is_on_record(summary):
        return
    change = summary.change
    task_id = summary.task.id if summary.task else None
    event = Summarised(change.commit, _text(summary), change.base, task_id, summary.landed)
    change.ledger.append(PROOFS, actor, masked(event))


def _in_a_batch(whole: Change, task: Task | None) -> str:
    lines = [f"Landed by git decapod in a batch, which was proven at {whole.commit}"]
    if task:
        lines.append(f"Task: {task.id} {one_line(task.title)}")
    if task and task.evidence_of_work:
        lines += evidence_lines(task.evidence_of_work)
    return "\n".join([*lines, *_intent_lines(task)]) + "\n"


def record_batch(steps: Sequence[tuple[Change, Task | None]], whole: Change, actor: str) -> None:
    """Put a note on each commit that brought one of a batch's changes. No gate ran on those."""

    def write(transaction: Transaction) -> None:
        for change, task in steps:
            task_id = task.id if task else None
            event = Summarised(change.commit, _in_a_batch(whole, task), change.base, task_id, True)
            transaction.emit(masked(event))

    whole.ledger.write(PROOFS, actor, write)


def record_series(landing: Change, below: Sequence[str], task: Task, actor: str) -> None:
    """Put a note on the earlier commits of a task that was rebased. No gate ran on those."""
    text = (
        f"Landed by git decapod together with {landing.commit}\n"
        f"Task: {task.id} {one_line(task.title)}\n"
    )

    def write(transaction: Transaction) -> None:
        for commit in below:
            transaction.emit(masked(Summarised(commit, text, landing.base, task.id)))

    landing.ledger.write(PROOFS, actor, write)
