"""Finding tasks, and saying why one is not ready."""

import re
from collections.abc import Collection, Sequence
from typing import Any

from decapod_git import clock
from decapod_git.errors import Step
from decapod_git.ledger.store import Ledger
from decapod_git.subsystems.todo.index import TASKS
from decapod_git.subsystems.todo.model import FINISHED, HELD, Task, path_of
from decapod_git.subsystems.todo.stream import TODO
from decapod_git.text import one_line, the_one

_IN_ORDER = "ORDER BY rank, created_at, id"
_READY = "blockers = 0 AND free_at IS NOT NULL AND free_at < ?"
# A `+` keeps SQLite from choosing that column's index.
_LAPSED = "state IN ('executing', 'claimed') AND +blockers = 0 AND +free_at < ?"
_COUNT_READY_DRAFTS = "SELECT total(number) FROM tally WHERE state = 'draft' AND NOT waits"
_NAMED = "SELECT task, ref = ?1 FROM names JOIN tasks ON id = task WHERE name = ?1"
_ANCESTORS = """
    WITH RECURSIVE ancestors(id) AS (
        SELECT ?1 UNION SELECT parent FROM tasks JOIN ancestors USING (id) WHERE parent NOTNULL)
"""
_NO_LIMIT = -1
_WHOLE_ID = "t-[0-9a-f]{12}"


def rows(ledger: Ledger, sql: str, *params: object) -> list[Any]:
    return ledger.rows(TODO, TASKS, sql, params)


def get(ledger: Ledger, task_id: str) -> Task | None:
    return ledger.state(TODO).get(path_of(task_id), Task)


def load(ledger: Ledger, ids: Sequence[str]) -> list[Task]:
    ledger.state(TODO).preload([path_of(task_id) for task_id in ids])
    found = [get(ledger, task_id) for task_id in ids]
    return [task for task in found if task]


def where(ledger: Ledger, condition: str, *params: object, limit: int = 0) -> list[Task]:
    """The tasks that meet an SQL condition, by priority, then age."""
    sql = f"SELECT id FROM tasks WHERE {condition} {_IN_ORDER} LIMIT ?"
    found = rows(ledger, sql, *params, limit or _NO_LIMIT)
    return load(ledger, [task_id for (task_id,) in found])


def _number(ledger: Ledger, sql: str, *params: object) -> int:
    return int(rows(ledger, sql, *params)[0][0])


def _placeholders(values: Collection[str]) -> str:
    return ", ".join("?" for _ in values)


def total(ledger: Ledger, condition: str, *params: object) -> int:
    return _number(ledger, f"SELECT count(*) FROM tasks WHERE {condition}", *params)


def has_any_kind(ledger: Ledger) -> bool:
    return bool(rows(ledger, "SELECT 1 FROM tasks WHERE kind IS NOT NULL LIMIT 1"))


def has_any_stack(ledger: Ledger) -> bool:
    return ledger.tip(TODO) is not None and bool(rows(ledger, "SELECT 1 FROM stacks LIMIT 1"))


def has_open_pull_request(ledger: Ledger, holder: str | None = None) -> bool:
    """Whether an unfinished task has an open pull request; with `holder`, one of theirs."""
    condition = "id IN (SELECT task FROM pull_requests WHERE state = 'open') AND holder IS NOT NULL"
    condition += " AND NOT landed"
    if holder is None:
        return bool(where(ledger, condition, limit=1))
    return bool(where(ledger, f"{condition} AND holder = ?", holder, limit=1))


def matching(ledger: Ledger, given: str) -> list[str]:
    """The ids that begin with `given`, with or without its `t-`.

    A whole `ref` or alias outranks a part of an id.
    """
    if re.fullmatch(_WHOLE_ID, given) and get(ledger, given):
        return [given]
    by_prefix = ledger.state(TODO).ids_from_prefix("tasks", "t-", given)
    if by_prefix == [given.strip().lower()]:
        return by_prefix
    named = rows(ledger, _NAMED, given)
    if by_ref := [task_id for task_id, is_ref in named if is_ref]:
        return by_ref
    if named:
        return [task_id for task_id, _ in named]
    return by_prefix


def find(ledger: Ledger, given: str) -> Task:
    """The one task that a user means by an id, a part of one, a ref or an alias."""
    steps = []
    if ledger.repo.home:
        steps.append(Step("sync", "Fetch other clones' tasks."))
    steps.append(Step("todo.list", "See the tasks.", {"all": True}))
    task_id = the_one(matching(ledger, given), given, "task", steps)
    return load(ledger, [task_id])[0]


def taken_from(ledger: Ledger, name: str) -> list[Task]:
    """Those that others took over when that agent's lease lapsed."""
    return where(ledger, "taken_from = ? AND holder != ?", name, name)


def held_by(ledger: Ledger, name: str) -> list[Task]:
    """Including those that are verified but not landed."""
    return where(ledger, "holder = ? AND NOT landed", name)


def next_ready(ledger: Ledger, passing: Collection[str] = ()) -> Task | None:
    condition = f"{_READY} AND id NOT IN ({_placeholders(passing)})"
    found = where(ledger, condition, clock.now(), *passing, limit=1)
    return found[0] if found else None


