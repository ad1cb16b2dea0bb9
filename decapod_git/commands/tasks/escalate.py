"""The todo.escalate operation."""

from decapod_git import clock
from decapod_git.commands import by_pull_request
from decapod_git.errors import Step
from decapod_git.ledger.events import Event
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.declare import Reason, Reply, TaskId
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.todo import claims, events, holding
from decapod_git.subsystems.todo.model import HELD, Task
from decapod_git.subsystems.todo.render import OneTask
from decapod_git.text import required


def _has_to_be_pushed_for_review(caller: Caller, task: Task) -> bool:
    clone = caller.clone
    if clone.repo.home is None or task.work is None:
        return False
    if clone.trunk.branches.remote.get(task.branch or "") == task.work.commit:
        return False
    from decapod_git.commands.proving.waiting import files_to_approve

    return bool(files_to_approve(caller, task))


def escalate(session: Session, id: TaskId, *, reason: Reason) -> Reply[OneTask]:
    """Ask for a person. The task is not ready until it is reopened, claimed by id, or verified."""
    required(reason, "The reason")

    def event(task: Task) -> Event:
        if task.state in HELD and not task.lapsed(clock.now()):
            claims.require_holder(session.caller, task, "todo.escalate")
        return events.Escalated(task.id, reason)

    task = holding.change(session.caller, session.home, id, event)
    steps = [claims.other_work(session.ledger)]
    if _has_to_be_pushed_for_review(session.caller, task):
        why = "Push it, so that any clone can review it."
        publish = Step("workspace.publish", why, {"id": task.id})
        if by_pull_request.is_the_way(session.clone):
            publish = by_pull_request.publish_step(session.clone, publish.params)
        steps.insert(0, publish)
    return Reply(OneTask(task), f"Escalated {task.id}. `git decapod status` shows it.", steps)
