"""Grading a change for the record. Nothing else writes a grade."""

from typing import NamedTuple

from msgspec.structs import replace

from decapod_git import clock
from decapod_git.ledger.screening import masked
from decapod_git.subsystems.evidence import gates, lookup, parts
from decapod_git.subsystems.evidence.stream import EVIDENCE, Graded, Grading, statement_of
from decapod_git.subsystems.policy.model import Gate
from decapod_git.subsystems.proof import signing
from decapod_git.subsystems.proof.change import Change
from decapod_git.subsystems.proof.proving import Prover
from decapod_git.subsystems.todo.model import Evidence, Task


class Request(NamedTuple):
    """`is_demanded`: the change cannot land without a good grade, so no effort is spared.

    The task's own gates are commands from the stream, and run only with `runs_task_gates`.
    With `afresh`, nothing on record is reused.
    """

    change: Change
    task: Task | None
    is_demanded: bool
    runs_task_gates: bool = False
    afresh: bool = False


def _reusable(request: Request, definitions: list[str]) -> Grading | None:
    known = lookup.newest(request.change, request.task)
    if known is None or request.afresh or not known.conclusive:
        return None
    if known.evidence.grade != "not_demonstrated":
        return known
    is_as_thorough = known.thorough or not request.is_demanded
    if is_as_thorough and known.definitions == definitions:
        return known
    return None


def _by_running(request: Request, chosen: list[Gate], prover: Prover) -> tuple[Evidence, bool, int]:
    """The grade, whether it is conclusive, and how many runs it took."""
    change = request.change
    if not parts.of(change, [*change.policy.gate, *chosen]).code:
        return masked(parts.no_code(change)), True, 0
    from decapod_git.subsystems.evidence.grading import Grader
    from decapod_git.subsystems.evidence.trials import Trials

    with Trials(change, prover.watch, fresh=prover.key is not None) as trials:
        grader = Grader(change, chosen, trials, thorough=request.is_demanded, afresh=request.afresh)
        outcome = grader.grade()
    return masked(outcome.evidence), outcome.log_tail is None, trials.count


def _record(change: Change, grading: Grading, prover: Prover) -> None:
    signature = None
    if prover.key:
        signature = signing.sign(prover.key, statement_of(grading))
    change.ledger.append(EVIDENCE, prover.name, Graded(grading, signature))


def grade(request: Request, prover: Prover) -> Evidence:
    change = request.change
    task = request.task
    task_id = task.id if task else None
    chosen = gates.to_grade_with(change, task, own_commands=request.runs_task_gates)
    definitions = [gates.definition(change, gate) for gate in chosen]
    if known := _reusable(request, definitions):
        is_known_as_its_work = (known.task, known.commit) == (task_id, change.commit)
        if task and request.is_demanded and not is_known_as_its_work:
            unsigned = prover._replace(key=None)  # a witness signs only what it ran
            _record(change, replace(known, task=task_id, commit=change.commit), unsigned)
        return known.evidence

    evidence, conclusive, runs = _by_running(request, chosen, prover)
    if runs == 0 and not request.is_demanded:
        return evidence  # nothing hangs on it, and it costs nothing to find again
    grading = Grading(
        commit=change.commit,
        tree=change.tree,
        base_tree=change.base_tree,
        task=task_id,
        definitions=definitions,
        evidence=evidence,
        thorough=request.is_demanded,
        conclusive=conclusive,
        runner=prover.name,
        finished_at=clock.now(),
    )
    _record(change, grading, prover)
    return evidence
