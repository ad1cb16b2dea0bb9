"""The import and export operations."""

from pathlib import Path
from typing import Annotated

from msgspec import Struct
from msgspec.structs import replace

from decapod_git import clock, files
from decapod_git.commands.transfer import export_format, ordering, parsing
from decapod_git.commands.transfer.incoming import Batch, Incoming
from decapod_git.errors import Step
from decapod_git.ledger.events import Rejected
from decapod_git.ledger.screening import SecretRefused, secrets_in
from decapod_git.ledger.store import Ledger, Transaction
from decapod_git.reports import Report
from decapod_git.secret_formats import mask
from decapod_git.subsystems.declare import Reply, about
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.todo import lookup
from decapod_git.subsystems.todo.events import Imported, ImportEnded
from decapod_git.subsystems.todo.model import Comment, Task, id_from
from decapod_git.subsystems.todo.stream import TODO
from decapod_git.text import count, one_line, some

_MOST_TITLE = 1000
# Of a task's aliases, only an id from one of our exports says that it was imported by that name.
_KNOWN = """
    SELECT name, task FROM names JOIN tasks ON id = task
    WHERE name = ref OR name GLOB 't-????????????'
    UNION ALL SELECT id, id FROM tasks"""


class Brought(Struct):
    """`skipped` is the number of records left out, and `dropped_by_reason` counts parts of those
    that were taken."""

    imported: int
    skipped: int
    skipped_by_reason: dict[str, int]
    dropped_by_reason: dict[str, int]


class Exported(Struct):
    """`tasks` is empty when they went to a file."""

    tasks: list[Task]
    total: int


def _title(task: Incoming) -> str:
    if len(task.title) <= _MOST_TITLE:
        return task.title
    return mask(task.title)[:_MOST_TITLE]  # the cut may take a false alarm's mark away


def _description(task: Incoming) -> str:
    """The description, after the whole of a title that has to be cut short."""
    if len(task.title) <= _MOST_TITLE:
        return task.description
    if not task.description:
        return task.title
    return f"{task.title}\n\n{task.description}"


def _dated(comment: Comment, default: str) -> Comment:
    return replace(comment, at=comment.at or default)


def _event(task: Incoming, children: list[str], ids: dict[str, str], here: set[str]) -> Imported:
    """`ids` maps the file's ids to ours. `here` are those that were here before the import."""
    created_at = task.created_at or task.updated_at or clock.now()
    updated_at = task.updated_at or created_at
    parent = None
    if task.parent and task.parent in here:  # a new parent comes later, and names its children
        parent = ids[task.parent]
    aliases = task.aliases
    if task.ref:
        aliases = [task.id, *aliases]
    closed_at = None
    if task.close_reason:
        closed_at = task.closed_at or updated_at
    return Imported(
        title=_title(task),
        description=_description(task),
        priority=task.priority,
        tags=list(dict.fromkeys(task.tags)),
        depends_on=[ids[key] for key in task.depends_on],
        parent=parent,
        children=[ids[key] for key in children],
        gates=task.gates,
        specs=task.specs,
        kind=task.kind,
        ref=task.ref or task.id,
        aliases=aliases,
        comments=[_dated(comment, created_at) for comment in task.comments],
        imported=task.facts,
        created_by=task.created_by,
        created_at=created_at,
        updated_at=updated_at,
        closed_at=closed_at,
        close_reason=task.close_reason,
        escalation=task.escalation,
    )


def _id_here(ledger: Ledger, task: Incoming, ids: dict[str, str]) -> str | None:
    """Our id for the task, if it is here already."""
    if task.id in ids:
        return ids[task.id]
    # An export from elsewhere may have a task that both repositories took from a third.
    if task.ref and task.ref in ids:
        twin = lookup.get(ledger, ids[task.ref])
        if twin and twin.created_at == task.created_at:
            return twin.id
    return None


