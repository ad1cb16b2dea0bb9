"""A task's commits take its own gates with them, whatever branch or commit they travel in."""

from decapod_git.errors import Step
from decapod_git.git import branches
from decapod_git.judge import carried_work
from decapod_git.judge.case import Case, Destination
from decapod_git.judge.findings import Finding
from decapod_git.judge.rules import gates
from decapod_git.subsystems.proof import lookup, plan
from decapod_git.subsystems.proof.change import Change
from decapod_git.subsystems.todo import lookup as tasks
from decapod_git.subsystems.todo.model import Task
from decapod_git.subsystems.todo.stream import TODO
from decapod_git.text import one_line


def _own_gates_passed(change: Change, task: Task) -> bool:
    results = [lookup.result(change, check) for check in plan.added_by(change, task)]
    return bool(results) and all(result.outcome == "passed" for result in results)


def _own_gate_failed(change: Change, task: Task) -> bool:
    results = [lookup.result(change, check) for check in plan.task_checks(change, task)]
    return any(result.outcome not in ("passed", "skipped") for result in results)


def _is_proven(case: Case, task: Task, work: Change) -> bool:
    if task.state == "verified" and task.work and task.work.tree == work.tree:
        # `land` runs the task's gates on the merge itself. Any other door heeds such a run.
        is_run_here = case.task is not None and case.task.id == task.id and case.runs_task_gates
        return is_run_here or not _own_gate_failed(case.change, task)
    return _own_gates_passed(work, task) or _own_gates_passed(case.change, task)


def _finding(case: Case, task: Task, work: Change) -> Finding:
    if case.destination is not Destination.FIRST_POLICY:
        as_its_holder_saw = gates.gate_not_passed(Case(work, case.destination, case.asker, task))
        if as_its_holder_saw and as_its_holder_saw.code == "approval_required":
            return as_its_holder_saw

    commit = case.change.commit
    steps = [Step("todo.show", "See the task, its gates and its holder.", {"id": task.id})]
    if task.state == "closed":
        steps.insert(
            0, Step("todo.reopen", "Reopen it, so that it can be proven.", {"id": task.id})
        )
    elif task.holder == case.asker and task.branch == branches.current(case.change.repo):
        steps.insert(0, Step("done", "Prove the task.", {"id": task.id}))
    return Finding(
        "verification_required",
        f"{commit[:12]} carries work of {task.id} ({one_line(task.title, 60)}), "
        "whose gates have not passed on it.",
        "That task has to be finished with `git decapod done` first.",
        steps,
        evidence={"task": task.id, "commit": commit},
    )


def _tasks_in_flight(case: Case) -> list[Task]:
    """A closed task counts too, or closing one would be a way round its gates."""
    condition = "attempted AND NOT landed"
    if case.destination is not Destination.FIRST_POLICY:
        condition += " AND has_gates"
    found = tasks.where(case.change.ledger, condition)
    if case.task is None or case.is_merge:
        return found
    return [task for task in found if task.id != case.task.id]  # whose gates are in the plan


def unproven_task(case: Case) -> Finding | None:
    change = case.change
    if change.ledger.tip(TODO) is None or change.base == change.commit:
        return None
    # Two tasks may come upon the same fix, so a change that has a task is no squash of another.
    carried = carried_work.among(change, _tasks_in_flight(case), squashes=case.task is None)
    for task, commit in carried:
        if case.task and case.task.id != task.id and commit == change.commit:
            continue  # the same fix, down to the second
        work = carried_work.as_its_own_change(change, task, commit)
        if not _is_proven(case, task, work):
            return _finding(case, task, work)
    return None
