"""Ending a task without proof, and reopening one."""

from typing import Annotated, cast, get_args

from msgspec import Struct

from decapod_git import clock
from decapod_git.errors import BadInput, Step
from decapod_git.ledger.store import Ledger, Transaction
from decapod_git.secret_formats import mask
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.declare import MOST_TEXT, Reason, Reply, TaskId, about
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.todo import claims, events, lookup, pull_requests, render
from decapod_git.subsystems.todo import dependents as waiting
from decapod_git.subsystems.todo.dependents import Choice
from decapod_git.subsystems.todo.model import FINISHED, Task
from decapod_git.subsystems.todo.render import OneTask
from decapod_git.subsystems.todo.stream import TODO
from decapod_git.text import one_line, required, some

_MOST_LISTED = 20
_MOST_OFFERED = 2
_REASON_WIDTH = 500
_QUESTION = "Let them go on (ready), have them wait for you (hold), or close them too (close)? "

Dependents = Annotated[
    Choice,
    about(
        "What becomes of the tasks that wait for it: they go on, wait for a person, or are "
        "closed too. A terminal asks; otherwise the default is `ready`."
    ),
]


class Closing(Struct):
    """`dependents` waited for the task.

    Of those and its relatives, `unblocked` are now ready, `held` wait for a person, and `closed`
    were closed with it.
    """

    task: Task
    dependents: list[str] = []
    unblocked: list[str] = []
    held: list[str] = []
    closed: list[str] = []


def _leave_verified_work_to_its_holder(caller: Caller, task: Task, op: str) -> None:
    """Refuse another agent while the holder's lease lasts. A person may undo the work."""
    waits_to_land = task.state == "verified" and not task.landed and not task.escalation
    is_leased = task.claim is not None and task.claim.expires_at > clock.now()
    if waits_to_land and is_leased and not caller.identity.anonymous:
        claims.require_holder(caller, task, op)


def _closing_event(caller: Caller, task: Task, reason: str) -> events.Closed:
    _leave_verified_work_to_its_holder(caller, task, "todo.close")
    if task.claim is None:
        return events.Closed(task.id, reason, None)
    # Verified and escalated tasks wait for someone other than their holder.
    is_waiting = task.escalation or task.state == "verified"
    # A person who could close it before sending it back still can.
    is_for_a_reviewer = task.open_request and caller.identity.anonymous
    if task.lapsed(clock.now()) or is_waiting or is_for_a_reviewer:
        return events.Closed(task.id, reason, replaces=task.claim.renewal)
    claim_id = claims.require_holder(caller, task, "todo.close")
    return events.Closed(task.id, reason, claim_id)


def _ask(session: Session, task: Task, reason: str) -> Choice | None:
    """None if there is no person to ask, or nothing to ask about."""
    ask = session.progress.ask
    if ask is None or session.caller.named_agent or task.settled:
        return None
    affected = waiting.of(session.ledger, task)
    if not affected:
        return None
    _closing_event(session.caller, task, reason)  # a refusal comes before the question
    rows = [render.row(other) for other in affected[:_MOST_LISTED]]
    if len(affected) > _MOST_LISTED:
        rows.append(f"and {len(affected) - _MOST_LISTED} more")
    answer = ask("\n".join([f"These wait for {task.id}:", *rows, _QUESTION])).strip().lower()
    if answer not in get_args(Choice):
        ready = {"id": task.id, "reason": reason, "dependents": "ready"}
        steps = [*_choices(task.id, reason), Step("todo.close", "Let them go on.", ready)]
        raise BadInput("bad_params", "Nothing was closed: answer ready, hold or close.", steps)
    return cast(Choice, answer)


def _choices(task_id: str, reason: str) -> list[Step]:
    params = {"id": task_id, "reason": reason}
    return [
        Step("todo.close", "Have them wait for a person.", params | {"dependents": "hold"}),
        Step("todo.close", "Close its dependents too.", params | {"dependents": "close"}),
    ]


def _cause(task_id: str, reason: str) -> str:
    return f"{task_id} was closed: {one_line(mask(reason), _REASON_WIDTH)}"


def _ready_among(ledger: Ledger, tasks: list[Task]) -> list[str]:
    current = lookup.load(ledger, list(dict.fromkeys(task.id for task in tasks)))
    return [task.id for task in current if not lookup.why_not_ready(ledger, task)]


