"""The two indexes of tasks."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Literal

import msgspec

from decapod_git import clock
from decapod_git.ledger import fulltext
from decapod_git.ledger.stream import Files, Indexer
from decapod_git.subsystems.todo import inheritance
from decapod_git.subsystems.todo.model import FINISHED, HELD, PRIORITIES, Task

if TYPE_CHECKING:
    from sqlite3 import Connection

# What a handover leaves to do: tell the former holder, send the commits, have the next holder take
# them up, and delete the branch that carried them.
Duty = Literal["tell", "send", "take up", "delete"]


def _tally(row: str, change: int) -> str:
    """A trigger's statement that adds `change` to the count for its `old` or `new` row."""
    waits = f"{row}.blockers > 0 OR {row}.free_at IS NULL"
    return (
        f"INSERT INTO tally VALUES ({row}.state, {row}.landed, {waits}, {change}) "
        f"ON CONFLICT DO UPDATE SET number = number + {change};"
    )


_COUNT_NEW = _tally("new", 1)
_UNCOUNT_OLD = _tally("old", -1)
# `free_at` is when the task can next be claimed, or NULL for never. `blockers` counts what it
# waits for, and is one more while an ancestor holds it back.
_TABLES = (
    "CREATE TABLE tasks (id PRIMARY KEY, state, rank, created_at, finished, settled, landed, "
    "escalated, parent, ref, holder, taken_from, renew_at, free_at, has_gates, attempted, "
    "kind, has_children, blockers) WITHOUT ROWID",
    "CREATE TABLE needs (task, needed, PRIMARY KEY (task, needed)) WITHOUT ROWID",
    "CREATE TABLE tags (task, tag, PRIMARY KEY (task, tag)) WITHOUT ROWID",
    "CREATE TABLE names (task, name, PRIMARY KEY (task, name)) WITHOUT ROWID",
    "CREATE TABLE stacks (task PRIMARY KEY, work) WITHOUT ROWID",
    # The tasks that have not landed and were ever sent back.
    "CREATE TABLE sent_back (task PRIMARY KEY) WITHOUT ROWID",
    "CREATE TABLE handovers (task, id, duty, agent, PRIMARY KEY (task, id, duty)) WITHOUT ROWID",
    # Those that are open, or were merged into a branch that has not reached the trunk.
    "CREATE TABLE pull_requests (task PRIMARY KEY, state) WITHOUT ROWID",
    # Counting 100,000 rows would take longer than all the rest of a command.
    "CREATE TABLE tally (state, landed, waits, number, PRIMARY KEY (state, landed, waits)) "
    "WITHOUT ROWID",
)
_INDEXES = (
    "CREATE INDEX duties ON handovers (duty, agent)",
    "CREATE INDEX named ON names (name)",
    "CREATE INDEX needed ON needs (needed)",
    "CREATE INDEX ready ON tasks (rank, created_at, free_at, blockers) "
    "WHERE blockers = 0 AND free_at IS NOT NULL",
    "CREATE INDEX listed ON tasks (finished, rank, created_at)",
    "CREATE INDEX states ON tasks (state, landed)",
    "CREATE INDEX parents ON tasks (parent) WHERE parent IS NOT NULL",
    "CREATE INDEX refs ON tasks (ref) WHERE ref IS NOT NULL",
    "CREATE INDEX holders ON tasks (holder) WHERE holder IS NOT NULL AND NOT landed",
    "CREATE INDEX ousted ON tasks (taken_from) WHERE taken_from IS NOT NULL",
    "CREATE INDEX escalations ON tasks (escalated) WHERE escalated",
    "CREATE INDEX in_flight ON tasks (has_gates) WHERE attempted AND NOT landed",
    "CREATE INDEX kinds ON tasks (kind) WHERE kind IS NOT NULL",
    *inheritance.SCHEMA,
)
_TRIGGERS = (
    f"CREATE TRIGGER added AFTER INSERT ON tasks BEGIN {_COUNT_NEW} END",
    f"CREATE TRIGGER removed AFTER DELETE ON tasks BEGIN {_UNCOUNT_OLD} END",
    f"CREATE TRIGGER recounted AFTER UPDATE ON tasks BEGIN {_UNCOUNT_OLD} {_COUNT_NEW} END",
)
_INSERT_TASK = """
    INSERT OR REPLACE INTO tasks VALUES (?, ?, ?, ?, ?, ?, ?, ?,
        nullif(?, ''), nullif(?, ''), nullif(?, ''), nullif(?, ''), nullif(?, ''), ?, ?, ?,
        nullif(?, ''), ?, 0)
"""
_COUNT_BLOCKERS = """
    UPDATE tasks SET blockers =
        (SELECT count(*) FROM needs JOIN tasks AS other ON other.id = needed
            WHERE task = tasks.id AND NOT other.settled)
        + (SELECT count(*) FROM tasks AS child WHERE child.parent = tasks.id AND NOT child.finished)
        + EXISTS (SELECT 1 FROM holding_back WHERE holding_back.id = tasks.parent)
"""
_FIRST_COUNT = f"""
    {_COUNT_BLOCKERS}
    WHERE id IN (
        SELECT task FROM needs
        UNION SELECT parent FROM tasks WHERE parent IS NOT NULL
        UNION SELECT id FROM tasks WHERE parent IN holding_back)
"""
_FIRST_TALLY = """
    INSERT INTO tally
    SELECT state, landed, blockers > 0 OR free_at IS NULL, count(*) FROM tasks GROUP BY 1, 2, 3
"""
_RECOUNT = f"""
    WITH changed AS (SELECT value AS id FROM json_each(?1))
    {_COUNT_BLOCKERS}
    WHERE id IN (
        SELECT task FROM needs WHERE task IN changed
        UNION SELECT parent FROM tasks WHERE parent IN changed
        UNION SELECT task FROM needs WHERE needed IN changed
        UNION SELECT parent FROM tasks WHERE id IN changed AND parent IS NOT NULL
        UNION SELECT id FROM tasks WHERE id IN changed AND +parent IN holding_back
        UNION SELECT id FROM tasks WHERE parent IN (SELECT value FROM json_each(?2))
        UNION SELECT value FROM json_each(?3))
"""


