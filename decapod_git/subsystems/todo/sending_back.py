"""Recording that a reviewer wants a task's work changed."""

from collections.abc import Sequence

from decapod_git import clock
from decapod_git.errors import BadInput, Step
from decapod_git.ledger.events import Event
from decapod_git.ledger.screening import masked
from decapod_git.ledger.store import Ledger, Transaction
from decapod_git.secret_formats import mask
from decapod_git.subsystems.todo import events, lookup
from decapod_git.subsystems.todo.model import Attempt, ChangeRequest, LineComment, Task
from decapod_git.subsystems.todo.stream import TODO


def record(
    ledger: Ledger,
    task_id: str,
    by: str,
    reason: str,
    *,
    comments: Sequence[LineComment] = (),
    reviewed_at: str | None = None,
) -> None:
    """Send the task's work back to its holder, or raise BadInput if it has none under review.

    `reviewed_at` is the time of a review that was made elsewhere, as on a forge. Every clone that
    learns of it then writes the same events, and learning of it again writes none.
    """
    at = reviewed_at or clock.now()
    if reviewed_at:  # its author is not here to take a secret out
        reason = mask(reason)
        comments = [masked(comment) for comment in comments]

    def write(transaction: Transaction) -> None:
        def emit(event: Event) -> str:
            return transaction.emit(event, repeatable=reviewed_at is not None)

        task = lookup.find(ledger, task_id)
        if any((old.by, old.at, old.reason) == (by, at, reason) for old in task.sent_back):
            return
        # A second reviewer on a forge may speak before the holder has answered the first.
        if task.done_event is None and not (reviewed_at and task.open_request):
            raise _nothing_to_send_back(task)
        if task.landed:
            raise _has_landed(task)
        work = task.work
        assert work
        request = ChangeRequest(
            by, at, reason, work.tree, work.commit, work.base, work.patch_id, list(comments)
        )
        text = as_a_comment("Changes requested", reason, comments)
        emit(events.Commented(task.id, text, request=request, actor=by, at=at))
        claim = task.claim
        if task.done_event is None or claim is None:
            return
        # Not `Reopened`, which would undo a landing that reached the home remote first.
        renewal = emit(events.Done(task.id, claim.id, work, withdrawn=True, actor=by, at=at))
        emit(_return_to_holder(task, renewal, request))

    ledger.write(TODO, by, write)


def _return_to_holder(task: Task, renewal: str, request: ChangeRequest) -> events.Claimed:
    """A new claim, so that a `done` which another clone has not yet sent loses."""
    assert task.holder and task.claim
    return events.Claimed(
        task.id,
        task.holder,
        task.claim.lease_seconds,
        task.claim.anonymous,
        Attempt(task.branch) if task.branch else None,
        replaces=renewal,
        returned=True,
        actor=request.by,
        at=request.at,
    )


def as_a_comment(heading: str, reason: str, comments: Sequence[LineComment]) -> str:
    """What stays in the task's history, and all that release 0.1 sees."""
    lines = [f"{heading}: {reason}"]
    for comment in comments:
        lines.append(f"{comment.place} ({comment.author}): {comment.text}")
    return "\n".join(lines)


def _has_landed(task: Task) -> BadInput:
    steps = [
        Step("todo.add", "Add a task that mends or reverts it.", required=["title"]),
        Step("todo.reopen", "Have it worked on again.", {"id": task.id}, ["reason"]),
    ]
    return BadInput("not_applicable", f"{task.id} has landed, so it cannot be sent back.", steps)


def _nothing_to_send_back(task: Task) -> BadInput:
    step = Step("todo.comment", "Tell whoever works on it.", {"id": task.id}, ["text"])
    if task.state == "closed":
        why = "is closed"
        step = Step("todo.reopen", "Have it worked on again.", {"id": task.id}, ["reason"])
    elif task.open_request:
        why = "was sent back already, and has not been called done since"
    else:
        why = "has not been called done"
    return BadInput("not_applicable", f"{task.id} {why}, so there is no work to send back.", [step])
