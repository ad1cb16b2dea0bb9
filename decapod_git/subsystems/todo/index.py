"""The two indexes of tasks."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import msgspec

from decapod_git import clock
from decapod_git.ledger import fulltext
from decapod_git.ledger.stream import Indexer
from decapod_git.subsystems.todo.model import FINISHED, HELD, PRIORITIES, Task

if TYPE_CHECKING:
    from sqlite3 import Connection


def _count(row: str, change: int) -> str:
    values = f"{row}.state, {row}.landed, {row}.blockers > 0 OR {row}.free_at IS NULL, {change}"
    return (
        f"INSERT INTO tally VALUES ({values}) ON CONFLICT DO UPDATE SET number = number + {change};"
    )


# `free_at` is when the task can next be claimed, or NULL for never. `blockers` counts what it waits for.
_SCHEMA = (
    """CREATE TABLE tasks (id PRIMARY KEY, state, rank, created_at, finished, settled, landed, escalated, parent, ref,
        holder, taken_from, renew_at, free_at, has_gates, attempted, blockers) WITHOUT ROWID""",
    "CREATE TABLE needs (task, needed, PRIMARY KEY (task, needed)) WITHOUT ROWID",
    "CREATE TABLE tags (task, tag, PRIMARY KEY (task, tag)) WITHOUT ROWID",
    "CREATE TABLE names (task, name, PRIMARY KEY (task, name)) WITHOUT ROWID",
    "CREATE INDEX named ON names (name)",
    # Counting 100,000 rows would take longer than all the rest of a command.
    "CREATE TABLE tally (state, landed, waits, number, PRIMARY KEY (state, landed, waits)) WITHOUT ROWID",
    f"CREATE TRIGGER added AFTER INSERT ON tasks BEGIN {_count('new', 1)} END",
    f"CREATE TRIGGER removed AFTER DELETE ON tasks BEGIN {_count('old', -1)} END",
    f"CREATE TRIGGER recounted AFTER UPDATE ON tasks BEGIN {_count('old', -1)} {_count('new', 1)} END",
    "CREATE INDEX needed ON needs (needed)",
    "CREATE INDEX ready ON tasks (rank, created_at, free_at, blockers) WHERE blockers = 0 AND free_at IS NOT NULL",
    "CREATE INDEX listed ON tasks (finished, rank, created_at)",
    "CREATE INDEX states ON tasks (state, landed)",
    "CREATE INDEX parents ON tasks (parent) WHERE parent IS NOT NULL",
    "CREATE INDEX refs ON tasks (ref) WHERE ref IS NOT NULL",
    "CREATE INDEX holders ON tasks (holder) WHERE holder IS NOT NULL AND NOT landed",
    "CREATE INDEX ousted ON tasks (taken_from) WHERE taken_from IS NOT NULL",
    "CREATE INDEX escalations ON tasks (escalated) WHERE escalated",
    "CREATE INDEX in_flight ON tasks (has_gates) WHERE attempted AND NOT landed",
)
_RECOUNT = """
    WITH changed AS (SELECT value AS id FROM json_each(?1))
    UPDATE tasks SET blockers =
        (SELECT count(*) FROM needs JOIN tasks AS other ON other.id = needed
            WHERE task = tasks.id AND NOT other.settled)
        + (SELECT count(*) FROM tasks AS child WHERE child.parent = tasks.id AND NOT child.finished)
    WHERE id IN (
        SELECT task FROM needs WHERE task IN changed
        UNION SELECT parent FROM tasks WHERE parent IN changed
        UNION SELECT task FROM needs WHERE needed IN changed
        UNION SELECT parent FROM tasks WHERE id IN changed AND parent IS NOT NULL)
"""


def _row(task: Task) -> tuple[object, ...]:
    claim = task.claim if task.state in HELD else None
    free_at = claim.expires_at if claim else "" if task.state == "draft" else None
    return (
        *(
            task.id,
            task.state,
            PRIORITIES.index(task.priority),
            task.created_at,
            task.state in FINISHED,
            task.settled,
        ),
        *(task.landed, bool(task.escalation), task.parent, task.ref, task.holder),
        task.claim.taken_from if task.claim and not task.landed else None,
        clock.later(claim.expires_at, -claim.lease_seconds / 2) if claim else None,
        *(
            None if task.escalation else free_at,
            bool(task.gates),
            bool(task.attempts or task.work),
            0,
        ),
    )


def _update(db: "Connection", files: Mapping[str, bytes | None]) -> None:
    decoder = msgspec.json.Decoder(Task)
    ids, tasks = (
        fulltext.ids_of(files),
        [decoder.decode(content) for content in files.values() if content is not None],
    )
    for statement in ("tasks WHERE id", "needs WHERE task", "tags WHERE task", "names WHERE task"):
        db.executemany(f"DELETE FROM {statement} = ?", ids)
    db.executemany(f"INSERT OR REPLACE INTO tasks VALUES ({', '.join('?' * 17)})", map(_row, tasks))
    db.executemany(
        "INSERT OR IGNORE INTO needs VALUES (?, ?)",
        [(t.id, n) for t in tasks for n in t.depends_on],
    )
    db.executemany(
        "INSERT OR IGNORE INTO tags VALUES (?, ?)", [(t.id, tag) for t in tasks for tag in t.tags]
    )
    db.executemany(
        "INSERT OR IGNORE INTO names VALUES (?, ?)",
        [(t.id, n) for t in tasks for n in (t.ref, *t.aliases) if n],
    )
    db.execute(_RECOUNT, [msgspec.json.encode([task_id for (task_id,) in ids]).decode()])


def _document(content: bytes) -> fulltext.Document:
    task = msgspec.json.decode(content, type=Task)
    more = [
        task.description,
        task.ref or "",
        *task.aliases,
        *task.tags,
        *(comment.text for comment in task.comments),
    ]
    return fulltext.Document(
        task.id,
        task.state in FINISHED,
        PRIORITIES.index(task.priority),
        task.created_at,
        task.title,
        more,
    )


TASKS = Indexer("todo", "tasks", _SCHEMA, _update)
SEARCH = fulltext.indexer("todo-search", "tasks", _document)