def _row(task: Task) -> tuple[object, ...]:
    """The task's columns, but for `blockers`, which is counted afterwards.

    They are numbers and texts, since sqlite3 takes many times as long to bind a bool or None.
    """
    taken_from = None
    if task.claim and not task.landed:
        taken_from = task.claim.taken_from
    return (
        task.id,
        task.state,
        PRIORITIES.index(task.priority),
        task.created_at,
        int(task.state in FINISHED),
        int(task.settled),
        int(task.landed),
        int(bool(task.escalation)),
        task.parent or "",
        task.ref or "",
        task.holder or "",
        taken_from or "",
        _renew_at(task) or "",
        _free_at(task),
        int(bool(task.gates)),
        int(bool(task.attempts or task.work)),
        task.kind or "",
        int(bool(task.children)),
    )


def _renew_at(task: Task) -> str | None:
    """When half of the lease has passed."""
    if task.state in HELD and task.claim:
        return clock.later(task.claim.expires_at, -task.claim.lease_seconds / 2)
    return None


def _free_at(task: Task) -> str | None:
    if task.escalation:
        return None
    if task.state == "draft":
        return ""  # before any time
    if task.state in HELD and task.claim:
        return task.claim.expires_at
    return None


def _duties(task: Task) -> Iterator[tuple[str, Duty, str]]:
    """Each with its handover, and the agent whom it concerns, if it is one."""
    for handover in task.handovers:
        if task.settled and handover.carrier:
            yield handover.id, "delete", ""
        if handover.taken_by and task.holder != handover.holder:
            yield handover.id, "tell", handover.holder
    if last := task.last_handover:
        if last.branch and not last.is_sent:
            yield last.id, "send", ""
        if last.commit and task.holder:
            yield last.id, "take up", task.holder


def _pull_requests(tasks: list[Task]) -> Iterator[tuple[str, str]]:
    for task in tasks:
        request = task.pull_request
        if request and (request.state == "open" or (request.merged_as and not task.settled)):
            yield task.id, request.state


def _insert(db: "Connection", files: Files) -> None:
    decoder = msgspec.json.Decoder(Task)
    tasks = [decoder.decode(content) for content in files.values() if content is not None]
    needs = [(task.id, needed) for task in tasks for needed in task.depends_on]
    tags = [(task.id, tag) for task in tasks for tag in task.tags]
    names = [(task.id, name) for task in tasks for name in (task.ref, *task.aliases) if name]
    stacks = [(task.id, task.work and task.work.commit) for task in tasks if task.stacked_on]
    sent_back = [(task.id,) for task in tasks if task.sent_back and not task.landed]
    db.executemany(_INSERT_TASK, map(_row, tasks))
    db.executemany("INSERT OR IGNORE INTO needs VALUES (?, ?)", needs)
    db.executemany("INSERT OR IGNORE INTO tags VALUES (?, ?)", tags)
    db.executemany("INSERT OR IGNORE INTO names VALUES (?, ?)", names)
    db.executemany("INSERT INTO stacks VALUES (?, ?)", stacks)
    db.executemany("INSERT INTO sent_back VALUES (?)", sent_back)
    duties = [(task.id, *duty) for task in tasks for duty in _duties(task)]
    db.executemany("INSERT OR IGNORE INTO handovers VALUES (?, ?, ?, ?)", duties)
    db.executemany("INSERT INTO pull_requests VALUES (?, ?)", _pull_requests(tasks))


def _build(db: "Connection", batches: Iterable[Files]) -> None:
    """Rows first: sorting and counting them once is far quicker than doing so row by row."""
    for statement in _TABLES:
        db.execute(statement)
    for files in batches:
        _insert(db, files)
    for statement in _INDEXES:
        db.execute(statement)
    inheritance.build(db)
    for statement in (_FIRST_COUNT, _FIRST_TALLY, *_TRIGGERS):
        db.execute(statement)


def _update(db: "Connection", files: Files) -> None:
    changed = fulltext.ids_of(files)
    before = inheritance.links(db, changed)
    indexed = [(task_id,) for task_id in before]
    db.executemany("DELETE FROM tasks WHERE id = ?", indexed)
    for table in ("handovers", "needs", "tags", "names", "stacks", "sent_back", "pull_requests"):
        db.executemany(f"DELETE FROM {table} WHERE task = ?", indexed)
    _insert(db, files)
    flipped = inheritance.update(db, changed, before)
    # A parent's own record may have come in an earlier batch than the child that left it.
    former_parents = [old.parent for old in before.values() if old.parent]
    db.execute(_RECOUNT, list(map(inheritance.as_json, (changed, flipped, former_parents))))


def _document(content: bytes) -> fulltext.Document:
    task = msgspec.json.decode(content, type=Task)
    comments = [comment.text for comment in task.comments]
    more = [task.description, task.ref or "", *task.aliases, *task.tags, *comments]
    finished = task.state in FINISHED
    rank = PRIORITIES.index(task.priority)
    return fulltext.Document(task.id, finished, rank, task.created_at, task.title, more)


TASKS = Indexer("todo", "tasks", (*_TABLES, *_INDEXES, *_TRIGGERS), _update, _build)
SEARCH = fulltext.indexer("todo-search", "tasks", _document)
