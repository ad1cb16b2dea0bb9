"""Telling a task's holder why it was sent back or reopened, in words marked as another's."""

from contextlib import suppress

from decapod_git.errors import DecapodError, Refusal
from decapod_git.reports import Notes
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.todo import lookup
from decapod_git.subsystems.todo.model import FINISHED, ChangeRequest, Task
from decapod_git.subsystems.todo.stream import TODO
from decapod_git.text import count, one_line

_NAME_WIDTH = 60
_REASON_WIDTH = 500
_PLACE_WIDTH = 200
_MOST_TOLD = 3
_MOST_REQUESTS = 10
_MOST_LINE_COMMENTS = 20


def _quoted(task: Task, author: str, text: str) -> str:
    words = one_line(text, _REASON_WIDTH)
    escaped = words.replace('"', '\\"')  # or the words could seem to end, and ours to go on
    quote = f'{one_line(author, _NAME_WIDTH)}, who wrote: "{escaped}"'
    if words != one_line(text, _REASON_WIDTH + 1):
        quote += f" (`git decapod todo show {task.id}` has the rest)"
    return quote


def on_request(task: Task, request: ChangeRequest) -> str:
    sentence = f"{task.id} was sent back by {_quoted(task, request.by, request.reason)}"
    lines = [sentence]
    for comment in request.comments[:_MOST_LINE_COMMENTS]:
        place = one_line(comment.place, _PLACE_WIDTH)
        lines.append(f"  On {place}, {_quoted(task, comment.author, comment.text)}")
    if others := request.comments[_MOST_LINE_COMMENTS:]:
        lines.append(
            f"  `git decapod todo show {task.id}` has {count(len(others), 'more comment')}."
        )
    return "\n".join(lines)


def _of_the_same_work(task: Task, request: ChangeRequest) -> list[ChangeRequest]:
    """Without those that an approval has lifted since."""
    said = {(request.by, request.at)}
    for comment in reversed(task.comments):
        if comment.kind == "approval":
            break
        said.add((comment.author, comment.at))
    return [one for one in task.sent_back if one.tree == request.tree and (one.by, one.at) in said]


def on_work(task: Task, request: ChangeRequest) -> str:
    """That request, and any others of the same work: on a forge, several people may say no."""
    alike = _of_the_same_work(task, request)
    # The first has the verdict, where later ones may only add to it.
    lines = [on_request(task, one) for one in alike[:_MOST_REQUESTS]]
    if others := alike[_MOST_REQUESTS:]:
        lines.append(f"`git decapod todo show {task.id}` has {count(len(others), 'more request')}.")
    return "\n".join(lines)


def sentences(task: Task) -> list[str]:
    """What whoever works on the task has yet to answer."""
    found = []
    if request := task.open_request:
        found.append(on_work(task, request))
    if task.reopened and task.state not in FINISHED:
        quote = _quoted(task, task.reopened.by, task.reopened.reason)
        found.append(f"{task.id} was reopened by {quote}")
    return found


def newest_comment(task: Task) -> list[str]:
    """What someone else last said to the holder, unless that has been answered with work."""
    if task.claim is None or not task.comments:
        return []
    comment = task.comments[-1]
    if comment.kind != "comment" or comment.author == task.holder:
        return []
    told_already = [task.claim.since, task.verified_at or ""]
    if task.changes_requested:
        told_already.append(task.changes_requested.at)
    if comment.at <= max(told_already):
        return []
    return [f"{task.id} has a comment by {_quoted(task, comment.author, comment.text)}"]


def remind(caller: Caller, notes: Notes, refusal: Refusal) -> None:
    """Whatever a holder is refused, they hear of their work that was sent back. It never fails."""
    if not caller.clone.is_open:
        return
    with suppress(DecapodError, OSError):
        ledger = caller.clone.ledger
        if not ledger.has(TODO.name):
            return
        held = lookup.where(ledger, "id IN sent_back AND +holder = ?", caller.name)
        waiting = [on_work(task, task.open_request) for task in held if task.open_request]
        untold = [sentence for sentence in waiting if sentence not in refusal.message]
        notes.extend(untold[:_MOST_TOLD])