def _skip_known(ledger: Ledger, batch: Batch) -> dict[str, str]:
    """Take out of the batch what is here already. Gives our id for each name known here."""
    ids: dict[str, str] = dict(lookup.rows(ledger, _KNOWN))
    for task in list(batch.tasks.values()):
        if our_id := _id_here(ledger, task, ids):
            ids[task.id] = our_id
            del batch.tasks[task.id]
            batch.skipped["a task with this id or ref is already here"] += 1
    return ids


def _emit(transaction: Transaction, batch: Batch, event: Imported) -> str:
    """Emit it as repeatable, so that two clones that import one file make the same tasks."""
    try:
        return transaction.emit(event, repeatable=True)
    except Rejected:  # its parent was here before, and is among what it waits for
        batch.dropped["edge that closes a cycle"] += 1
        return transaction.emit(replace(event, parent=None), repeatable=True)


def _by_line(refusal: SecretRefused, batch: Batch, file_name: str) -> SecretRefused:
    """The ledger's refusal, with the file's own lines and fields."""
    found = []
    for number, line in batch.suspect_lines.items():
        if str(line.get("task_id") or line.get("id")) in batch.tasks:
            found += [one._replace(line=number) for one in secrets_in(line)]
    if not found:
        return refusal
    places = some([f"line {one.line} in `{one.field}` ({one.kind})" for one in found])
    message = f"{one_line(file_name)} has what looks like a secret: {places}. Nothing was imported."
    return SecretRefused(found, message)


def _outcome(batch: Batch, imported: int) -> Brought:
    dropped = {}
    if imported:
        dropped = {reason: number for reason, number in batch.dropped.items() if number}
    return Brought(imported, batch.skipped.total(), dict(batch.skipped), dropped)


def _summary(result: Brought) -> str:
    lines = [f"Imported {count(result.imported, 'task')}."]
    for reason, number in result.skipped_by_reason.items():
        lines.append(f"Skipped {number}: {one_line(reason)}")
    for reason, number in result.dropped_by_reason.items():
        lines.append(f"Dropped {number}: {one_line(reason)}")
    return "\n".join(lines)


def import_tasks(
    session: Session,
    file: Annotated[
        str,
        about("beads' issues.jsonl, Rust decapod's todo.events.jsonl, or our export.", most=4096),
    ],
) -> Reply[Brought]:
    """Bring in another tracker's tasks, in one transaction.

    Finished ones arrive closed, and none arrives twice.
    """
    batch = parsing.read(session.caller.path(file))

    def bring(transaction: Transaction) -> list[Incoming]:
        ids = _skip_known(session.ledger, batch)
        here = set(ids)
        in_order = list(ordering.awaited_first(batch, here))
        for task, children in session.progress.track(in_order, "Importing"):
            event = _event(task, children, ids, here)
            ids[task.id] = id_from(_emit(transaction, batch, event))
        if in_order:
            transaction.emit(ImportEnded(Path(file).name, len(in_order)))
        return [task for task, _ in in_order]

    try:
        added = session.ledger.write(TODO, session.actor, bring)
    except SecretRefused as refusal:
        raise _by_line(refusal, batch, Path(file).name) from None
    result = _outcome(batch, len(added))
    report = Report()
    if held_back := [task.id for task in added if task.is_held_back]:
        report.notes.append(
            "Blocked or deferred in the other tracker, "
            f"but ready here unless they depend on something: {some(held_back)}."
        )
    steps = [Step("todo.ready", "See what can be started.")]
    return Reply(result, _summary(result), steps, report=report)


def export(
    session: Session,
    *,
    output: Annotated[str, about("Write to this file, not to stdout.", most=4096)] | None = None,
) -> Reply[Exported]:
    """Write every task as a line of JSON, oldest first, in the form that `import` reads."""
    tasks = sorted(lookup.where(session.ledger, "1"), key=lambda task: (task.created_at, task.id))
    text = export_format.lines(tasks)
    if output is None:
        return Reply(Exported(tasks, len(tasks)), text, is_data=True)
    if tasks:
        text += "\n"
    files.write_output(session.caller.path(output), text.encode())
    summary = f"Wrote {count(len(tasks), 'task')} to {one_line(output, 500)}."
    return Reply(Exported([], len(tasks)), summary)
