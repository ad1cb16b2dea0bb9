"""Operations that change who holds a task."""

from collections.abc import Callable
from typing import Annotated

from msgspec import Struct

from decapod_git.errors import BadInput, Step
from decapod_git.ledger.events import Event
from decapod_git.ledger.store import Transaction
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.declare import Reply, TaskId, about
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.sharing.home import Home
from decapod_git.subsystems.todo import claims, lookup
from decapod_git.subsystems.todo.model import Task
from decapod_git.subsystems.todo.stream import TODO
from decapod_git.text import one_line


class ClaimResult(Struct):
    task: Task
    provisional: bool


def claim(
    session: Session,
    id: TaskId | None = None,
    *,
    next: Annotated[bool, about("Claim the next ready task.")] = False,
) -> Reply[ClaimResult]:
    """Claim a task, without making a workspace."""
    if (id is not None) == next:
        raise BadInput("bad_params", "Give a task's id, or --next, but not both.")
    claims.catch_up_for_new_work(session.caller, session.home)
    task_id = None
    if id is not None:
        task_id = lookup.find(session.ledger, id).id
    won = claims.take(session, task_id, session.caller.identity)
    if won is None:
        raise claims.nothing_ready(session.ledger, session.actor)
    task = won.task
    heading = f"Claimed {task.id}"
    if won.provisional:
        heading += " (provisional)"
    steps = [Step("start", "Make its workspace.", {"id": task.id})]
    return Reply(ClaimResult(task, won.provisional), f"{heading}: {one_line(task.title)}", steps)


def change(
    caller: Caller,
    home: Home,
    given: str,
    event_for: Callable[[Task], Event],
    then: Callable[[Task, str], None] = lambda *_: None,
) -> Task:
    """Write one event about a task, decided on its newest state.

    The home remote is told at once, since others act on who holds what.
    """
    home.pull()
    ledger = caller.clone.ledger
    task_id = lookup.find(ledger, given).id

    def emit(transaction: Transaction) -> str:
        return transaction.emit(event_for(lookup.find(ledger, task_id)))

    event_id = ledger.write(TODO, caller.name, emit)
    then(lookup.find(ledger, task_id), event_id)
    home.push()
    return lookup.find(ledger, task_id)