def _under(parents: str) -> str:
    """A query for the descendants of the tasks that another query gives."""
    return (
        f"WITH RECURSIVE under(id) AS (SELECT id FROM tasks WHERE parent IN ({parents}) "
        "UNION SELECT tasks.id FROM tasks JOIN under ON parent = under.id) SELECT id FROM under"
    )


def ready(ledger: Ledger, limit: int, also_landed: Collection[str] = ()) -> tuple[list[Task], int]:
    """The first ready tasks, and how many there are in all.

    `also_landed` names tasks whose landing could not be recorded.
    """
    now = clock.now()
    if also_landed:
        marks = _placeholders(also_landed)
        met = f"SELECT count(*) FROM needs WHERE task = id AND needed IN ({marks})"
        held = "EXISTS (SELECT 1 FROM holding_back WHERE holding_back.id = tasks.parent)"
        still_held = _under(f"SELECT task FROM passed_down WHERE needed NOT IN ({marks})")
        condition = f"free_at < ? AND blockers = ({met}) + {held} AND id NOT IN ({still_held})"
        params = (now, *also_landed, *also_landed)
        return where(ledger, condition, *params, limit=limit), total(ledger, condition, *params)
    drafts = _number(ledger, _COUNT_READY_DRAFTS)
    lapsed = total(ledger, _LAPSED, now)
    return where(ledger, _READY, now, limit=limit), drafts + lapsed


def awaited(ledger: Ledger, task: Task) -> tuple[list[Task], list[Task]]:
    """The dependencies that are neither landed nor closed, and the children that are still open."""
    dependencies = [other for other in load(ledger, task.depends_on) if not other.settled]
    children = [child for child in load(ledger, task.children) if child.state not in FINISHED]
    return dependencies, children


def inherited(ledger: Ledger, task: Task) -> dict[str, str]:
    """The ancestors' dependencies that the task waits for: each one's id, and its ancestor's."""
    if task.parent is None:
        return {}
    sql = f"{_ANCESTORS} SELECT needed, task FROM passed_down WHERE task IN ancestors ORDER BY 1, 2"
    found = rows(ledger, sql, task.parent)
    return {needed: ancestor for needed, ancestor in found if needed not in task.depends_on}


def awaited_by_drafts(
    ledger: Ledger, tasks: Sequence[Task], also_landed: Collection[str] = ()
) -> dict[str, list[str]]:
    """For each draft among the tasks, the ids of those that it waits for."""
    drafts = [task for task in tasks if task.state == "draft"]
    related = {other for task in drafts for other in (*task.depends_on, *task.children)}
    ledger.state(TODO).preload([path_of(other) for other in related])
    found = {}
    for task in drafts:
        dependencies, children = awaited(ledger, task)
        ids = [*(other.id for other in [*dependencies, *children]), *inherited(ledger, task)]
        found[task.id] = [other for other in ids if other not in also_landed]
    return found


def all_dependencies(ledger: Ledger, task: Task) -> list[Task]:
    """The task's own and its ancestors', whether or not they have landed."""
    ids = list(task.depends_on)
    if task.parent:
        sql = f"{_ANCESTORS} SELECT needed FROM needs WHERE task IN ancestors"
        ids += [needed for (needed,) in rows(ledger, sql, task.parent)]
    return load(ledger, list(dict.fromkeys(ids)))


def as_ancestor_of(task: Task, ancestor: str) -> str:
    if ancestor == task.parent:
        return f"parent {ancestor}"
    return f"ancestor {ancestor}"


def why_not_ready(ledger: Ledger, task: Task, also_landed: Collection[str] = ()) -> list[str]:
    if task.state in FINISHED:
        return [f"it is {task.state}"]
    reasons = []
    if task.state in HELD and task.claim and not task.lapsed(clock.now()):
        holder = one_line(task.holder or "")
        reasons.append(f"{holder} holds it until {clock.brief(task.claim.expires_at)}")
    if task.escalation:
        reasons.append(f"it is escalated: {one_line(task.escalation)}")
    dependencies, children = awaited(ledger, task)
    through = inherited(ledger, task)
    for other in [*dependencies, *load(ledger, list(through))]:
        if other.id in also_landed:
            continue
        standing: str = other.state
        if other.state == "verified":
            standing = "verified but not landed"
        waiter = "it"
        if other.id in through:
            waiter = f"its {as_ancestor_of(task, through[other.id])}"
        reasons.append(f"{waiter} depends on {other.id}, which is {standing}")
    for child in children:
        reasons.append(f"its child {child.id} is {child.state}")
    return reasons


def unblocked_by(ledger: Ledger, task_id: str) -> list[str]:
    """The ready tasks that depend on this one, themselves or through an ancestor."""
    waiters = "SELECT task FROM needs WHERE needed = ?1"
    # An epic that depends on its own child has held none of its other children back.
    parents = f"{waiters} AND task NOT IN ({_ANCESTORS} SELECT id FROM ancestors)"
    waited = f"{waiters} UNION SELECT id FROM ({_under(parents)})"
    sql = f"SELECT id FROM tasks WHERE id IN ({waited}) AND +blockers = 0 AND +free_at < ?2"
    return [found for (found,) in rows(ledger, f"{sql} {_IN_ORDER}", task_id, clock.now())]
