"""Reading the todo.events.jsonl of DecapodLabs' Rust decapod, by playing its events."""

from msgspec import Struct

from decapod_git.commands.transfer.incoming import (
    MOST_TYPE_NAME,
    Batch,
    Incoming,
    Line,
    facts_of,
    kind_called,
    shaped,
)
from decapod_git.subsystems.todo.model import PRIORITIES, Comment

_KEPT_AS_FACTS = ("task_type", "category", "owner", "due", "assigned_to", "blocks")
_CLOSE_REASONS = {"task.done": "Done in decapod", "task.archive": "Archived in decapod"}
_CHANGES = ("task.edit", "task.claim", "task.comment", "task.delete", *_CLOSE_REASONS)


class _Event(Struct):
    event_type: str
    ts: str = ""
    status: str = "success"
    task_id: str = ""
    actor: str = ""
    payload: Line = {}


class _Fields(Struct):
    title: str | None = None
    description: str | None = None
    priority: str | None = None
    tags: str | list[str] | None = None
    depends_on: str | list[str] | None = None
    parent_task_id: str | None = None
    ref: str | None = None
    comment: str = ""


def _items(value: str | list[str]) -> list[str]:
    """Read a list, which may be written as one text with commas."""
    if isinstance(value, str):
        value = value.split(",")
    return [item.strip() for item in value if item.strip()]


def _set_priority(batch: Batch, task: Incoming, given: str) -> None:
    for priority in PRIORITIES:
        if priority == given.lower():
            task.priority = priority
            return
    batch.dropped["unknown priority"] += 1


def _set_fields(batch: Batch, task: Incoming, payload: Line) -> None:
    given = shaped(payload, _Fields)
    if given.title:
        task.title = given.title
    if given.description is not None:
        task.description = given.description
    if given.tags is not None:
        task.tags = _items(given.tags)
    if given.depends_on is not None:
        task.depends_on = _items(given.depends_on)
    if given.parent_task_id:
        task.parent = given.parent_task_id
    if given.ref:
        task.aliases = [given.ref]
    if given.priority:
        _set_priority(batch, task, given.priority)
    task.facts |= facts_of({key: payload.get(key) for key in _KEPT_AS_FACTS})
    task.kind = kind_called(task.facts.get("task_type", ""))


def take(batch: Batch, line: Line) -> None:
    """Play one event on the batch, or count why it is skipped."""
    event = shaped(line, _Event)
    kind = event.event_type
    if event.status != "success":
        batch.skipped["an event that did not succeed"] += 1
    elif kind == "task.add":
        _add(batch, event)
    elif kind not in _CHANGES:
        batch.skipped[f"event of type {kind[:MOST_TYPE_NAME]}"] += 1
    elif event.task_id not in batch.tasks:
        batch.skipped["an event of an unknown task"] += 1
    elif kind == "task.delete":
        del batch.tasks[event.task_id]
        batch.skipped["deleted"] += 1
    else:
        _update(batch, batch.tasks[event.task_id], event)


def _add(batch: Batch, event: _Event) -> None:
    at = batch.time(event.ts)
    task = Incoming(
        id=event.task_id, title="", created_by=event.actor, created_at=at, updated_at=at
    )
    _set_fields(batch, task, event.payload)
    batch.add(task)


def _update(batch: Batch, task: Incoming, event: _Event) -> None:
    task.updated_at = batch.time(event.ts) or task.updated_at
    if event.event_type == "task.comment":
        text = shaped(event.payload, _Fields).comment
        task.comments.append(Comment(event.actor, task.updated_at, text))
    elif event.event_type in ("task.edit", "task.claim"):
        _set_fields(batch, task, event.payload)
    elif not task.close_reason:
        task.closed_at = task.updated_at
        task.close_reason = _CLOSE_REASONS[event.event_type]


def finish(batch: Batch) -> None:
    """Turn `blocks` into dependencies. It comes last, since it may name a task added later."""
    for task in batch.tasks.values():
        for blocked in _items(task.facts.pop("blocks", "")):
            if blocked in batch.tasks:
                batch.tasks[blocked].depends_on.append(task.id)
            else:
                batch.dropped["dangling edge"] += 1
