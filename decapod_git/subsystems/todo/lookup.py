"""Finding tasks, and saying why one is not ready."""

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


def rows(ledger: Ledger, sql: str, *params: object) -> list[Any]:
    return ledger.rows(TODO, TASKS, sql, params)


def get(ledger: Ledger, task_id: str) -> Task | None:
    return ledger.state(TODO).get(path_of(task_id), Task)


def load(ledger: Ledger, ids: Sequence[str]) -> list[Task]:
    ledger.state(TODO).preload([path_of(task_id) for task_id in ids])
    return [task for task_id in ids if (task := get(ledger, task_id))]


def where(ledger: Ledger, condition: str, *params: object, limit: int = 0) -> list[Task]:
    """By priority, then age."""
    found = rows(
        ledger, f"SELECT id FROM tasks WHERE {condition} {_IN_ORDER} LIMIT ?", *params, limit or -1
    )
    return load(ledger, [task_id for (task_id,) in found])


def total(ledger: Ledger, condition: str, *params: object) -> int:
    return int(rows(ledger, f"SELECT count(*) FROM tasks WHERE {condition}", *params)[0][0])


def matching(ledger: Ledger, given: str) -> list[str]:
    """The ids that begin with `given`, with or without its `t-`. A whole `ref` or alias outranks a part of an id."""
    ids = ledger.state(TODO).ids_from_prefix("tasks", "t-", given)
    if ids == [given.strip().lower()]:
        return ids
    named = rows(
        ledger, "SELECT task, ref = ?1 FROM names JOIN tasks ON id = task WHERE name = ?1", given
    )
    return (
        [task_id for task_id, is_ref in named if is_ref] or [task_id for task_id, _ in named] or ids
    )


def find(ledger: Ledger, given: str) -> Task:
    steps = [Step("sync", "Fetch other clones' tasks.")] if ledger.repo.home else []
    steps.append(Step("todo.list", "See the tasks.", {"all": True}))
    return load(ledger, [the_one(matching(ledger, given), given, "task", steps)])[0]


def taken_from(ledger: Ledger, name: str) -> list[Task]:
    """Those that others took over when that agent's lease lapsed."""
    return where(ledger, "taken_from = ? AND holder != ?", name, name)


def held_by(ledger: Ledger, name: str) -> list[Task]:
    """Including those that are verified but not landed."""
    return where(ledger, "holder = ? AND NOT landed", name)


def next_ready(ledger: Ledger, passing: Collection[str] = ()) -> Task | None:
    condition = f"{_READY} AND id NOT IN ({', '.join('?' * len(passing))})"
    return next(iter(where(ledger, condition, clock.now(), *passing, limit=1)), None)


def ready(ledger: Ledger, limit: int, also_landed: Collection[str] = ()) -> tuple[list[Task], int]:
    """`also_landed` names tasks whose landing could not be recorded."""
    now = clock.now()
    if also_landed:
        marks = ", ".join("?" * len(also_landed))
        condition = f"free_at < ? AND blockers = (SELECT count(*) FROM needs WHERE task = id AND needed IN ({marks}))"
        return where(ledger, condition, now, *also_landed, limit=limit), total(
            ledger, condition, now, *also_landed
        )
    drafts = rows(ledger, "SELECT total(number) FROM tally WHERE state = 'draft' AND NOT waits")[0][
        0
    ]
    lapsed = total(
        ledger, "state IN ('executing', 'claimed') AND +blockers = 0 AND +free_at < ?", now
    )
    return where(ledger, _READY, now, limit=limit), int(drafts) + lapsed


def awaited(ledger: Ledger, task: Task) -> tuple[list[Task], list[Task]]:
    """The dependencies that are neither landed nor closed, and the children that are still open."""
    dependencies = [other for other in load(ledger, task.depends_on) if not other.settled]
    return dependencies, [
        child for child in load(ledger, task.children) if child.state not in FINISHED
    ]


def why_not_ready(ledger: Ledger, task: Task, also_landed: Collection[str] = ()) -> list[str]:
    if task.state in FINISHED:
        return [f"it is {task.state}"]
    reasons = []
    if task.state in HELD and task.claim and not task.lapsed(clock.now()):
        reasons.append(
            f"{one_line(task.holder or '')} holds it until {clock.brief(task.claim.expires_at)}"
        )
    if task.escalation:
        reasons.append(f"it is escalated: {one_line(task.escalation)}")
    dependencies, children = awaited(ledger, task)
    for other in dependencies:
        if other.id not in also_landed:
            standing = "verified but not landed" if other.state == "verified" else other.state
            reasons.append(f"it depends on {other.id}, which is {standing}")
    return reasons + [f"its child {child.id} is {child.state}" for child in children]


def unblocked_by(ledger: Ledger, task_id: str) -> list[str]:
    condition = "id IN (SELECT task FROM needs WHERE needed = ?) AND blockers = 0 AND free_at < ?"
    return [task.id for task in where(ledger, condition, task_id, clock.now())]
