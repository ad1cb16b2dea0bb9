"""Our own export: a task a line."""

from collections.abc import Iterable

import msgspec

from decapod_git.commands.transfer.incoming import Batch, Incoming, Line, shaped
from decapod_git.ledger.stream import FORMAT
from decapod_git.subsystems.todo.model import FINISHED, Task
from decapod_git.text import json_line

TYPE = "git-decapod-task"
_COPIED = (
    "title",
    "description",
    "priority",
    "tags",
    "depends_on",
    "parent",
    "ref",
    "aliases",
    "gates",
    "specs",
    "created_by",
    "escalation",
)


def lines(tasks: Iterable[Task]) -> str:
    rows = (
        msgspec.json.encode({"_type": TYPE, "format": FORMAT, **msgspec.structs.asdict(task)})
        for task in tasks
    )
    return json_line(b"\n".join(rows)).decode()


def take(batch: Batch, line: Line) -> None:
    old = shaped(line, Task)
    task = Incoming(id=old.id, **{name: getattr(old, name) for name in _COPIED}, facts=old.imported)
    task.created_at, task.updated_at = batch.time(old.created_at), batch.time(old.updated_at)
    task.comments = [
        msgspec.structs.replace(comment, at=batch.time(comment.at)) for comment in old.comments
    ]
    if old.state in FINISHED:
        task.closed_at, task.escalation = (
            batch.time(old.closed_at or old.landed_at or old.verified_at),
            None,
        )
        task.close_reason = (
            old.close_reason or f"Finished in another repository{', and landed there' * old.landed}"
        )
    batch.dropped["cited node"] += len(old.nodes)
    batch.add(task)
