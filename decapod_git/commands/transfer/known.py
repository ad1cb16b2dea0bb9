"""Taking out of a batch the tasks that are here already."""

from decapod_git.commands.transfer import origins
from decapod_git.commands.transfer.incoming import Batch, Incoming
from decapod_git.ledger.store import Ledger
from decapod_git.subsystems.todo import lookup
from decapod_git.subsystems.todo.model import Task

# Of a task's aliases, only an id from one of our exports says that it was imported by that name.
_NAMES = """
    SELECT name, task FROM names JOIN tasks ON id = task
    WHERE name = ref OR name GLOB 't-????????????'
    UNION ALL SELECT id, id FROM tasks"""
# Every task with an origin is given an alias, and no edit takes one away.
_WITH_AN_ALIAS = "id IN (SELECT task FROM names JOIN tasks ON id = task WHERE name IS NOT ref)"


def skip(ledger: Ledger, batch: Batch) -> dict[str, str]:
    """Gives our id for each of the batch's names that is known here."""
    aliased = lookup.where(ledger, _WITH_AN_ALIAS)
    with_origin = [task for task in aliased if origins.mark_in(task.imported)]
    if any(task.origin for task in batch.tasks.values()):
        ids = origins.recognise(batch, with_origin)
    else:
        ids = _by_name(ledger, batch, with_origin)
    for key in [key for key in batch.tasks if key in ids]:
        del batch.tasks[key]
        batch.skipped["a task with this id or ref is already here"] += 1
    return ids


def _by_name(ledger: Ledger, batch: Batch, with_origin: list[Task]) -> dict[str, str]:
    """For the formats whose ids are meant to be unique everywhere."""
    local_refs = {(task.ref, task.id) for task in with_origin}
    ids = {
        name: ours for name, ours in lookup.rows(ledger, _NAMES) if (name, ours) not in local_refs
    }
    by_mark = {origins.mark_in(task.imported): task.id for task in with_origin}
    for task in batch.tasks.values():
        if task.id in ids:
            continue
        # An export from elsewhere may have a task that both repositories took from a third.
        if mark := origins.mark_in(task.facts):
            twin = by_mark.get(mark)
        else:
            twin = _twin(ledger, task, ids)
        if twin:
            ids[task.id] = twin
    return ids


def _twin(ledger: Ledger, task: Incoming, ids: dict[str, str]) -> str | None:
    if task.ref and task.ref in ids:
        twin = lookup.get(ledger, ids[task.ref])
        if twin and twin.created_at == task.created_at:
            return twin.id
    return None
