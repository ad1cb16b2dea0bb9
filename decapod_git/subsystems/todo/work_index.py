"""The index of tasks by their work: a commit, a tree, a patch id, a base or a branch."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import msgspec

from decapod_git.ledger import fulltext
from decapod_git.ledger.stream import Indexer
from decapod_git.subsystems.todo.model import Task

if TYPE_CHECKING:
    from sqlite3 import Connection

# The key that every reverted task has.
REVERTED = "reverted"
_SCHEMA = (
    "CREATE TABLE works (key, task, PRIMARY KEY (key, task)) WITHOUT ROWID",
    "CREATE INDEX keys_of_task ON works (task)",
)


def began_at(commit: str) -> str:
    """The key of the tasks that have this commit as a base."""
    return f"^{commit}"


def _keys(task: Task) -> set[str | None]:
    keys: set[str | None] = {task.landed_commit}
    keys.update(attempt.branch for attempt in task.attempts)
    if task.reverted:
        keys.add(task.reverted.commit)
    if task.is_reverted:
        keys.add(REVERTED)
    for work in task.all_work:
        keys.update((work.commit, work.tree, work.patch_id, *work.commit_patch_ids))
    bases = [attempt.base for attempt in task.attempts] + [work.base for work in task.all_work]
    keys.update(began_at(base) for base in bases if base)
    return keys


def _update(db: "Connection", files: Mapping[str, bytes | None]) -> None:
    decoder = msgspec.json.Decoder(Task)
    tasks = [decoder.decode(content) for content in files.values() if content is not None]
    changed = [(task_id,) for task_id in fulltext.ids_of(files)]
    db.executemany("DELETE FROM works WHERE task = ?", changed)
    rows = [(key, task.id) for task in tasks for key in _keys(task) if key]
    db.executemany("INSERT OR IGNORE INTO works VALUES (?, ?)", rows)


WORKS = Indexer("todo-works", "tasks", _SCHEMA, _update)
