"""Next steps that have to be taken in a workspace."""

from decapod_git.errors import Step
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.todo.model import HELD, Task
from decapod_git.subsystems.workspace import worktrees


def in_workspace_of(caller: Caller, task: Task, op: str, reason: str) -> list[Step]:
    """`op`, in the task's workspace, if that is here and the caller may act in it."""
    worktree = worktrees.of_task(caller.clone.repo, task)
    if worktree and task.claim and caller.named_agent in (None, task.holder):
        return [Step(op, reason, cwd=caller.elsewhere(worktree.path))]
    if task.state == "closed":
        return [Step("todo.reopen", "Reopen it, so that it can be proven.", {"id": task.id})]
    if task.state == "draft" or (task.state in HELD and task.holder == caller.name):
        return [Step("start", "Make its workspace.", {"id": task.id})]
    return []
