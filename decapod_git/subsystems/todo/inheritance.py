"""Which parents hold their descendants back, kept up to date in the index of tasks.

The work under a parent waits for the parent's dependencies. The exception is a dependency that
itself waits for some of that work, as when an epic depends on its own child: nothing could begin.
The ledger accepts such edges, as release 0.1 does, so they are found here and marked as `loops`.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import msgspec

if TYPE_CHECKING:
    from sqlite3 import Connection

SCHEMA = (
    "CREATE TABLE loops (task, needed, PRIMARY KEY (task, needed)) WITHOUT ROWID",
    "CREATE TABLE holding_back (id PRIMARY KEY) WITHOUT ROWID",
    "CREATE INDEX inner_tasks ON tasks (parent) WHERE has_children",
    "CREATE VIEW open_needs AS SELECT task, needed FROM needs "
    "JOIN tasks AS other ON other.id = needed WHERE NOT other.settled",
    "CREATE VIEW passed_down AS SELECT task, needed FROM open_needs "
    "JOIN tasks AS waiter ON waiter.id = task WHERE NOT waiter.finished AND NOT EXISTS "
    "(SELECT 1 FROM loops WHERE loops.task = open_needs.task AND loops.needed = open_needs.needed)",
)
_GIVEN = "(SELECT value FROM json_each(?1))"
_LINKS = f"""
    SELECT id, parent, has_children, settled,
        (SELECT group_concat(needed, ' ') FROM needs WHERE task = id)
    FROM tasks WHERE id IN {_GIVEN}
"""
_ANY_PARENT_WAITS = """
    SELECT 1 FROM tasks INDEXED BY inner_tasks
    WHERE has_children AND EXISTS (SELECT 1 FROM open_needs WHERE task = tasks.id) LIMIT 1
"""
# A task with no children and no dependencies, which nothing depends on, changes no loop.
_IS_LINKED = """(
    has_children OR EXISTS (SELECT 1 FROM needs WHERE task = id)
    OR EXISTS (SELECT 1 FROM needs WHERE needed = id))
"""
_COULD_CLOSE_A_LOOP = f"""
    SELECT id FROM tasks WHERE {_IS_LINKED}
    AND (parent IS NOT NULL OR has_children OR EXISTS (SELECT 1 FROM needs WHERE needed = id))
"""
_AFFECTED_PARENTS = f"""
    SELECT id FROM tasks WHERE has_children AND id IN (
        SELECT value FROM json_each(?1) UNION SELECT task FROM needs WHERE needed IN {_GIVEN})
    UNION SELECT id FROM holding_back WHERE id IN {_GIVEN}
"""
_HOLDS_BACK = """
    SELECT 1 FROM tasks WHERE id = ?1 AND has_children
    AND (parent IN holding_back OR EXISTS (SELECT 1 FROM passed_down WHERE task = ?1))
"""


class Links(msgspec.Struct, frozen=True):
    """All of a task that bears on loops. `needs` has ids with spaces between."""

    parent: str | None
    has_children: bool
    settled: bool
    needs: str | None


class _Moment(msgspec.Struct, frozen=True):
    """A task's start, which its descendants wait for too, or its end."""

    task: str
    is_end: bool


_Graph = dict[_Moment, list[_Moment]]


def links(db: "Connection", ids: Iterable[str]) -> dict[str, Links]:
    return {task: Links(*rest) for task, *rest in db.execute(_LINKS, [as_json(ids)])}


def as_json(ids: Iterable[str]) -> str:
    return msgspec.json.encode(list(ids)).decode()


def _column(db: "Connection", sql: str, *params: str) -> list[str]:
    return [value for (value,) in db.execute(sql, params) if value is not None]


def build(db: "Connection") -> None:
    """As `update`, for an index in which every task is new."""
    if db.execute(_ANY_PARENT_WAITS).fetchone():
        ends = _column(db, _COULD_CLOSE_A_LOOP)
        _mark_loops(db, [_Moment(task, is_end=True) for task in ends])
        _pass_down(db, _column(db, "SELECT id FROM tasks WHERE has_children"))


