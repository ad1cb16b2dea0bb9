"""Operations that read tasks."""

from collections.abc import Collection, Sequence
from typing import Annotated, Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from decapod_git import clock
from decapod_git.errors import Step
from decapod_git.ledger import fulltext
from decapod_git.subsystems.declare import Limit, Reply, TaskId, about
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.todo import intent, landed, lookup, render
from decapod_git.subsystems.todo.index import SEARCH
from decapod_git.subsystems.todo.model import PRIORITIES, Priority, Task, TaskState
from decapod_git.subsystems.todo.render import Tasks
from decapod_git.subsystems.todo.stream import TODO
from decapod_git.text import one_line

ADD_A_TASK = Step("todo.add", "Add a task.", required=["title"])
SEE_READY = Step("todo.ready", "See what can be started.")


class Shown(Struct):
    task: Task
    ready: bool
    not_ready_because: list[str]
    drift: list[str]


class Log(Struct):
    events: list[dict[str, Any]]


def _as_it_is(tasks: Sequence[Task], unrecorded: Collection[str]) -> list[Task]:
    return [replace(task, landed=True) if task.id in unrecorded else task for task in tasks]


def show(session: Session, id: TaskId) -> Reply[Shown]:
    """Show a task, and why it is not ready."""
    unrecorded = landed.notice(session.caller)
    (task,) = _as_it_is([lookup.find(session.ledger, id)], unrecorded)
    reasons = lookup.why_not_ready(session.ledger, task, unrecorded)
    steps = [] if reasons else [Step("start", "Claim it and make its workspace.", {"id": task.id})]
    if drifted := intent.drift(session.clone, task):
        session.notes.add(intent.sentence(task, drifted))
    elif task.state == "verified" and not task.landed:
        steps.append(Step("land", "Merge it into the trunk.", {"id": task.id}))
    return Reply(Shown(task, not reasons, reasons, drifted), render.detail(task, reasons), steps)


def list_tasks(
    session: Session,
    *,
    state: Annotated[
        Literal[TaskState, "landed"], about("Only tasks in this state, or those that have landed.")
    ]
    | None = None,
    all: Annotated[bool, about("Include verified and closed tasks.")] = False,
    priority: Annotated[Priority, about("Only tasks of this priority.")] | None = None,
    tags: Annotated[list[str], about("Only tasks with all of these tags.", most=100, commas=True)]
    | None = None,
    holder: Annotated[str, about("Only tasks that this agent holds.")] | None = None,
    escalated: Annotated[bool, about("Only tasks that wait for a person.")] = False,
    limit: Limit = 50,
) -> Reply[Tasks]:
    """List tasks by priority, then age. Verified and closed ones are left out unless asked for."""
    unrecorded = landed.notice(session.caller)
    filters: list[tuple[str, object]] = [
        ("landed = ?", 1) if state == "landed" else ("state = ?", state),
        ("holder = ?", holder),
        ("escalated = ?", escalated or None),
    ]
    filters += [
        ("rank = ?", priority and PRIORITIES.index(priority)),
        ("finished = ?", None if all or state or escalated else 0),
    ]
    filters += [("id IN (SELECT task FROM tags WHERE tag = ?)", tag) for tag in tags or ()]
    condition = " AND ".join(clause for clause, value in filters if value is not None) or "1"
    params = [value for _, value in filters if value is not None]
    tasks = _as_it_is(lookup.where(session.ledger, condition, *params, limit=limit), unrecorded)
    total = lookup.total(session.ledger, condition, *params)
    return Reply(
        Tasks(tasks, total),
        render.table(tasks, total, "No tasks."),
        [SEE_READY if tasks else ADD_A_TASK],
    )


def ready(session: Session, *, limit: Limit = 50) -> Reply[Tasks]:
    """List the tasks that can be started now, by priority, then age."""
    tasks, total = lookup.ready(session.ledger, limit, landed.notice(session.caller))
    behind = session.home.if_behind()
    steps = (
        [Step("start", "Claim the first and make its workspace."), *behind]
        if tasks
        else [*behind, ADD_A_TASK]
    )
    return Reply(Tasks(tasks, total), render.table(tasks, total, "No task is ready."), steps)


def search(
    session: Session,
    text: Annotated[
        str, about("Words that must all appear, in any order and letter case.", most=1000)
    ],
    *,
    limit: Limit = 50,
) -> Reply[Tasks]:
    """Search titles, descriptions, comments, tags and refs."""
    ids, total = fulltext.with_all(session.ledger, TODO, SEARCH, text, limit)
    tasks = lookup.load(session.ledger, ids)
    steps = [Step("todo.show", "Read the best match.", {"id": tasks[0].id})] if tasks else []
    return Reply(Tasks(tasks, total), render.table(tasks, total, "No task matches."), steps)


def log(session: Session, id: TaskId) -> Reply[Log]:
    """Show a task's events, oldest first, with any that were rejected."""
    task = lookup.find(session.ledger, id)
    entries = [
        e
        for e in session.ledger.log(TODO, task.id)
        if task.id in (e.body.get("task"), f"t-{e.id[:12]}")
    ]
    lines = [
        f"{clock.brief(entry.body.get('at', ''))}  {one_line(entry.body.get('actor', ''), 40)}  {TODO.sentence(entry)}"
        + (f" ({one_line(entry.rejected)})" if entry.rejected else "")
        for entry in entries
    ]
    return Reply(Log([entry.flat() for entry in entries]), "\n".join(lines))
