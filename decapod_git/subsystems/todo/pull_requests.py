"""Recording what becomes of a task's pull request.

What a forge says is written with the forge's own time and name for the person, so that every clone
which learns it writes the same events.
"""

from collections.abc import Callable
from typing import NamedTuple

from msgspec.structs import replace

from decapod_git.ledger.events import Event
from decapod_git.ledger.store import Ledger, Transaction
from decapod_git.subsystems.todo import events, lookup
from decapod_git.subsystems.todo.model import PullRequest, Task, Work
from decapod_git.subsystems.todo.stream import TODO
from decapod_git.text import one_line

_Emit = Callable[[Event], str]
_CLOSED = "Its pull request was closed without being merged"


class Source(NamedTuple):
    """Who did it on the forge, and when."""

    actor: str
    at: str


def in_state(ledger: Ledger, state: str) -> list[Task]:
    """The tasks with an `open` pull request, or one that was `merged` and has not landed."""
    return lookup.where(ledger, "id IN (SELECT task FROM pull_requests WHERE state = ?)", state)


def is_turned_down(task: Task) -> bool:
    """Whether its pull request was closed, and no person has answered that yet."""
    return (task.escalation or "").startswith(_CLOSED)


def left_open(task: Task) -> list[str]:
    """A note for whoever ends the work that the pull request has."""
    request = task.pull_request
    if request is None or request.state != "open" or task.landed:
        return []
    return [
        f"The pull request of {task.id} is still open, and can be merged. "
        f"If it is not wanted, close it there: {one_line(request.url)}"
    ]


def has_said(task: Task, source: Source) -> bool:
    return any((comment.author, comment.at) == source for comment in task.comments)


def _write(
    ledger: Ledger, task_id: str, source: Source, text: str, decide: Callable[[Task, _Emit], None]
) -> None:
    def write(transaction: Transaction) -> None:
        task = lookup.find(ledger, task_id)
        # An offline clone's older word can undo what was learned, and no id may be logged twice.
        is_new = not any((*source, text) == (c.author, c.at, c.text) for c in task.comments)

        def emit(event: Event) -> str:
            as_told = replace(event, actor=source.actor, at=source.at)
            return transaction.emit(as_told, repeatable=is_new)

        decide(task, emit)

    ledger.write(TODO, source.actor, write)


def record_open(ledger: Ledger, actor: str, task_id: str, request: PullRequest) -> None:
    def write(transaction: Transaction) -> None:
        task = lookup.find(ledger, task_id)
        if task.pull_request == request:
            return
        text = f"Pull request {request.url} is open"
        if request.commit:
            text += f", at {request.commit[:12]}"
        transaction.emit(events.Commented(task.id, f"{text}.", pull_request=request))
        if is_turned_down(task) and task.state == "verified" and task.claim and task.done_event:
            # Saying again what is so already is the one way to end a wait and keep the proof.
            claim = task.claim.id
            transaction.emit(
                events.Verified(
                    task.id, claim, task.done_event, task.gates, task.proofs, task.intent
                )
            )

    ledger.write(TODO, actor, write)


def record_comment(ledger: Ledger, task_id: str, source: Source, text: str) -> None:
    def decide(task: Task, emit: _Emit) -> None:
        if not has_said(task, source):
            emit(events.Commented(task.id, text))

    _write(ledger, task_id, source, text, decide)


def _was_reopened_since(ledger: Ledger, task: Task, url: str) -> bool:
    """Whether the task has had a new start since it last published to that pull request."""
    was_open = False
    is_reopened = False
    for event in _history(ledger, task).values():
        if isinstance(event, events.Reopened):
            is_reopened = was_open
        request = event.pull_request if isinstance(event, events.Commented) else None
        if request and (request.url, request.state) == (url, "open"):
            was_open = True
            is_reopened = False
    return is_reopened


def record_closed(ledger: Ledger, task_id: str, request: PullRequest, source: Source) -> None:
    text = f"Pull request {request.url} was closed."

    def decide(task: Task, emit: _Emit) -> None:
        if is_recorded(task, request.url, request.state):
            return
        if _was_reopened_since(ledger, task, request.url):  # it is tidied away, and no verdict
            emit(events.Commented(task.id, text, pull_request=request))
            return
        claim = task.claim.id if task.claim else None
        emit(events.Commented(task.id, text, pull_request=replace(request, closed_under=claim)))
        if not task.settled:
            emit(events.Escalated(task.id, f"{_CLOSED}: {request.url}"))

    _write(ledger, task_id, source, text, decide)


def record_merged(
    ledger: Ledger, task_id: str, request: PullRequest, source: Source, *, landed_in: str | None
) -> None:
    """With `landed_in`, that commit of the trunk has the work that `request.commit` names."""
    text = f"Pull request {request.url} was merged into {request.base}."

    def decide(task: Task, emit: _Emit) -> None:
        if is_recorded(task, request.url, request.state):
            return
        emit(events.Commented(task.id, text, pull_request=request))
        if landed_in and not task.settled:
            _land(ledger, task, request, landed_in, emit)

    _write(ledger, task_id, source, text, decide)


def is_recorded(task: Task, url: str, state: str) -> bool:
    known = task.pull_request
    return known is not None and (known.url, known.state) == (url, state)


def _land(ledger: Ledger, task: Task, request: PullRequest, commit: str, emit: _Emit) -> None:
    was_reverted = task.reverted is not None
    if task.state == "verified" and task.work:
        if task.work.commit == request.commit:
            emit(events.Landed(task.id, task.work.commit, commit, was_reverted))
        return
    earlier = _last_verification(ledger, task)
    if earlier is None or task.claim is None or earlier[0].commit != request.commit:
        # Only a verified task can land, and a forge's word does not verify.
        reason = f"Merged in {commit[:12]} while it was not verified: {request.url}"
        emit(events.Closed(task.id, reason, task.claim.id if task.claim else None))
        return
    # It was sent back and merged all the same. That ends as if no sync had come between the two.
    work, verified = earlier
    done = emit(events.Done(task.id, task.claim.id, work))
    emit(replace(verified, claim=task.claim.id, done=done, nonce=""))
    emit(events.Landed(task.id, work.commit, commit, was_reverted))


def _history(ledger: Ledger, task: Task) -> dict[str, Event]:
    """The task's own events that took effect, by id, oldest first."""
    found: dict[str, Event] = {}
    for entry in ledger.log(TODO, task.id):
        if not entry.rejected and entry.body.get("task") == task.id:
            found[entry.id] = TODO.event(entry)
    return found


def _last_verification(ledger: Ledger, task: Task) -> tuple[Work, events.Verified] | None:
    """The work that last passed, if the task's gates are still those that it passed."""
    works = {}
    found = None
    for event_id, event in _history(ledger, task).items():
        if isinstance(event, events.Done):
            works[event_id] = event.work
        elif isinstance(event, events.Verified) and event.gates == task.gates:
            found = (works[event.done], event)
    return found


def last_verified_work(ledger: Ledger, task: Task) -> Work | None:
    if task.state == "verified":
        return task.work
    earlier = _last_verification(ledger, task)
    return earlier[0] if earlier else None
