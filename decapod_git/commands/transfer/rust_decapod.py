"""Reading the todo.events.jsonl of DecapodLabs' Rust decapod, by playing its events."""

from msgspec import Struct

from decapod_git.commands.transfer.incoming import Batch, Incoming, Line, facts_of, shaped
from decapod_git.subsystems.todo.model import PRIORITIES, Comment

_KEPT_AS_FACTS = ("task_type", "category", "owner", "due", "assigned_to", "blocks")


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
    return [
        item.strip()
        for item in (value.split(",") if isinstance(value, str) else value)
        if item.strip()
    ]


def _set(batch: Batch, task: Incoming, payload: Line) -> None:
    given = shaped(payload, _Fields)
    task.title = given.title or task.title
    task.description = task.description if given.description is None else given.description
    task.tags = task.tags if given.tags is None else _items(given.tags)
    task.depends_on = task.depends_on if given.depends_on is None else _items(given.depends_on)
    task.parent = given.parent_task_id or task.parent
    task.aliases = [given.ref] if given.ref else task.aliases
    if given.priority:
        batch.dropped["unknown priority"] += given.priority.lower() not in PRIORITIES
        task.priority = next(
            (one for one in PRIORITIES if one == given.priority.lower()), task.priority
        )
    task.facts |= facts_of({key: payload.get(key) for key in _KEPT_AS_FACTS})


def take(batch: Batch, line: Line) -> None:
    event = shaped(line, _Event)
    kind, task = event.event_type, batch.tasks.get(event.task_id)
    if event.status != "success":
        batch.skipped["an event that did not succeed"] += 1
    elif kind == "task.add":
        at = batch.time(event.ts)
        task = Incoming(
            id=event.task_id, title="", created_by=event.actor, created_at=at, updated_at=at
        )
        _set(batch, task, event.payload)
        batch.add(task)
    elif kind not in (
        "task.edit",
        "task.claim",
        "task.comment",
        "task.done",
        "task.archive",
        "task.delete",
    ):
        batch.skipped[f"event of type {kind[:40]}"] += 1
    elif task is None:
        batch.skipped["an event of an unknown task"] += 1
    elif kind == "task.delete":
        del batch.tasks[task.id]
        batch.skipped["deleted"] += 1
    else:
        task.updated_at = batch.time(event.ts) or task.updated_at
        if kind == "task.comment":
            task.comments.append(
                Comment(event.actor, task.updated_at, shaped(event.payload, _Fields).comment)
            )
        elif kind in ("task.edit", "task.claim"):
            _set(batch, task, event.payload)
        elif not task.close_reason:
            task.closed_at, task.close_reason = (
                task.updated_at,
                f"{'Done' if kind == 'task.done' else 'Archived'} in decapod",
            )


def finish(batch: Batch) -> None:
    """`blocks` names the other end of a dependency, which may have been added later."""
    for task in batch.tasks.values():
        for blocked in _items(task.facts.pop("blocks", "")):
            if blocked in batch.tasks:
                batch.tasks[blocked].depends_on.append(task.id)
            else:
                batch.dropped["dangling edge"] += 1
