"""A stacked task lands after the task that it is built on, and brings none of that one's work."""

from decapod_git.errors import Step
from decapod_git.git import history
from decapod_git.judge import carried_work
from decapod_git.judge.case import Case
from decapod_git.judge.findings import Finding
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.proof.change import Change
from decapod_git.subsystems.todo import landed, lookup, stacks
from decapod_git.subsystems.todo.model import Task
from decapod_git.subsystems.todo.stacks import Wait
from decapod_git.subsystems.workspace import worktrees

_STACKED = "SELECT task, stacks.work, settled FROM stacks JOIN tasks ON id = task"


def _stacked_tasks(change: Change) -> list[Task]:
    """One that has landed or is closed counts only if the change has its commit."""
    rows = lookup.rows(change.ledger, _STACKED)
    arriving = change.arriving
    ids = [task_id for task_id, work, is_settled in rows if not is_settled or work in arriving]
    return lookup.load(change.ledger, ids)


def _is_copied(change: Change, task: Task) -> bool:
    """Whether the task's own commits were picked or squashed into the change."""
    if task.work is None or task.state == "closed" or change.base is None:
        return False
    if landed.carrier(change.repo, task.work, change.commit) is None:
        return False
    return landed.carrier(change.repo, task.work, change.base) is None


def _is_carried(case: Case, task: Task) -> bool:
    if case.task and case.task.id == task.id:
        return True
    if any(carried_work.among(case.change, [task], squashes=case.task is None)):
        return True
    return case.task is None and _is_copied(case.change, task)


def _wait_in(change: Change, task: Task) -> Wait | None:
    stack = task.stacked_on
    wait = stacks.wait_of(change.clone, task)
    if stack is None or wait is None or _is_accepted(change, stack.commit):
        return None
    is_base_gone = wait.base.settled and wait.needs_update
    if is_base_gone and not change.is_built_on(stack.commit):
        return None  # it was moved off the base by hand
    return wait


def _is_accepted(change: Change, commit: str) -> bool:
    """`--base` can name any commit, so the trunk has to have it too."""
    if change.base is None or not history.is_ancestor(change.repo, commit, change.base):
        return False
    return change.clone.trunk.contains(commit)


def _lowest(clone: Clone, task: Task, wait: Wait) -> tuple[Task, Wait]:
    """In a taller stack, the first thing that has to happen."""
    for _, base in stacks.bases_of(clone.ledger, task):
        below = stacks.wait_of(clone, base)
        if not wait.is_for_a_landing or below is None:
            break
        task, wait = base, below
    return task, wait


def way_on(clone: Clone, task: Task, wait: Wait) -> list[Step]:
    task, wait = _lowest(clone, task, wait)
    base = {"id": wait.base.id}
    if wait.is_for_a_landing:
        if clone.trunk.rules.policy.land == "pr" and clone.repo.default_remote:
            reason = f"Once the pull request of {wait.base.id} is merged: learn of that."
            return [Step("sync", reason), Step("todo.show", "See where it stands.", base)]
        if clone.repo.home:
            return [Step("land", f"Land {wait.base.id} first, and push.", {**base, "push": True})]
        return [Step("land", f"Land {wait.base.id} first.", base)]
    show = Step("todo.show", "See where its base stands.", base)
    linked = worktrees.of_task(clone.repo, task)
    if linked is None or task.settled or task.claim is None:
        return [Step("todo.show", "See who holds it.", {"id": task.id}), show]
    cwd = None if linked.path == clone.repo.path else str(linked.path)
    if wait.needs_update:
        return [Step("workspace.update", f"Carry the commits of {task.id} over.", cwd=cwd), show]
    reason = f"If {task.id} can do without it: move its own commits to the trunk."
    return [show, Step("workspace.update", reason, {"unstack": True}, cwd=cwd)]


def unlanded_base(case: Case) -> Finding | None:
    change = case.change
    if change.base == change.commit:
        return None
    for task in _stacked_tasks(change):
        wait = _wait_in(change, task)
        if wait and _is_carried(case, task):
            return Finding(
                "dependency_blocked",
                wait.sentence,
                stacks.advice(wait),
                way_on(change.clone, task, wait),
                evidence={"task": task.id, "blocking": [wait.base.id]},
            )
    return None