def update(db: "Connection", changed: list[str], before: dict[str, Links]) -> set[str]:
    """Catch up with these tasks. Gives the parents that began or ceased to hold work back."""
    after = links(db, changed)
    relinked = [task for task in changed if before.get(task) != after.get(task)]
    remarked = []
    if relinked and db.execute(_ANY_PARENT_WAITS).fetchone():
        remarked = _mark_loops(db, _where_loops_may_differ(db, relinked, before, after))
    elif relinked:
        db.execute("DELETE FROM loops")
    return _pass_down(db, _column(db, _AFFECTED_PARENTS, as_json([*changed, *remarked])))


def _where_loops_may_differ(
    db: "Connection", relinked: list[str], before: dict[str, Links], after: dict[str, Links]
) -> Iterator[_Moment]:
    """Where each new or removed edge leads. Every loop that it made or broke lies beyond."""
    for task in _column(db, f"{_COULD_CLOSE_A_LOOP} AND id IN {_GIVEN}", as_json(relinked)):
        yield _Moment(task, is_end=True)
    for task in filter(before.__contains__, relinked):
        old = before[task]
        for needed in (old.needs or "").split():
            yield _Moment(needed, is_end=True)
        if task not in after or after[task].parent != old.parent:
            yield _Moment(task, is_end=True)
            if old.parent:
                yield _Moment(old.parent, is_end=False)


def _waits_for(db: "Connection", moment: _Moment) -> list[_Moment]:
    task = moment.task
    if moment.is_end:
        sql = f"SELECT id FROM tasks WHERE parent = ? AND NOT settled AND {_IS_LINKED}"
        children = _column(db, sql, task)
        return [_Moment(task, False), *(_Moment(child, True) for child in children)]
    needs = _column(db, "SELECT needed FROM open_needs WHERE task = ?", task)
    parents = _column(db, "SELECT parent FROM tasks WHERE id = ?", task)
    return [*(_Moment(one, True) for one in needs), *(_Moment(one, False) for one in parents)]


def _explore(db: "Connection", roots: Iterable[_Moment]) -> tuple[_Graph, list[_Moment]]:
    """What the roots lead to, and the order in which a depth-first walk leaves it."""
    graph: _Graph = {}
    left = []
    stack = [(root, False) for root in roots]
    while stack:
        moment, is_leaving = stack.pop()
        if is_leaving:
            left.append(moment)
        elif moment not in graph:
            graph[moment] = _waits_for(db, moment)
            stack.append((moment, True))
            stack += [(other, False) for other in graph[moment]]
    return graph, left


def _components(graph: _Graph, left: list[_Moment]) -> dict[_Moment, _Moment]:
    """Kosaraju's algorithm: moments that wait for each other get the same label."""
    waiters = defaultdict(list)
    for moment, awaited in graph.items():
        for other in awaited:
            waiters[other].append(moment)
    labels: dict[_Moment, _Moment] = {}
    for root in reversed(left):
        stack = [root]
        while stack:
            moment = stack.pop()
            if moment not in labels:
                labels[moment] = root
                stack += waiters[moment]
    return labels


def _mark_loops(db: "Connection", roots: Iterable[_Moment]) -> list[str]:
    """Gives the tasks whose dependencies were looked at."""
    graph, left = _explore(db, roots)
    labels = _components(graph, left)
    starts = [moment for moment in graph if not moment.is_end]
    loops = []
    for start in starts:
        for other in graph[start]:
            if other.is_end and labels[other] == labels[start]:
                loops.append((start.task, other.task))
    tasks = [start.task for start in starts]
    db.execute(f"DELETE FROM loops WHERE task IN {_GIVEN}", [as_json(tasks)])
    db.executemany("INSERT INTO loops VALUES (?, ?)", loops)
    return tasks


def _pass_down(db: "Connection", parents: list[str]) -> set[str]:
    flipped = set()
    while parents:
        parent = parents.pop()
        if db.execute(_HOLDS_BACK, [parent]).fetchone():
            written = db.execute("INSERT OR IGNORE INTO holding_back VALUES (?)", [parent])
        else:
            written = db.execute("DELETE FROM holding_back WHERE id = ?", [parent])
        if written.rowcount:
            flipped.add(parent)
            parents += _column(db, "SELECT id FROM tasks WHERE has_children AND parent = ?", parent)
    return flipped
