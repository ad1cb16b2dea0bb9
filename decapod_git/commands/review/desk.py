"""What waits for a person, most urgent first."""

from typing import Literal, NamedTuple

from msgspec import Struct

from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.todo import lookup
from decapod_git.subsystems.todo.model import PRIORITIES, Task
from decapod_git.text import count, one_line, some

Need = Literal["approval", "answer", "review"]

SAID_DONE = "state = 'claimed'"
_VERIFIED = "state = 'verified' AND landed = 0 AND NOT escalated"
# Each of these is put to the judge, which takes several git processes.
MOST_JUDGED = 50
_MOST_FILES = 5
_DETAIL_WIDTH = 300


class Wait(Struct):
    """`detail` is the files to approve, the agent's question, or the grade of the evidence."""

    id: str
    needs: Need
    since: str
    detail: str


class Item(NamedTuple):
    task: Task
    wait: Wait


class Desk(NamedTuple):
    """`total` also counts what `items` leaves out."""

    items: list[Item]
    total: int


def _approvals(caller: Caller) -> list[Item]:
    said_done = lookup.where(caller.clone.ledger, SAID_DONE, limit=MOST_JUDGED)
    if not said_done:
        return []
    from decapod_git.commands.proving.waiting import files_to_approve

    items = []
    for task in said_done:
        if names := files_to_approve(caller, task):
            wait = Wait(task.id, "approval", task.updated_at, some(names, _MOST_FILES))
            items.append(Item(task, wait))
    return items


def _question(task: Task) -> Item:
    asked = [comment.at for comment in task.comments if comment.kind == "escalation"]
    since = max(asked, default=task.updated_at)
    detail = one_line(task.escalation or "", _DETAIL_WIDTH)
    return Item(task, Wait(task.id, "answer", since, detail))


def _grade(task: Task) -> str:
    evidence = task.evidence_of_work
    if evidence is None:
        return "not graded"
    if evidence.tests:
        return f"demonstrated by {count(len(evidence.tests), 'test')}"
    return evidence.grade.replace("_", " ")


def _finished(task: Task) -> Item:
    since = task.verified_at or task.updated_at
    return Item(task, Wait(task.id, "review", since, _grade(task)))


def _urgency(item: Item) -> tuple[bool, int, str]:
    """Work that has stopped comes before work that is finished. Then priority, then age."""
    is_finished = item.wait.needs == "review"
    return is_finished, PRIORITIES.index(item.task.priority), item.wait.since


def waiting(caller: Caller, most: int = 0) -> Desk:
    """Nothing is fetched. Call `landed.notice` first. With `most` 0, all of it."""
    ledger = caller.clone.ledger
    approvals = _approvals(caller)
    to_approve = {item.task.id for item in approvals}
    escalated = lookup.where(ledger, "escalated", limit=most)
    questions = [_question(task) for task in escalated if task.id not in to_approve]
    finished = [_finished(task) for task in lookup.where(ledger, _VERIFIED, limit=most)]

    total = lookup.total(ledger, "escalated") + lookup.total(ledger, _VERIFIED)
    total += sum(1 for item in approvals if not item.task.escalation)
    items = sorted([*approvals, *questions, *finished], key=_urgency)
    return Desk(items[: most or None], total)
