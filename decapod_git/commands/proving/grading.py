"""Having a change graded where the judge misses its evidence, and finding a grade to show."""

from decapod_git.judge.case import Case
from decapod_git.judge.rules import evidence as rule
from decapod_git.judge.rules.evidence import Work
from decapod_git.subsystems.evidence import attesting, lookup
from decapod_git.subsystems.evidence.attesting import Request
from decapod_git.subsystems.proof import lookup as proofs
from decapod_git.subsystems.proof.change import Change
from decapod_git.subsystems.proof.proving import Prover
from decapod_git.subsystems.todo import lookup as tasks
from decapod_git.subsystems.todo.model import Evidence, Task


def _may_run_gates_of(case: Case, task: Task | None) -> bool:
    """They are commands from the stream, so only the task that is being proven has them run."""
    if case.task is None or task is None:
        return False
    return case.task.id == task.id and case.runs_task_gates


def of_its_task(case: Case, prover: Prover) -> Evidence:
    """Grade the change, whether or not anything hangs on the grade."""
    is_demanded = rule.is_demanded_of(Work(case.change, case.task))
    request = Request(case.change, case.task, is_demanded, case.runs_task_gates)
    return attesting.grade(request, prover)


def afresh(case: Case, prover: Prover) -> None:
    """Grade the whole change again, if any of it has to be demonstrated."""
    if rule.is_demanded_anywhere(case):
        attesting.grade(Request(case.change, None, is_demanded=True, afresh=True), prover)


def _trees(change: Change) -> tuple[str, str]:
    return change.tree, change.base_tree


def where_missing(case: Case, prover: Prover, *, has_own_grade: bool) -> None:
    """Grade each part that lacks evidence, until one falls short.

    The whole change is then graded in its place, since a later commit may have brought the test.
    """
    graded = set()
    if has_own_grade:
        graded.add(_trees(case.change))
    while work := rule.unshown_work(case):
        if _trees(work.change) in graded and not case.is_merge:
            work = Work(case.change, work.task)
        if _trees(work.change) in graded:
            return
        graded.add(_trees(work.change))
        may_run = _may_run_gates_of(case, work.task)
        request = Request(work.change, work.task, is_demanded=True, runs_task_gates=may_run)
        attesting.grade(request, prover)


def on_record(case: Case) -> Evidence | None:
    """The grade of the change, or of the task whose work it is. Nothing is run."""
    change = case.change
    candidates = []
    if case.task:
        candidates.append(case.task)
    if proven := proofs.proven_commit(change.ledger, change.commit):
        candidates += tasks.load(change.ledger, proven.tasks)
    for task in candidates:
        is_its_work = task.graded_tree == change.tree or (case.is_merge and task is case.task)
        if is_its_work and task.evidence_of_work:
            return task.evidence_of_work
    if grading := lookup.newest(change, case.task):
        return grading.evidence
    return None
