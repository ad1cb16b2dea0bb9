"""The work operation."""

from typing import Annotated

from msgspec import Meta, Struct

from decapod_git.commands.worker import command, job, pool
from decapod_git.errors import BadInput, Step
from decapod_git.ledger.store import Ledger
from decapod_git.reports import Report
from decapod_git.subsystems.declare import Reply, about
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.todo import lookup
from decapod_git.subsystems.todo.model import Task
from decapod_git.subsystems.workspace import worktrees
from decapod_git.text import one_line

_MOST_LAND_STEPS = 2
_MOST_REWORK_STEPS = 2


class Work(Struct):
    """`runs` says how each of the tasks went."""

    tasks: list[Task]
    runs: list[job.Worked]
    agent: str


def work(
    session: Session,
    *,
    max_tasks: Annotated[
        int, Meta(description="Stop after this many; 0 goes on while any is ready.", ge=0)
    ] = 0,
    jobs: Annotated[int, Meta(description="How many tasks to work on at once.", ge=1, le=64)] = 1,
    tries: Annotated[
        int,
        Meta(description="How often the worker may try one before it is escalated.", ge=1, le=100),
    ] = 3,
    land: Annotated[bool, about("Land each task once it is verified.")] = False,
    push: Annotated[bool, about("Land each task, and push the trunk.")] = False,
) -> Reply[Work]:
    """Have the command in git config decapod.worker do and commit your tasks and the ready ones;
    prove each."""
    if not command.configured(session.repo):
        raise BadInput(
            "no_worker",
            "No worker is set. Name an agent's command with `git config decapod.worker COMMAND`.",
        )
    agent = session.caller.named_agent or pool.new_name()
    session.trunk.newest()  # with no trunk, fail before anything is claimed
    orders = job.Orders(tries, land or push, push)
    runs = pool.WorkerPool(session, agent, orders, max_tasks).run(jobs)
    tasks = lookup.load(session.ledger, [run.task for run in runs])
    result = Work(tasks, runs, agent)

    verified = [run.task for run in runs if run.outcome == "verified"]
    steps = [Step("land", "Land it.", {"id": task_id}) for task_id in verified[:_MOST_LAND_STEPS]]
    steps += _to_redo(session, orders)[:_MOST_REWORK_STEPS]
    steps.append(Step("status", "See where things stand."))
    if not runs:
        report = Report(notes=_notes_on_assigned_tasks(session.ledger))
        return Reply(result, "No task is ready.", steps, report=report)
    rows = [_row(task, run, orders) for task, run in zip(tasks, runs, strict=True)]
    return Reply(result, "\n".join(rows), steps)


def _to_redo(session: Session, orders: job.Orders) -> list[Step]:
    """Work is sent back to the run that did it, whose name no later run has by itself."""
    flags = {"land": orders.land, "push": orders.push}
    given = {name: True for name, is_set in flags.items() if is_set}
    steps: dict[str, Step] = {}
    for task in lookup.where(session.ledger, "id IN sent_back AND NOT escalated"):
        holder = task.holder or ""
        if not task.open_request or not holder.startswith(pool.NAME_PREFIX):
            continue
        if worktrees.of_task(session.repo, task):
            why = f"Have the worker change {task.id}, which was sent back."
            steps.setdefault(holder, Step("work", why, {"agent": holder, **given}))
    return list(steps.values())


def _row(task: Task, run: job.Worked, orders: job.Orders) -> str:
    row = f"{task.id}  {run.outcome:<9}  try {run.tries}  {one_line(task.title)}"
    if task.escalation:
        row += f"\n    {one_line(task.escalation, 300)}"
    if orders.land and run.outcome == "verified":
        row += f"\n    Not landed. {run.failures[-1]}"
    return row


def _notes_on_assigned_tasks(ledger: Ledger) -> list[str]:
    notes = []
    for task in lookup.where(ledger, "state = 'executing' AND NOT attempted", limit=1):
        holder = one_line(task.holder or "")
        notes.append(f"{task.id} is assigned to {holder}; `work --agent` with that name does it.")
    return notes
