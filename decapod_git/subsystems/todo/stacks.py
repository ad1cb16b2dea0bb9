"""Tasks that are built on another's verified work: where their own begins, and how it stands."""

from collections.abc import Iterator

from msgspec import Struct

from decapod_git.errors import Step
from decapod_git.git import history
from decapod_git.ledger.store import Ledger
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.todo import landed, lookup
from decapod_git.subsystems.todo.model import StackedOn, Task

_ONLY_WAITS_FOR_A_LANDING = """
    SELECT waiter.id, base.id FROM tasks AS base
    JOIN needs ON needed = base.id JOIN tasks AS waiter ON waiter.id = needs.task
    WHERE base.state = 'verified' AND base.landed = 0
        AND waiter.state = 'draft' AND waiter.blockers = 1 AND NOT waiter.escalated
    ORDER BY waiter.rank, waiter.created_at LIMIT 1
"""


class Wait(Struct, frozen=True):
    """Why a stacked task cannot land yet. With `needs_update`, its holder has to move it."""

    base: Task
    sentence: str
    needs_update: bool = False

    @property
    def is_for_a_landing(self) -> bool:
        return self.base.state == "verified" and not self.needs_update


def bases_of(ledger: Ledger, task: Task) -> Iterator[tuple[StackedOn, Task]]:
    """The tasks below this one, nearest first."""
    seen = {task.id}
    while (stack := task.stacked_on) and stack.task not in seen:
        base = lookup.get(ledger, stack.task)
        if base is None:
            return
        yield stack, base
        seen.add(base.id)
        task = base


def _is_on_trunk(clone: Clone, base: Task) -> bool:
    """A landing in another clone counts here only once it is pushed."""
    return base.landed and landed.still_is(clone, base)


def footing(clone: Clone, task: Task) -> StackedOn | None:
    """What the task should stand on now; None for the trunk."""
    for stack, base in bases_of(clone.ledger, task):
        if _is_on_trunk(clone, base):
            return None
        if base.state == "verified" and base.work:
            return StackedOn(base.id, base.work.commit)
        if clone.trunk.contains(stack.commit):  # it was reopened after it landed
            return None
        if base.state != "closed":
            return stack
    return None


def _merge_with_trunk(clone: Clone, stack: StackedOn, commit: str) -> str | None:
    """The merge of the base and the trunk that `commit` is built on, if it adds nothing itself."""
    from decapod_git.git import rebasing

    repo = clone.repo
    for own in history.commits(repo, commit, [stack.commit, *clone.trunk.tips]):
        parents = repo.objects.commit(own).parents
        if len(parents) != 2 or parents[0] != stack.commit or not clone.trunk.contains(parents[1]):
            continue
        if rebasing.is_plain_merge(repo, own):
            return own
    return None


def own_start(clone: Clone, stack: StackedOn, commit: str) -> str | None:
    """The commit that holds all of others' work in `commit`, and none of the task's own.

    None if there is no such commit, as after a rebase or a merge of the trunk by hand.
    """
    repo = clone.repo
    fork = clone.trunk.base_of(commit)
    if fork is None or not history.is_ancestor(repo, stack.commit, commit):
        return None
    start = _merge_with_trunk(clone, stack, commit) or stack.commit
    if history.is_ancestor(repo, fork, start):
        return start
    if history.is_ancestor(repo, stack.commit, fork):
        return fork
    return None


def _has_let_in(clone: Clone, base: Task, stack: StackedOn) -> bool:
    """Whether the base's landing took the very commit that is built on."""
    if not base.landed or base.work is None or base.landed_commit is None:
        return False
    ends = (base.work.commit, base.landed_commit)
    return all(history.is_ancestor(clone.repo, stack.commit, end) for end in ends)


def wait_of(clone: Clone, task: Task) -> Wait | None:
    """None if the task is not stacked, or what it is stacked on has landed as it was."""
    stack = task.stacked_on
    base = lookup.get(clone.ledger, stack.task) if stack else None
    if stack is None or base is None or _has_let_in(clone, base, stack):
        return None
    opening = f"{task.id} is stacked on {base.id}, which"
    if _is_on_trunk(clone, base):
        return Wait(base, f"{opening} has landed as other commits.", needs_update=True)
    if base.state == "closed":
        return Wait(base, f"{opening} was closed and will not land.", needs_update=True)
    if base.state != "verified":
        what = "was sent back" if base.open_request else "is no longer verified"
        return Wait(base, f"{opening} {what}, and has to be verified again and land first.")
    if base.work and base.work.commit != stack.commit:
        return Wait(base, f"{opening} was verified again with new commits.", needs_update=True)
    return Wait(base, f"{opening} has to land first.")


def advice(wait: Wait) -> str:
    if wait.needs_update:
        return "`git decapod workspace update` in its workspace carries its own commits over."
    if wait.is_for_a_landing:
        return f"It can go on once {wait.base.id} is on the trunk."
    return "Wait for that, or do without it: `git decapod workspace update --unstack`."


def waiting(clone: Clone, task: Task) -> Wait | None:
    """As `wait_of`, for a task that is open, and whose base this clone's trunk does not have."""
    if task.stacked_on is None or task.settled or clone.trunk.contains(task.stacked_on.commit):
        return None
    return wait_of(clone, task)


def news(clone: Clone, task: Task) -> list[str]:
    """What to tell the holder, if something has happened to the base."""
    wait = waiting(clone, task)
    if wait is None or wait.is_for_a_landing:
        return []
    return [f"{wait.sentence} {advice(wait)}"]


def step_to_stack(task_id: str, base_id: str, cwd: str | None = None) -> Step:
    reason = f"Build on the verified work of {base_id}, which has not landed."
    return Step("start", reason, {"id": task_id, "base": base_id}, cwd=cwd)


def offer_for(ledger: Ledger, task: Task, cwd: str | None = None) -> list[Step]:
    """The step to stack the task, if one landing is all that it waits for."""
    if task.stacked_on:
        return []
    awaited = [other for other in lookup.all_dependencies(ledger, task) if not other.settled]
    if len(awaited) != 1 or awaited[0].state != "verified":
        return []
    return [step_to_stack(task.id, awaited[0].id, cwd)]


def any_offer(ledger: Ledger) -> list[Step]:
    return [step_to_stack(*ids) for ids in lookup.rows(ledger, _ONLY_WAITS_FOR_A_LANDING)]
