"""Finding tasks by their work: a commit, a tree, a patch id or a branch."""

from collections import defaultdict
from collections.abc import Iterable

import msgspec

from decapod_git.ledger.store import Ledger
from decapod_git.subsystems.todo import lookup
from decapod_git.subsystems.todo.model import Task
from decapod_git.subsystems.todo.stream import TODO
from decapod_git.subsystems.todo.work_index import WORKS

_BY_KEY = """
    SELECT works.key, task FROM json_each(?) AS wanted CROSS JOIN works ON works.key = wanted.value
    ORDER BY wanted.key LIMIT ?
"""
_NO_LIMIT = -1


def tasks_by(ledger: Ledger, keys: Iterable[str], most: int = _NO_LIMIT) -> dict[str, list[Task]]:
    """For each key that any task has, those tasks. The caller checks in what way they have it.

    With `most`, the earlier keys come first.
    """
    wanted = [key for key in dict.fromkeys(keys) if key.isprintable()]
    if not wanted or ledger.tip(TODO) is None:
        return {}
    rows = ledger.rows(TODO, WORKS, _BY_KEY, [msgspec.json.encode(wanted).decode(), most])
    ids = list({task_id for _, task_id in rows})
    tasks = {task.id: task for task in lookup.load(ledger, ids)}
    found = defaultdict(list)
    for key, task_id in rows:
        found[key].append(tasks[task_id])
    return dict(found)
