"""Finding the task that `done` is about, and seeing that the caller is in its workspace."""

from decapod_git.commands import guidance
from decapod_git.errors import BadInput, Refusal, Step
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.todo import claims, lookup
from decapod_git.subsystems.todo.model import HELD, Task
from decapod_git.subsystems.workspace import missing, worktrees
from decapod_git.subsystems.workspace import steps as workspace_steps
from decapod_git.text import one_line, some

_MOST_OFFERED = 5


def find(caller: Caller, given: str | None) -> Task:
    if given is None:
        task = worktrees.task_here(caller) or _the_one_held(caller)
    else:
        task = lookup.find(caller.clone.ledger, given)
    _require_its_workspace(caller, task)
    return task


def _likeliest(caller: Caller, held: list[Task]) -> list[Task]:
    if on_this_branch := [task for task in held if task.branch == caller.branch]:
        return on_this_branch
    if unverified := [task for task in held if task.state in HELD]:
        return unverified
    return held


def _the_one_held(caller: Caller) -> Task:
    held = _likeliest(caller, lookup.held_by(caller.clone.ledger, caller.name))
    if not held:
        raise _holds_none(caller)
    if len(held) > 1:
        ids = [task.id for task in held]
        steps = [Step("done", "Prove this one.", {"id": one}) for one in ids[:_MOST_OFFERED]]
        raise BadInput("ambiguous_id", f"Say which of your tasks is done: {some(ids)}.", steps)
    return held[0]


def _holds_none(caller: Caller) -> Refusal:
    refusal = worktrees.commit_refusal(caller)
    if refusal is None:
        steps = [
            Step("validate.run", "Prove this branch, which needs no task."),
            claims.other_work(caller.clone.ledger),
        ]
        message = f"You ({one_line(caller.name)}) hold no task."
        return Refusal("claim_required", message, "Claim one first.", steps)
    steps = []
    for worktree in guidance.maybe_own(caller):
        reason = f"If you started {worktree.task}: prove it."
        steps.append(Step("done", reason, cwd=str(worktree.path)))
    if steps:
        refusal.steps[:0] = steps
        refusal.hint = "Run `git decapod done` in the task's workspace."
    return refusal


def _require_its_workspace(caller: Caller, task: Task) -> None:
    repo = caller.clone.repo
    if caller.identity.anonymous and task in missing.tasks(caller.clone):
        message = missing.sentence(caller, task)
        raise Refusal("workspace_required", message, "Bring it back.", missing.steps(caller, task))
    if caller.named_agent or not worktrees.of_task(repo, task):
        claims.require_holder(caller, task, "done")
    worktrees.require_worktree(repo)
    refusal = worktrees.commit_refusal(caller)
    other = worktrees.task_here(caller)
    if refusal is None and other and other.id != task.id:
        message = f"This is the workspace of {other.id}, not of {task.id}."
        refusal = Refusal("workspace_required", message, "", [])
    if refusal is None:
        return
    refusal.hint = f"Run `git decapod done` in the workspace of {task.id}."
    there = workspace_steps.in_workspace_of(caller, task, "done", "Prove it there.")
    refusal.steps = there or [worktrees.ENSURE]
    raise refusal
