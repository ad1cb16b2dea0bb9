"""Operations that change who holds a task, or end it without proof."""

from collections.abc import Callable
from typing import Annotated

from msgspec import Struct

from decapod_git import clock
from decapod_git.errors import BadInput, Step
from decapod_git.ledger.events import Event
from decapod_git.subsystems.caller.identity import MOST_NAME_LENGTH, Caller
from decapod_git.subsystems.declare import MOST_TEXT, Reason, Reply, TaskId, about
from decapod_git.subsystems.session import Session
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
    claims.catch_up(session)
    won = claims.take(
        session, None if id is None else lookup.find(session.ledger, id).id, session.caller.identity
    )
    if won is None:
        raise claims.nothing_ready(session.ledger)
    task = won.task
    text = f"Claimed {task.id}{' (provisional)' * won.provisional}: {one_line(task.title)}"
    return Reply(ClaimResult(*won), text, [Step("start", "Make its workspace.", {"id": task.id})])


def change(
    session: Session,
    given: str,
    event_for: Callable[[Task], Event],
    then: Callable[[Task, str], None] = lambda *_: None,
) -> Task:
    """Decide on the newest state, and tell the home remote at once, since others act on who holds what."""
    session.home.pull()
    task_id = lookup.find(session.ledger, given).id
    event_id = session.ledger.write(
        TODO,
        session.actor,
        lambda transaction: transaction.emit(event_for(lookup.find(session.ledger, task_id))),
    )
    then(lookup.find(session.ledger, task_id), event_id)
    session.home.push()
    return lookup.find(session.ledger, task_id)


def release(session: Session, id: TaskId) -> Reply[OneTask]:
    """Give up a task that you hold. It returns to draft, and its branch is kept."""
    task = change(
        session,
        id,
        lambda task: events.Released(
            task.id, claims.require_holder(session.caller, task, "todo.release")
        ),
    )
    return Reply(
        OneTask(task), f"Released {task.id}.", [Step("todo.ready", "See what can be started.")]
    )


def handoff(
    session: Session,
    id: TaskId,
    *,
    to: Annotated[str, about("The agent who takes over.", most=MOST_NAME_LENGTH)],
    summary: Annotated[str, about("What is done, and what is left.", most=MOST_TEXT)],
) -> Reply[OneTask]:
    """Pass a task that you hold, with its branch, to another agent."""
    from decapod_git.subsystems.todo import lessons

    to, summary = required(to, "--to").strip(), required(summary, "The summary")
    task = change(
        session,
        id,
        lambda task: events.HandedOff(
            task.id, claims.require_holder(session.caller, task, "todo.handoff"), to, summary
        ),
        lambda task, event_id: lessons.handoff(session.caller, task, summary, event_id),
    )
    return Reply(
        OneTask(task),
        f"Handed {task.id} to {one_line(to)}, who continues with `git decapod start {task.id}`.",
    )


def _leave_verified_work_to_its_holder(caller: Caller, task: Task, op: str) -> None:
    """A person may undo it; another agent only once the lease has run out."""
    waiting = task.state == "verified" and not task.landed and not task.escalation
    if (
        waiting
        and task.claim
        and task.claim.expires_at > clock.now()
        and not caller.identity.anonymous
    ):
        claims.require_holder(caller, task, op)


def close(session: Session, id: TaskId, *, reason: Reason) -> Reply[OneTask]:
    """End a task without proof. It is never shown as verified."""
    required(reason, "The reason")

    def event(task: Task) -> Event:
        _leave_verified_work_to_its_holder(session.caller, task, "todo.close")
        # Verified and escalated tasks wait for someone other than their holder.
        if task.claim and (task.lapsed(clock.now()) or task.escalation or task.state == "verified"):
            return events.Closed(task.id, reason, replaces=task.claim.renewal)
        return events.Closed(
            task.id,
            reason,
            claims.require_holder(session.caller, task, "todo.close") if task.claim else None,
        )

    task = change(session, id, event)
    return Reply(
        OneTask(task), f"Closed {task.id}, without proof.", [claims.other_work(session.ledger)]
    )


def reopen(session: Session, id: TaskId) -> Reply[OneTask]:
    """Return a closed, verified or escalated task to draft."""

    def event(task: Task) -> Event:
        if task.state not in FINISHED and not task.escalation:
            raise BadInput(
                "not_applicable", f"{task.id} is {task.state}; there is nothing to reopen."
            )
        _leave_verified_work_to_its_holder(session.caller, task, "todo.reopen")
        return events.Reopened(task.id, task.claim.id if task.claim else None)

    task = change(session, id, event)
    return Reply(
        OneTask(task),
        f"Reopened {task.id}.",
        [Step("todo.show", "See whether it is ready.", {"id": task.id})],
    )
