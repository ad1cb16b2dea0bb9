"""The import and export operations."""

from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from decapod_git import clock, files
from decapod_git.commands.transfer import export_format, known, ordering, sources
from decapod_git.commands.transfer.incoming import Batch, Incoming
from decapod_git.errors import Step
from decapod_git.ledger.events import Rejected
from decapod_git.ledger.screening import SecretRefused, secrets_in
from decapod_git.ledger.store import Transaction
from decapod_git.reports import Report
from decapod_git.secret_formats import mask
from decapod_git.subsystems.declare import Reply, about
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.todo import lookup
from decapod_git.subsystems.todo.events import Imported, ImportEnded
from decapod_git.subsystems.todo.model import MUST_BE_SHOWN, Comment, Task, id_from
from decapod_git.subsystems.todo.stream import TODO
from decapod_git.text import count, one_line, some

_MOST_TITLE = 1000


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
    if task.ref and not task.origin:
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


def _by_record(batch: Batch) -> SecretRefused | None:
    """The ledger's refusal, with the names of the records, for a format that is not in lines."""
    found = []
    places = []
    for task in batch.tasks.values():
        if task.origin:
            shown = replace(task, id="", depends_on=[], parent=None, origin=None)
            for one in secrets_in(msgspec.to_builtins(shown)):
                found.append(one)
                places.append(f"{mask(task.origin.place)}, in `{one.field}` ({one.kind})")
    if not found:
        return None
    message = f"There is what looks like a secret in {some(places)}. Nothing was imported."
    return SecretRefused(found, message)


def _notes(batch: Batch, added: list[Incoming]) -> list[str]:
    notes = list(batch.notes)
    if held_back := [task.name for task in added if task.is_held_back]:
        notes.append(
            "Blocked or deferred in the other tracker, "
            f"but ready here unless they depend on something: {some(held_back)}."
        )
    unfinished = [task for task in added if task.origin and not task.close_reason]
    finished = {task.id for task in added if task.close_reason}
    if left_over := [task.name for task in unfinished if task.parent in finished]:
        notes.append(f"Open, although their parent is finished: {some(left_over)}.")
    if demanding := [task.name for task in unfinished if task.kind in MUST_BE_SHOWN]:
        notes.append(
            f"Fixes or features, so `done` will want a test that needs the change: "
            f"{some(demanding)}. `todo edit ID --kind` changes a kind until the task is claimed."
        )
    return notes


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
        about(
            "A file or folder of Task Master, Backlog.md, spec-kit, `gh issue list --json`, beads "
            "or Rust decapod, or our export.",
            most=4096,
        ),
    ],
) -> Reply[Brought]:
    """Bring in another tracker's tasks, in one transaction.

    Finished ones arrive closed, and none arrives twice.
    """
    path = session.caller.path(file)
    name = Path(file).name or path.resolve().name
    batch = sources.read(path)

    def bring(transaction: Transaction) -> list[Incoming]:
        ids = known.skip(session.ledger, batch)
        here = set(ids)
        in_order = list(ordering.awaited_first(batch, here))
        for task, children in session.progress.track(in_order, "Importing"):
            event = _event(task, children, ids, here)
            ids[task.id] = id_from(_emit(transaction, batch, event))
        if in_order:
            transaction.emit(ImportEnded(name, len(in_order)))
        return [task for task, _ in in_order]

    try:
        added = session.ledger.write(TODO, session.actor, bring)
    except SecretRefused as refusal:
        raise _by_record(batch) or _by_line(refusal, batch, name) from None
    result = _outcome(batch, len(added))
    report = Report()
    report.notes += _notes(batch, added)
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
