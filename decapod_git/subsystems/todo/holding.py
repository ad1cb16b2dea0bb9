"""Operations that change who holds a task, or end it without proof."""

from collections.abc import Callable
from typing import Annotated

from msgspec import Meta, Struct

from decapod_git import clock
from decapod_git.commands.reflexes import triggers
from decapod_git.errors import BadInput, Step
from decapod_git.ledger.events import Event
from decapod_git.subsystems.declare import MOST_TEXT, Reason, Reply, TaskId, about
from decapod_git.subsystems.session import MOST_NAME_LENGTH, Session
from decapod_git.subsystems.sharing import home
from decapod_git.subsystems.todo import claims, events, lookup
from decapod_git.subsystems.todo.model import FINISHED, HELD, Task
from decapod_git.subsystems.todo.render import OneTask
from decapod_git.subsystems.todo.stream import TODO
from decapod_git.text import one_line, required, some


class ClaimResult(Struct):
    task: Task
    provisional: bool


class Heartbeat(Struct):
    agent: str
    held_task_ids: list[str]
    claimed_task_ids: list[str]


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
        session, None if id is None else lookup.find(session, id).id, session.identity
    )
    if won is None:
        raise claims.nothing_ready(session)
    task = won.task
    text = f"Claimed {task.id}{' (provisional)' * won.provisional}: {one_line(task.title)}"
    return Reply(ClaimResult(*won), text, [Step("start", "Make its workspace.", {"id": task.id})])


def heartbeat(
    session: Session,
    *,
    autoclaim: Annotated[bool, about("Also claim ready tasks.")] = False,
    max_claims: Annotated[
        int, Meta(description="The most tasks to claim in this call.", ge=0, le=1000)
    ] = 1,
) -> Reply[Heartbeat]:
    """Say that you are alive, which keeps your leases. Every other command says so too."""
    triggers.fire_due(session)
    claimed = claims.take_ready(session, session.identity, max_claims) if autoclaim else []
    held = [task.id for task in lookup.held_by(session, session.actor) if task.state in HELD]
    text = (
        f"{one_line(session.actor)} holds {some(held) or 'no task'}."
        + f" Claimed now: {some(claimed)}." * bool(claimed)
    )
    steps = [Step("start", "Make its workspace.", {"id": task_id}) for task_id in claimed[:3]]
    return Reply(Heartbeat(session.actor, held, claimed), text, steps)


def _change(
    session: Session,
    given: str,
    event_for: Callable[[Task], Event],
    then: Callable[[Task, str], None] = lambda *_: None,
) -> Task:
    """Decide on the newest state, and tell the home remote at once, since others act on who holds what."""
    home.pull(session)
    task_id = lookup.find(session, given).id
    event_id = session.ledger.write(
        TODO,
        session.actor,
        lambda transaction: transaction.emit(event_for(lookup.find(session, task_id))),
    )
    then(lookup.find(session, task_id), event_id)
    home.push(session)
    return lookup.find(session, task_id)


def release(session: Session, id: TaskId) -> Reply[OneTask]:
    """Give up a task that you hold. It returns to draft, and its branch is kept."""
    task = _change(
        session,
        id,
        lambda task: events.Released(task.id, claims.require_holder(session, task, "todo.release")),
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
    task = _change(
        session,
        id,
        lambda task: events.HandedOff(
            task.id, claims.require_holder(session, task, "todo.handoff"), to, summary
        ),
        lambda task, event_id: lessons.handoff(session, task, summary, event_id),
    )
    return Reply(
        OneTask(task),
        f"Handed {task.id} to {one_line(to)}, who continues with `git decapod start {task.id}`.",
    )


def escalate(session: Session, id: TaskId, *, reason: Reason) -> Reply[OneTask]:
    """Ask for a person. The task is not ready until it is reopened, claimed by id, or verified."""
    required(reason, "The reason")

    def event(task: Task) -> Event:
        if task.state in HELD and not task.lapsed(clock.now()):
            claims.require_holder(session, task, "todo.escalate")
        return events.Escalated(task.id, reason)

    task = _change(session, id, event)
    steps = [claims.other_work(session)]
    if (
        session.home
        and task.work
        and session.trunk.branches.remote.get(task.branch or "") != task.work.commit
    ):
        from decapod_git.commands.proving.waiting import files_to_approve

        if files_to_approve(session, task):
            steps.insert(
                0,
                Step(
                    "workspace.publish",
                    "Push it, so that any clone can review it.",
                    {"id": task.id},
                ),
            )
    return Reply(OneTask(task), f"Escalated {task.id}. `git decapod status` shows it.", steps)


def _leave_verified_work_to_its_holder(session: Session, task: Task, op: str) -> None:
    """A person may undo it; another agent only once the lease has run out."""
    waiting = task.state == "verified" and not task.landed and not task.escalation
    if (
        waiting
        and task.claim
        and task.claim.expires_at > clock.now()
        and not session.identity.anonymous
    ):
        claims.require_holder(session, task, op)


def close(session: Session, id: TaskId, *, reason: Reason) -> Reply[OneTask]:
    """End a task without proof. It is never shown as verified."""
    required(reason, "The reason")

    def event(task: Task) -> Event:
        _leave_verified_work_to_its_holder(session, task, "todo.close")
        # Verified and escalated tasks wait for someone other than their holder.
        if task.claim and (task.lapsed(clock.now()) or task.escalation or task.state == "verified"):
            return events.Closed(task.id, reason, replaces=task.claim.renewal)
        return events.Closed(
            task.id,
            reason,
            claims.require_holder(session, task, "todo.close") if task.claim else None,
        )

    task = _change(session, id, event)
    return Reply(OneTask(task), f"Closed {task.id}, without proof.", [claims.other_work(session)])


def reopen(session: Session, id: TaskId) -> Reply[OneTask]:
    """Return a closed, verified or escalated task to draft."""

    def event(task: Task) -> Event:
        if task.state not in FINISHED and not task.escalation:
            raise BadInput(
                "not_applicable", f"{task.id} is {task.state}; there is nothing to reopen."
            )
        _leave_verified_work_to_its_holder(session, task, "todo.reopen")
        return events.Reopened(task.id, task.claim.id if task.claim else None)

    task = _change(session, id, event)
    return Reply(
        OneTask(task),
        f"Reopened {task.id}.",
        [Step("todo.show", "See whether it is ready.", {"id": task.id})],
    )
