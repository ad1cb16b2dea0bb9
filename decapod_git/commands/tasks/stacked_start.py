"""`start --base`: choosing the work to build on, and putting the new workspace on it."""

from decapod_git.errors import BadInput, Refusal, Step
from decapod_git.git import collisions, history, submodule_checkout
from decapod_git.git.process import Worktree
from decapod_git.ledger.store import Ledger
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.todo import claims, landed, lookup, stacks
from decapod_git.subsystems.todo.events import Added
from decapod_git.subsystems.todo.model import StackedOn, Task
from decapod_git.subsystems.workspace import stacking, worktrees
from decapod_git.subsystems.workspace import steps as workspace_steps
from decapod_git.subsystems.workspace.worktrees import LinkedWorktree


def _waits_for(ledger: Ledger, waiter: Task, awaited: str) -> bool:
    """Through any chain of stacks and dependencies."""
    seen: set[str] = set()
    frontier = [waiter]
    while frontier and awaited not in seen:
        task = frontier.pop()
        below = [base for _, base in stacks.bases_of(ledger, task)]
        for other in [*below, *lookup.all_dependencies(ledger, task)]:
            if other.id not in seen and not other.settled:
                seen.add(other.id)
                frontier.append(other)
    return awaited in seen


def _on_the_trunk(task: Task) -> Step:
    return Step("start", "Start it without a base.", {"id": task.id})


def _require_no_cycle(ledger: Ledger, task: Task, base: Task) -> None:
    if base.id == task.id:
        message = f"{task.id} cannot be stacked on itself."
    elif _waits_for(ledger, base, task.id):
        message = f"{base.id} waits for {task.id}, so stacking on it would close a cycle."
    else:
        return
    steps = [Step("todo.show", "See where it stands.", {"id": base.id})]
    if task.state == "draft":
        steps.insert(0, _on_the_trunk(task))
    raise BadInput("dependency_cycle", message, steps)


def _not_verified(ledger: Ledger, task: Task | None, base: Task) -> Refusal:
    steps = [Step("todo.show", "See where it stands.", {"id": base.id}), claims.other_work(ledger)]
    if task and task.state == "draft" and not lookup.why_not_ready(ledger, task):
        steps.insert(0, _on_the_trunk(task))
    return Refusal(
        "dependency_blocked",
        f"{base.id} is {base.state}, and only verified work can be built on.",
        "Start without it, or once it is verified.",
        steps,
        evidence={"task": task.id if task else None, "blocking": [base.id]},
    )


def _stacked_already(session: Session, task: Task, old: StackedOn) -> BadInput:
    there = workspace_steps.in_workspace_of(session.caller, task, "workspace.update", "")
    steps = [Step("todo.show", "See where it stands.", {"id": task.id})]
    if there and there[0].op == "workspace.update":
        reason = "Move its own commits to the trunk first."
        steps.insert(0, Step("workspace.update", reason, {"unstack": True}, cwd=there[0].cwd))
    elif task.state == "draft":
        steps.insert(0, Step("start", "Start it where it is stacked.", {"id": task.id}))
    return BadInput("not_applicable", f"{task.id} is stacked on {old.task} already.", steps)


def _on_verified_work(ledger: Ledger, task: Task | None, base: Task) -> StackedOn:
    if base.state != "verified" or base.work is None:
        raise _not_verified(ledger, task, base)
    return StackedOn(base.id, base.work.commit)


def _require_commit(session: Session, stack: StackedOn, params: dict[str, str]) -> None:
    """`params` are those by which `start` was told of the task."""
    retry = Step("start", "Once it is published: try again.", {**params, "base": stack.task})
    stacking.require_commit(session.clone, session.home, stack, retry)


def choose(session: Session, task_id: str | None, given: str) -> StackedOn | None:
    """Asked before the claim. None if the base has landed."""
    ledger = session.ledger
    if task_id is None:
        steps = stacks.any_offer(ledger) or [Step("todo.list", "See the tasks.")]
        raise BadInput(
            "bad_params", "--base needs the id of the task to start, or a --title.", steps
        )
    task = lookup.find(ledger, task_id)
    base = lookup.find(ledger, given)
    if base.id != task.id and base.landed and landed.still_is(session.clone, base):
        session.notes.add(f"{base.id} has landed, so there is no need to stack {task.id} on it.")
        return None
    _require_no_cycle(ledger, task, base)
    stack = _on_verified_work(ledger, task, base)
    if task.stacked_on and task.stacked_on.task != base.id:
        raise _stacked_already(session, task, task.stacked_on)
    _require_commit(session, stack, {"id": task.id})
    return stack


def choose_for_new(session: Session, added: Added, given: str) -> StackedOn | None:
    """Asked before the task is added, so that a refusal leaves none behind."""
    base = lookup.find(session.ledger, given)
    if base.landed and landed.still_is(session.clone, base):
        session.notes.add(f"{base.id} has landed, so there is no need to stack on it.")
        return None
    stack = _on_verified_work(session.ledger, None, base)
    asked = {"title": added.title, "kind": added.kind, "description": added.description}
    _require_commit(session, stack, {name: value for name, value in asked.items() if value})
    return stack


def _is_untouched(session: Session, linked: LinkedWorktree) -> bool:
    head = linked.worktree.head
    return head is not None and session.trunk.contains(head) and not linked.uncommitted()


def _is_fetched(session: Session, stack: StackedOn) -> bool:
    try:
        stacking.require_commit(session.clone, session.home, stack, worktrees.ENSURE)
    except Refusal as refusal:
        session.notes.add(f"{refusal.message} {refusal.hint}")
        return False
    return True


def _move(session: Session, linked: LinkedWorktree, head: str, commit: str) -> None:
    """If a file is in the way, that is left to `workspace update`, which names it."""
    if head == commit or collisions.untracked_in_the_way(session.repo, linked.path, head, commit):
        return
    Worktree(linked.path).git("reset", "--quiet", "--keep", commit)
    session.notes.extend(submodule_checkout.update(linked.path, head))


def put_on_base(
    session: Session, task: Task, linked: LinkedWorktree, chosen: StackedOn | None
) -> tuple[Task, LinkedWorktree]:
    """A workspace that has no work yet begins at the base's commit. Any other is left as it is."""
    if chosen is None and task.stacked_on is None:
        return task, linked
    before = task
    head = linked.worktree.head
    stack = task.stacked_on or chosen
    if head and _is_untouched(session, linked):
        stack = chosen or stacks.footing(session.clone, task)
        if stack and _is_fetched(session, stack):
            _move(session, linked, head, stack.commit)
    task = stacking.record(session.clone, task, stack)
    if task != before:
        session.home.push()
    session.notes.extend(stacks.news(session.clone, task))
    return task, worktrees.of_task(session.repo, task) or linked


def steps_before_work(session: Session, task: Task, linked: LinkedWorktree) -> list[Step]:
    """To stack a task that waits for one landing, or to move work that is not on its base."""
    cwd = session.caller.elsewhere(linked.path)
    stack = task.stacked_on
    if stack is None:
        return stacks.offer_for(session.ledger, task, cwd)
    wait = stacks.waiting(session.clone, task)
    is_on_base = history.is_ancestor(session.repo, stack.commit, linked.worktree.head or "")
    if is_on_base and not (wait and wait.needs_update):
        return []
    return [Step("workspace.update", "Put its own commits where they now belong.", cwd=cwd)]
