"""The work operation."""

from collections import Counter
from typing import Annotated

from msgspec import Meta, Struct

from decapod_git.commands import by_pull_request
from decapod_git.commands.landing import divergence
from decapod_git.commands.worker import command, job, pool
from decapod_git.errors import BadInput, Refusal, Step
from decapod_git.ledger.store import Ledger
from decapod_git.reports import Report
from decapod_git.subsystems.declare import Reply, about
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.todo import lookup
from decapod_git.subsystems.todo.model import Task
from decapod_git.subsystems.workspace import worktrees
from decapod_git.text import count, one_line, some

_MOST_LAND_STEPS = 2
_MOST_REWORK_STEPS = 2
_OUTCOMES = ("landed", "verified", "closed", "released", "escalated")


class Work(Struct):
    """`runs` says how each of the tasks went. The `escalated` ones wait for a person."""

    tasks: list[Task]
    runs: list[job.Worked]
    agent: str
    escalated: list[str]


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
    fail_on_escalation: Annotated[
        bool, about("Once all is done, exit with 1 if this run escalated a task.")
    ] = False,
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
    escalated = [run.task for run in runs if run.outcome == "escalated"]
    result = Work(tasks, runs, agent, escalated)

    steps = _steps(session, result, orders)
    if not runs:
        report = Report(notes=_notes_on_assigned_tasks(session.ledger))
        return Reply(result, "No task is ready.", steps, report=report)
    rows = [_row(task, run, orders) for task, run in zip(tasks, runs, strict=True)]
    text = "\n".join([*rows, *_summary(result)])
    if escalated and fail_on_escalation:
        raise Refusal(
            "verification_required",
            f"The worker did not finish {some(escalated)}.",
            "A person has to look at what was escalated. The other tasks are as listed.",
            steps,
            evidence={"escalated": escalated},
            result=result,
            text=text,
        )
    return Reply(result, text, steps)


def _summary(result: Work) -> list[str]:
    tally: Counter[str] = Counter(run.outcome for run in result.runs)
    outcomes = ", ".join(f"{tally[name]} {name}" for name in _OUTCOMES if tally[name])
    lines = [f"{count(len(result.runs), 'task')}: {outcomes}."]
    if result.escalated:
        lines.append(f"Warning: escalated, and waiting for a person: {some(result.escalated)}.")
    return lines


def _steps(session: Session, result: Work, orders: job.Orders) -> list[Step]:
    steps = []
    if result.escalated:
        steps.append(Step("review", "See what was escalated, and why."))
    verified = [run.task for run in result.runs if run.outcome == "verified"]
    session.clone.reread_trunk()
    if verified and divergence.conflicts(session.clone):
        steps += divergence.ways_out(session.clone)
    steps += [Step("land", "Land it.", {"id": task_id}) for task_id in verified[:_MOST_LAND_STEPS]]
    steps += _to_redo(session, orders)[:_MOST_REWORK_STEPS]
    steps += by_pull_request.ask_the_forge(session.clone)
    return [*steps, Step("status", "See where things stand.")]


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
