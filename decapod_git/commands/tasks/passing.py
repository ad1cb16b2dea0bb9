"""`todo release` and `todo handoff`: a task passes to another holder."""

import shlex
from typing import Annotated

from decapod_git.commands.tasks import follow_up
from decapod_git.errors import BadInput, Refusal, Step
from decapod_git.ledger.events import Event
from decapod_git.ledger.store import Transaction
from decapod_git.subsystems.caller.identity import MOST_NAME_LENGTH, Caller
from decapod_git.subsystems.declare import MOST_TEXT, Reason, Reply, TaskId, about
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.todo import claims, events, holding, lessons, lookup
from decapod_git.subsystems.todo.model import Handover, Task
from decapod_git.subsystems.todo.render import OneTask
from decapod_git.subsystems.todo.stream import TODO
from decapod_git.subsystems.workspace import earlier_work
from decapod_git.text import one_line, required, some


def release(
    session: Session,
    id: TaskId,
    *,
    force: Annotated[
        bool,
        about("Take it from whoever holds it. The next holder starts from the commits so far."),
    ] = False,
    reason: Reason | None = None,
) -> Reply[OneTask]:
    """Give up a task that you hold, or take one from a stuck agent.

    It returns to draft, and its branch is kept.
    """
    if force and reason is None:
        raise BadInput("bad_params", "--force needs --reason, which the holder is told.")
    if reason is not None:
        required(reason, "The reason")
    if force and reason:
        claims.catch_up(session.caller, session.home)
        found = lookup.find(session.ledger, id)
        is_own = found.holder is not None and found.holder == session.caller.named_agent
        if not is_own:
            return _take(session, found.id, reason)

    def event(task: Task) -> Event:
        claim_id = claims.require_holder(session.caller, task, "todo.release")
        return events.Released(task.id, claim_id, reason)

    task = holding.change(session.caller, session.home, id, event)
    steps = [Step("todo.ready", "See what can be started.")]
    return Reply(OneTask(task), f"Released {task.id}.", steps)


def _taker(caller: Caller) -> str:
    """A person who stands in the stuck agent's workspace is not that agent."""
    return caller.named_agent or caller.email


def _not_held(task: Task) -> BadInput:
    standing = "landed" if task.landed else task.state
    step = Step("todo.show", "See it.", {"id": task.id})
    return BadInput("not_applicable", f"{task.id} is {standing}, and nobody holds it.", [step])


def _comment(session: Session, task: Task, event_id: str, reason: str) -> str:
    """Release 0.1 sees no reason in a release, and sends no commits, but shows a comment."""
    text = f"Taken from {task.holder}: {reason}"
    remote = session.repo.home
    if remote and task.branch and not earlier_work.has_worked_in(session.clone, task.holder or ""):
        carrier = earlier_work.carrier_name(session.clone, task.id, event_id)
        command = shlex.join(["git", "push", remote, f"{task.branch}:{carrier}"])
        text += f"\nIf their clone has release 0.1, `{command}` there passes the commits on."
    return text


def _take(session: Session, task_id: str, reason: str) -> Reply[OneTask]:
    ledger = session.ledger
    taker = _taker(session.caller)

    def emit(transaction: Transaction) -> str:
        task = lookup.find(ledger, task_id)
        if task.claim is None or task.holder is None or task.landed:
            raise _not_held(task)
        event_id = transaction.emit(events.Released(task.id, task.claim.id, reason, task.holder))
        transaction.emit(events.Commented(task.id, _comment(session, task, event_id, reason)))
        return event_id

    event_id = ledger.write(TODO, taker, emit)
    task, handover = _handover(session, task_id, event_id)
    said = f"{task.id} was taken from {handover.holder}: {reason}"
    lessons.takeover(session.caller, taker, task, said, event_id)
    is_known_at_home = session.home.push()
    task, handover = _send_commits(session, task_id, event_id)
    holder = one_line(handover.holder)
    lines = [f"Took {task.id} from {holder}.", _where_the_commits_are(session, task, handover)]
    if session.repo.home and not is_known_at_home:
        lines.append("Other clones do not know yet: `git decapod sync` tells them.")
    if task.escalation:
        lines.append("It is still escalated, so it is started only by its id.")
    steps = [
        Step("start", "Go on from the commits so far.", {"id": task.id}),
        Step("start", "Begin again without them.", {"id": task.id, "fresh": True}),
        Step("todo.ready", "Or leave it to the next agent."),
    ]
    return Reply(OneTask(task), "\n".join(lines), steps)


def _handover(session: Session, task_id: str, event_id: str) -> tuple[Task, Handover]:
    """Refuse if home had other news, and so rejected the event."""
    task = lookup.find(session.ledger, task_id)
    for handover in task.handovers:
        if handover.id == event_id:
            return task, handover
    message = f"{task.id} changed hands meanwhile: {one_line(task.holder or 'nobody')} holds it."
    step = Step("todo.log", "See what happened.", {"id": task.id})
    raise Refusal("claim_conflict", message, "Look at it again.", [step])


def _send_commits(session: Session, task_id: str, event_id: str) -> tuple[Task, Handover]:
    task, handover = _handover(session, task_id, event_id)
    linked = earlier_work.workspace_of(session.clone, task, handover.holder)
    if linked and (names := linked.uncommitted()):
        session.notes.add(f"Not committed, and so only in {linked.path}: {some(names)}.")
    follow_up.send_new(session)
    session.home.push()
    return _handover(session, task_id, event_id)


def _where_the_commits_are(session: Session, task: Task, handover: Handover) -> str:
    holder = one_line(handover.holder)
    if handover.commit:
        return (
            f"`start` in any clone goes on from the commits so far, up to {handover.commit[:12]}."
        )
    commit = earlier_work.left_here(session.clone, task, handover)
    if handover.is_sent or handover.branch is None or (commit and session.trunk.contains(commit)):
        return f"{holder} left no commits."
    if commit:
        return (
            f"The commits so far are only in this clone, where `start` goes on from {commit[:12]}."
        )
    return (
        f"Any commits that {holder} has not pushed are only in their clone. "
        "That clone tries to send them on its next `sync`, `start` or `done`. "
        "If they do not arrive, `todo show` gives the push that brings them."
    )


def handoff(
    session: Session,
    id: TaskId,
    *,
    to: Annotated[str, about("The agent who takes over.", most=MOST_NAME_LENGTH)],
    summary: Annotated[str, about("What is done, and what is left.", most=MOST_TEXT)],
) -> Reply[OneTask]:
    """Pass a task that you hold, with its commits, to another agent in this clone or another."""
    to = required(to, "--to").strip()
    required(summary, "The summary")
    event_ids = []

    def event(task: Task) -> Event:
        claim_id = claims.require_holder(session.caller, task, "todo.handoff")
        return events.HandedOff(task.id, claim_id, to, summary, with_commits=True)

    def record_summary(task: Task, event_id: str) -> None:
        event_ids.append(event_id)
        lessons.handoff(session.caller, task, summary, event_id)

    task = holding.change(session.caller, session.home, id, event, record_summary)
    task, handover = _send_commits(session, task.id, event_ids[0])
    lines = [
        f"Handed {task.id} to {one_line(to)}, who continues with `git decapod start {task.id}`.",
        _where_the_commits_are(session, task, handover),
    ]
    steps = [claims.other_work(session.ledger)]
    if session.repo.home and handover.branch and not handover.is_sent:
        steps.insert(0, Step("sync", "Once the cause is mended: send the commits."))
    return Reply(OneTask(task), "\n".join(lines), steps)
