"""`todo release` and `todo handoff`: a task passes to another holder."""

from typing import Annotated

from decapod_git.errors import Step
from decapod_git.ledger.events import Event
from decapod_git.subsystems.caller.identity import MOST_NAME_LENGTH
from decapod_git.subsystems.declare import MOST_TEXT, Reply, TaskId, about
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.todo import claims, events, holding, lessons
from decapod_git.subsystems.todo.model import Task
from decapod_git.subsystems.todo.render import OneTask
from decapod_git.text import one_line, required


def release(session: Session, id: TaskId) -> Reply[OneTask]:
    """Give up a task that you hold. It returns to draft, and its branch is kept."""

    def event(task: Task) -> Event:
        claim_id = claims.require_holder(session.caller, task, "todo.release")
        return events.Released(task.id, claim_id)

    task = holding.change(session.caller, session.home, id, event)
    steps = [Step("todo.ready", "See what can be started.")]
    return Reply(OneTask(task), f"Released {task.id}.", steps)


def handoff(
    session: Session,
    id: TaskId,
    *,
    to: Annotated[str, about("The agent who takes over.", most=MOST_NAME_LENGTH)],
    summary: Annotated[str, about("What is done, and what is left.", most=MOST_TEXT)],
) -> Reply[OneTask]:
    """Pass a task that you hold, with its branch, to another agent."""
    to = required(to, "--to").strip()
    required(summary, "The summary")

    def event(task: Task) -> Event:
        claim_id = claims.require_holder(session.caller, task, "todo.handoff")
        return events.HandedOff(task.id, claim_id, to, summary)

    def record_summary(task: Task, event_id: str) -> None:
        lessons.handoff(session.caller, task, summary, event_id)

    task = holding.change(session.caller, session.home, id, event, record_summary)
    text = f"Handed {task.id} to {one_line(to)}, who continues with `git decapod start {task.id}`."
    return Reply(OneTask(task), text)
