"""The steps for a holder whose work waits for an approval. Until that comes, `done` is refused."""

from decapod_git.commands import by_pull_request
from decapod_git.errors import Step
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.todo.model import Task
from decapod_git.subsystems.workspace import worktrees


def _waits(caller: Caller, task: Task) -> bool:
    if task.state != "claimed" or task.holder != caller.name or task.work is None:
        return False
    repo = caller.clone.repo
    head = repo.commit_of("HEAD")
    if head is None or repo.tree_of(head) != task.work.tree:
        return False
    from decapod_git.commands.proving.waiting import files_to_approve

    return bool(files_to_approve(caller, task))


def _publish(clone: Clone, task: Task) -> Step:
    if by_pull_request.is_the_way(clone):
        return by_pull_request.publish_step(clone, {"id": task.id})
    return Step("workspace.publish", "Push it, so that any clone can review it.", {"id": task.id})


def in_place_of_done(caller: Caller) -> list[Step]:
    """Nothing, unless the work in this workspace waits for an approval."""
    clone = caller.clone
    task = worktrees.task_here(caller)
    if task is None or not _waits(caller, task):
        return []
    finish = Step("done", "Once a person has approved it: prove it.", {"id": task.id})
    if not clone.repo.home:
        return [finish]
    if not by_pull_request.is_published(clone, task):
        return [_publish(clone, task), finish]
    return [Step("sync", "Learn whether a person has approved it."), finish]
