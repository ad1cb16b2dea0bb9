"""Operations that change who holds a task, or end it without proof."""

from collections.abc import Callable
from typing import Annotated

from msgspec import Struct

from decapod_git import clock
from decapod_git.errors import BadInput, Step
from decapod_git.ledger.events import Event
from decapod_git.ledger.store import Transaction
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.declare import Reason, Reply, TaskId, about
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.sharing.home import Home
from decapod_git.subsystems.todo import claims, events, lookup
from decapod_git.subsystems.todo.model import FINISHED, Task
from decapod_git.subsystems.todo.render import OneTask
from decapod_git.subsystems.todo.stream import TODO
from decapod_git.text import one_line, required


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
        raise claims.nothing_ready(session.ledger)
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


def _leave_verified_work_to_its_holder(caller: Caller, task: Task, op: str) -> None:
    """Refuse another agent while the holder's lease lasts. A person may undo the work."""
    waits_to_land = task.state == "verified" and not task.landed and not task.escalation
    is_leased = task.claim is not None and task.claim.expires_at > clock.now()
    if waits_to_land and is_leased and not caller.identity.anonymous:
        claims.require_holder(caller, task, op)


def close(session: Session, id: TaskId, *, reason: Reason) -> Reply[OneTask]:
    """End a task without proof. It is never shown as verified."""
    required(reason, "The reason")

    def event(task: Task) -> Event:
        _leave_verified_work_to_its_holder(session.caller, task, "todo.close")
        if task.claim is None:
            return events.Closed(task.id, reason, None)
        # Verified and escalated tasks wait for someone other than their holder.
        if task.lapsed(clock.now()) or task.escalation or task.state == "verified":
            return events.Closed(task.id, reason, replaces=task.claim.renewal)
        claim_id = claims.require_holder(session.caller, task, "todo.close")
        return events.Closed(task.id, reason, claim_id)

    task = change(session.caller, session.home, id, event)
    steps = [claims.other_work(session.ledger)]
    return Reply(OneTask(task), f"Closed {task.id}, without proof.", steps)


def reopen(session: Session, id: TaskId) -> Reply[OneTask]:
    """Return a closed, verified or escalated task to draft."""

    def event(task: Task) -> Event:
        if task.state not in FINISHED and not task.escalation:
            message = f"{task.id} is {task.state}; there is nothing to reopen."
            raise BadInput("not_applicable", message)
        _leave_verified_work_to_its_holder(session.caller, task, "todo.reopen")
        claim_id = task.claim.id if task.claim else None
        return events.Reopened(task.id, claim_id)

    task = change(session.caller, session.home, id, event)
    steps = [Step("todo.show", "See whether it is ready.", {"id": task.id})]
    return Reply(OneTask(task), f"Reopened {task.id}.", steps)
