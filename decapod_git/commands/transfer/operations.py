"""The import and export operations."""

import codecs
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from decapod_git import clock, files
from decapod_git.commands.transfer import beads, ordering, own, rust_decapod
from decapod_git.commands.transfer.incoming import Batch, Incoming, Line
from decapod_git.errors import BadInput, Step
from decapod_git.ledger.events import Rejected
from decapod_git.ledger.store import Transaction
from decapod_git.subsystems.declare import Reply, about
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.todo import lookup
from decapod_git.subsystems.todo.events import Imported, ImportEnded
from decapod_git.subsystems.todo.model import Task, id_from
from decapod_git.subsystems.todo.stream import TODO
from decapod_git.text import count, one_line, some

_MOST_BYTES, _MOST_LINE_BYTES, _MOST_TITLE = 100 << 20, 2 << 20, 1000
# Of a task's aliases, only an id from one of our exports says that it was imported under that name.
_KNOWN = """SELECT name, task FROM names JOIN tasks ON id = task WHERE name = ref OR name GLOB 't-????????????'
    UNION ALL SELECT id, id FROM tasks"""


class Brought(Struct):
    """`skipped` is the number of records left out, and `dropped_by_reason` counts parts of those that were taken."""

    imported: int
    skipped: int
    skipped_by_reason: dict[str, int]
    dropped_by_reason: dict[str, int]


class Exported(Struct):
    """`tasks` is empty when they went to a file."""

    tasks: list[Task]
    total: int


def _read(path: Path) -> Batch:
    if not path.is_file() and not path.is_fifo():
        raise BadInput("bad_file", f"{one_line(str(path), 500)} is not a file.")
    with path.open("rb") as file:
        content = file.read(_MOST_BYTES + 1) if path.stat().st_size <= _MOST_BYTES else None
    if content is None or len(content) > _MOST_BYTES:
        raise BadInput(
            "too_large", f"{path.name} is over the limit of {_MOST_BYTES >> 20} MiB. Split it."
        )
    batch, decoder = Batch(), msgspec.json.Decoder(Line)
    for number, text in enumerate(content.splitlines(), 1):
        try:
            if len(text) > _MOST_LINE_BYTES:
                raise ValueError(f"it is over the limit of {_MOST_LINE_BYTES >> 20} MiB")
            if text.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
                raise ValueError("the file is UTF-16; save it as UTF-8")
            if text := text.removeprefix(codecs.BOM_UTF8).strip():
                line = decoder.decode(text)
                if {"receipt", "result"} <= line.keys():
                    raise ValueError("it is an envelope; run `export` without --json")
                is_an_event = "event_type" in line and "title" not in line
                (
                    own if line.get("_type") == own.TYPE else rust_decapod if is_an_event else beads
                ).take(batch, line)
        except (ValueError, msgspec.DecodeError, RecursionError) as error:
            problem = one_line(str(error).replace("`$.", "`"), 300)
            raise BadInput(
                "bad_file", f"{path.name}, line {number}: {problem}. Nothing was imported."
            ) from None
    rust_decapod.finish(batch)
    return batch


def _event(task: Incoming, children: list[str], ids: dict[str, str], here: set[str]) -> Imported:
    created_at = task.created_at or task.updated_at or clock.now()
    updated_at = task.updated_at or created_at
    return Imported(
        title=task.title[:_MOST_TITLE],
        description="\n\n".join(
            filter(None, [task.title * (len(task.title) > _MOST_TITLE), task.description])
        ),
        priority=task.priority,
        tags=list(dict.fromkeys(task.tags)),
        depends_on=[ids[key] for key in task.depends_on],
        parent=ids[task.parent] if task.parent in here and task.parent else None,
        children=[ids[key] for key in children],
        gates=task.gates,
        specs=task.specs,
        ref=task.ref or task.id,
        aliases=[task.id, *task.aliases] if task.ref else task.aliases,
        comments=[
            comment if comment.at else replace(comment, at=created_at) for comment in task.comments
        ],
        imported=task.facts,
        created_by=task.created_by,
        created_at=created_at,
        updated_at=updated_at,
        closed_at=(task.closed_at or updated_at) if task.close_reason else None,
        close_reason=task.close_reason,
        escalation=task.escalation,
    )


def import_tasks(
    session: Session,
    file: Annotated[
        str,
        about("beads' issues.jsonl, Rust decapod's todo.events.jsonl, or our export.", most=4096),
    ],
) -> Reply[Brought]:
    """Bring in another tracker's tasks, in one transaction. Finished ones arrive closed, and none arrives twice."""
    batch = _read(session.caller.path(file))
    added: list[str] = []

    def bring(transaction: Transaction) -> None:
        ids: dict[str, str] = dict(lookup.rows(session.ledger, _KNOWN))
        for task in list(batch.tasks.values()):
            # An export from elsewhere may have a task that both repositories took from a third.
            twin = (
                lookup.get(session.ledger, ids[task.ref]) if task.ref and task.ref in ids else None
            )
            if task.id in ids or (twin and twin.created_at == task.created_at):
                ids.setdefault(task.id, twin.id if twin else "")
                del batch.tasks[task.id]
                batch.skipped["a task with this id or ref is already here"] += 1
        here = set(ids)
        added.clear()
        for task, children in session.progress.track(
            list(ordering.awaited_first(batch, here)), "Importing"
        ):
            event = _event(task, children, ids, here)
            # Repeatable, so that two clones that import one file make the same tasks.
            try:
                event_id = transaction.emit(event, repeatable=True)
            except Rejected:  # its parent was here before, and is among what it waits for
                batch.dropped["edge that closes a cycle"] += 1
                event_id = transaction.emit(replace(event, parent=None), repeatable=True)
            ids[task.id] = id_from(event_id)
            added.append(task.id)
        if added:
            transaction.emit(ImportEnded(Path(file).name, len(added)))

    session.ledger.write(TODO, session.actor, bring)
    result = Brought(
        len(added),
        batch.skipped.total(),
        dict(+batch.skipped),
        dict(+batch.dropped) if added else {},
    )
    lines = [f"Imported {count(result.imported, 'task')}."]
    for verb, reasons in (
        ("Skipped", result.skipped_by_reason),
        ("Dropped", result.dropped_by_reason),
    ):
        lines += [f"{verb} {number}: {one_line(reason)}" for reason, number in reasons.items()]
    if paused := [key for key in added if batch.tasks[key].is_held_back]:
        session.notes.add(
            f"Blocked or deferred in the other tracker, but ready here unless they depend on something: {some(paused)}."
        )
    return Reply(result, "\n".join(lines), [Step("todo.ready", "See what can be started.")])


def export(
    session: Session,
    *,
    output: Annotated[str, about("Write to this file, not to stdout.", most=4096)] | None = None,
) -> Reply[Exported]:
    """Write every task as a line of JSON, oldest first, in the form that `import` reads."""
    tasks = sorted(lookup.where(session.ledger, "1"), key=lambda task: (task.created_at, task.id))
    if output is None:
        return Reply(Exported(tasks, len(tasks)), own.lines(tasks), is_data=True)
    files.write_output(
        session.caller.path(output), (own.lines(tasks) + "\n" * bool(tasks)).encode()
    )
    return Reply(
        Exported([], len(tasks)), f"Wrote {count(len(tasks), 'task')} to {one_line(output, 500)}."
    )
