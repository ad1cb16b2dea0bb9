"""The work operation."""

from typing import Annotated

from msgspec import Meta, Struct

from decapod_git.commands.worker import crew, job
from decapod_git.errors import BadInput, Step
from decapod_git.subsystems.declare import Reply, about
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.todo import lookup
from decapod_git.subsystems.todo.model import Task
from decapod_git.text import one_line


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
    """Have the command in git config decapod.worker do and commit your tasks and the ready ones; prove each."""
    if not job.command_of(session.repo):
        raise BadInput(
            "no_worker",
            "No worker is set. Name an agent's command with `git config decapod.worker COMMAND`.",
        )
    agent = session.caller.named_agent or crew.new_name()
    session.trunk.newest()
    runs = crew.Crew(session, agent, job.Orders(tries, land or push, push), max_tasks).run(jobs)
    tasks = lookup.load(session.ledger, [run.task for run in runs])
    lines = [
        f"{task.id}  {run.outcome:<9}  try {run.tries}  {one_line(task.title)}"
        + (f"\n    {one_line(task.escalation, 300)}" if task.escalation else "")
        + (
            f"\n    Not landed. {run.failures[-1]}"
            if (land or push) and run.outcome == "verified"
            else ""
        )
        for task, run in zip(tasks, runs, strict=True)
    ]
    if not runs and (
        held := lookup.where(session.ledger, "state = 'executing' AND NOT attempted", limit=1)
    ):
        session.notes.add(
            f"{held[0].id} is assigned to {one_line(held[0].holder or '')}; `work --agent` with that name does it."
        )
    steps = [
        Step("land", "Land it.", {"id": run.task}) for run in runs if run.outcome == "verified"
    ][:2]
    return Reply(
        Work(tasks, runs, agent),
        "\n".join(lines) or "No task is ready.",
        [*steps, Step("status", "See where things stand.")],
    )
