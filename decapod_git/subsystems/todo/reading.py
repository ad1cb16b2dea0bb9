"""Operations that read tasks."""

from collections.abc import Collection, Sequence
from typing import Annotated, Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from decapod_git import clock
from decapod_git.errors import Step
from decapod_git.ledger import fulltext
from decapod_git.reports import Report
from decapod_git.subsystems.declare import Limit, Reply, TaskId, about
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.todo import intent, landed, lookup, render, stacks
from decapod_git.subsystems.todo.index import SEARCH
from decapod_git.subsystems.todo.model import PRIORITIES, Priority, Task, TaskState, id_from
from decapod_git.subsystems.todo.render import Tasks
from decapod_git.subsystems.todo.stream import TODO
from decapod_git.text import listing, one_line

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
    """Mark as landed the tasks whose landing could not be recorded."""
    shown = []
    for task in tasks:
        if task.id in unrecorded:
            shown.append(replace(task, landed=True))
        else:
            shown.append(task)
    return shown


def show(session: Session, id: TaskId) -> Reply[Shown]:
    """Show a task, and why it is not ready."""
    unrecorded = landed.notice(session.caller)
    (task,) = _as_it_is([lookup.find(session.ledger, id)], unrecorded)
    reasons = lookup.why_not_ready(session.ledger, task, unrecorded)
    steps = []
    if not reasons:
        steps.append(Step("start", "Claim it and make its workspace.", {"id": task.id}))
    report = Report()
    if reasons and task.state == "draft":
        steps += stacks.offer_for(session.ledger, task)
    wait = stacks.waiting(session.clone, task)
    if wait:
        report.notes.append(f"{wait.sentence} {stacks.advice(wait)}")
        steps.append(Step("todo.show", "See what it is stacked on.", {"id": wait.base.id}))
    drifted = intent.drift(session.clone, task)
    if drifted:
        report.notes.append(intent.sentence(task, drifted))
    elif task.state == "verified" and not task.landed and wait is None:
        steps.append(Step("land", "Merge it into the trunk.", {"id": task.id}))
    if task.is_reverted:
        steps.append(Step("todo.reopen", "Have it done again.", {"id": task.id}))
    if task.work:
        steps.append(Step("review", "Read its evidence and its diff.", {"id": task.id}))
    shown = Shown(task, not reasons, reasons, drifted)
    return Reply(shown, render.detail(task, reasons), steps, report=report)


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
    filters: list[tuple[str, object]] = []
    if state == "landed":
        filters.append(("landed = ?", 1))
    elif state:
        filters.append(("state = ?", state))
    if holder is not None:
        filters.append(("holder = ?", holder))
    if escalated:
        filters.append(("escalated = ?", 1))
    if priority:
        filters.append(("rank = ?", PRIORITIES.index(priority)))
    if not (all or state or escalated):
        filters.append(("finished = ?", 0))
    for tag in tags or ():
        filters.append(("id IN (SELECT task FROM tags WHERE tag = ?)", tag))
    condition = " AND ".join(clause for clause, _ in filters) or "1"
    params = [value for _, value in filters]

    tasks = _as_it_is(lookup.where(session.ledger, condition, *params, limit=limit), unrecorded)
    total = lookup.total(session.ledger, condition, *params)
    step = SEE_READY if tasks else ADD_A_TASK
    awaited = lookup.awaited_by_drafts(session.ledger, tasks, unrecorded)
    rows = [render.row(task, awaited.get(task.id, ())) for task in tasks]
    return Reply(Tasks(tasks, total), listing(rows, total, "No tasks."), [step])


def ready(session: Session, *, limit: Limit = 50) -> Reply[Tasks]:
    """List the tasks that can be started now, by priority, then age."""
    tasks, total = lookup.ready(session.ledger, limit, landed.notice(session.caller))
    behind = session.home.if_behind()
    if tasks:
        steps = [Step("start", "Claim the first and make its workspace."), *behind]
    else:
        steps = [*behind, ADD_A_TASK]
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
    steps = []
    if tasks:
        steps.append(Step("todo.show", "Read the best match.", {"id": tasks[0].id}))
    return Reply(Tasks(tasks, total), render.table(tasks, total, "No task matches."), steps)


def log(session: Session, id: TaskId) -> Reply[Log]:
    """Show a task's events, oldest first, with any that were rejected."""
    task = lookup.find(session.ledger, id)
    events = []
    lines = []
    for entry in session.ledger.log(TODO, task.id):
        if task.id not in (entry.body.get("task"), id_from(entry.id)):
            continue  # it only mentions the task
        at = clock.brief(entry.body.get("at", ""))
        actor = one_line(entry.body.get("actor", ""), 40)
        line = f"{at}  {actor}  {TODO.sentence(entry)}"
        if entry.rejected:
            line += f" ({one_line(entry.rejected)})"
        events.append(entry.flat())
        lines.append(line)
    return Reply(Log(events), "\n".join(lines))
