"""Telling a task's holder why it was sent back or reopened, in words marked as another's."""

from decapod_git.ledger.store import Ledger
from decapod_git.subsystems.todo import lookup
from decapod_git.subsystems.todo.model import FINISHED, ChangeRequest, Task
from decapod_git.text import count, one_line

_NAME_WIDTH = 60
_REASON_WIDTH = 500
_MOST_TOLD = 3


def _quoted(task: Task, author: str, text: str) -> str:
    words = one_line(text, _REASON_WIDTH)
    quote = f'{one_line(author, _NAME_WIDTH)}, who wrote: "{words}"'
    if words != one_line(text, _REASON_WIDTH + 1):
        quote += f" (`git decapod todo show {task.id}` has the rest)"
    return quote


def on_request(task: Task, request: ChangeRequest) -> str:
    sentence = f"{task.id} was sent back by {_quoted(task, request.by, request.reason)}"
    if request.comments:
        comments = count(len(request.comments), "comment")
        sentence += f" `git decapod todo show {task.id}` has {comments} on its lines."
    return sentence


def sentences(task: Task) -> list[str]:
    """What whoever works on the task has yet to answer."""
    found = []
    if request := task.open_request:
        found.append(on_request(task, request))
    if task.reopened and task.state not in FINISHED:
        quote = _quoted(task, task.reopened.by, task.reopened.reason)
        found.append(f"{task.id} was reopened by {quote}")
    return found


def for_holder(ledger: Ledger, name: str) -> list[str]:
    """A sentence for each of that agent's tasks that is sent back."""
    found = []
    for task in lookup.where(ledger, "id IN sent_back AND +holder = ?", name):
        if request := task.open_request:
            found.append(on_request(task, request))
    return found[:_MOST_TOLD]
