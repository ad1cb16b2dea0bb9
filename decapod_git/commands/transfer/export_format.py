"""Our own export: a task a line."""

from collections.abc import Iterable

import msgspec
from msgspec.structs import asdict, replace

from decapod_git.commands.transfer.incoming import Batch, Incoming, Line, shaped
from decapod_git.ledger.stream import FORMAT
from decapod_git.subsystems.todo.model import FINISHED, Task
from decapod_git.text import json_line

TYPE = "git-decapod-task"
_COPIED = (
    "title",
    "kind",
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
    rows = []
    for task in tasks:
        record = {"_type": TYPE, "format": FORMAT, **asdict(task)}
        rows.append(msgspec.json.encode(record))
    return json_line(b"\n".join(rows)).decode()


def take(batch: Batch, line: Line) -> None:
    """Add an exported task to the batch. A finished one arrives closed, without its proofs."""
    exported = shaped(line, Task)
    copied = {name: getattr(exported, name) for name in _COPIED}
    task = Incoming(id=exported.id, facts=exported.imported, **copied)
    task.created_at = batch.time(exported.created_at)
    task.updated_at = batch.time(exported.updated_at)
    task.comments = [replace(comment, at=batch.time(comment.at)) for comment in exported.comments]
    if exported.state in FINISHED:
        finished_at = exported.closed_at or exported.landed_at or exported.verified_at
        task.closed_at = batch.time(finished_at)
        task.close_reason = _close_reason(exported)
        task.escalation = None
    batch.dropped["cited node"] += len(exported.nodes)
    batch.add(task)


def _close_reason(finished: Task) -> str:
    if finished.close_reason:
        return finished.close_reason
    if finished.landed:
        return "Finished in another repository, and landed there"
    return "Finished in another repository"