def close(
    session: Session, id: TaskId, *, reason: Reason, dependents: Dependents | None = None
) -> Reply[Closing]:
    """End a task without proof. It is never shown as verified.

    For a task that is closed already, --dependents still holds or closes what waited for it.
    """
    required(reason, "The reason")
    session.home.pull()
    ledger = session.ledger
    before = lookup.find(ledger, id)
    choice = dependents or _ask(session, before, reason)
    waiters = waiting.of(ledger, before)
    affected = waiters + waiting.relatives(ledger, before)
    were_ready = _ready_among(ledger, affected)

    def emit(transaction: Transaction) -> waiting.Plan:
        task = lookup.find(ledger, before.id)
        plan = waiting.plan(ledger, task, choice or "ready")
        if task.state != "closed" or choice in (None, "ready"):
            transaction.emit(_closing_event(session.caller, task, reason))
        cause = _cause(task.id, reason)
        for other in plan.close:
            transaction.emit(_closing_event(session.caller, other, cause))
        for other in plan.hold:
            transaction.emit(events.Escalated(other.id, f"Is it still wanted? {cause}"))
        return plan

    plan = ledger.write(TODO, session.actor, emit)
    session.home.push()
    result = Closing(
        task=lookup.find(ledger, before.id),
        dependents=[other.id for other in waiters],
        unblocked=[one for one in _ready_among(ledger, affected) if one not in were_ready],
        held=[other.id for other in plan.hold],
        closed=[other.id for other in plan.close],
    )
    for closed in lookup.load(ledger, [before.id, *result.closed]):
        session.notes.extend(pull_requests.left_open(closed))
    steps = _after_closing(session.caller, result, reason, choice)
    return Reply(result, _account(ledger, result), steps)


def _account(ledger: Ledger, result: Closing) -> str:
    told = {*result.unblocked, *result.held, *result.closed}
    _, children = lookup.awaited(ledger, result.task)
    groups = {
        "Now ready, though it was not done": result.unblocked,
        "No longer waiting for it": [one for one in result.dependents if one not in told],
        "Waiting for a person": result.held,
        "Closed with it": result.closed,
        "Its children stay open": [child.id for child in children],
    }
    lines = [f"Closed {result.task.id}, without proof."]
    for heading, ids in groups.items():
        if ids:
            lines.append(f"{heading}: {some(ids, _MOST_LISTED)}")
    return "\n".join(lines)


def _after_closing(
    caller: Caller, result: Closing, reason: str, choice: Choice | None
) -> list[Step]:
    steps = [claims.other_work(caller.clone.ledger)]
    for held in result.held[:_MOST_OFFERED]:
        steps.append(Step("todo.show", "See whether it is still wanted.", {"id": held}))
    if choice or not (result.dependents or result.unblocked):
        return steps
    choices = _choices(result.task.id, reason)
    if not result.dependents:
        choices = choices[:1]
    if caller.identity.anonymous:
        return choices + steps
    return steps + choices


def reopen(
    session: Session,
    id: TaskId,
    *,
    reason: Annotated[str, about("What is still wanted. The next holder is told.", most=MOST_TEXT)]
    | None = None,
) -> Reply[OneTask]:
    """Return a closed, verified or escalated task to draft."""
    if reason is not None:
        required(reason, "The reason")
    session.home.pull()
    ledger = session.ledger
    task_id = lookup.find(ledger, id).id

    def emit(transaction: Transaction) -> None:
        task = lookup.find(ledger, task_id)
        if task.state not in FINISHED and not task.escalation:
            message = f"{task.id} is {task.state}; there is nothing to reopen."
            raise BadInput("not_applicable", message)
        _leave_verified_work_to_its_holder(session.caller, task, "todo.reopen")
        claim_id = task.claim.id if task.claim else None
        transaction.emit(events.Reopened(task.id, claim_id, reason=reason, keeps_work=task.landed))
        if reason:  # for release 0.1, and for the history once it is reopened again
            transaction.emit(events.Commented(task.id, f"Why it is reopened: {reason}"))

    ledger.write(TODO, session.actor, emit)
    session.home.push()
    task = lookup.find(ledger, task_id)
    session.notes.extend(pull_requests.left_open(task))
    steps = [Step("todo.show", "See whether it is ready.", {"id": task.id})]
    held = [other for other in waiting.of(ledger, task) if other.escalation and not other.holder]
    for other in held[:_MOST_OFFERED]:
        why = f"Let it wait for {task.id} again, and not for a person."
        steps.append(Step("todo.reopen", why, {"id": other.id}))
    return Reply(OneTask(task), f"Reopened {task.id}.", steps)
