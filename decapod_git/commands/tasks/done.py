"""The done operation: the only way for a task to become verified."""

from typing import Annotated, Any

from decapod_git.commands.runs import launching, outcomes, records, waiting
from decapod_git.commands.runs.launching import Request
from decapod_git.commands.runs.records import Record
from decapod_git.commands.tasks import in_hand, verifying
from decapod_git.commands.tasks.verifying import Finished
from decapod_git.ledger.screening import require_no_secret
from decapod_git.subsystems.declare import MOST_TEXT, Detach, Reply, TaskId, about
from decapod_git.subsystems.proof.model import Gates
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.setup import hooks
from decapod_git.subsystems.todo import claims, lookup
from decapod_git.subsystems.workspace import worktrees
from decapod_git.text import required


def done(
    session: Session,
    id: TaskId | None = None,
    *,
    lesson: Annotated[
        str,
        about(
            "What the work taught. It is recorded, citing the proof, if that passes.",
            most=MOST_TEXT,
        ),
    ]
    | None = None,
    untested: Annotated[
        str,
        about("Why no test can show this fix or feature. It then waits for a person.", most=2000),
    ]
    | None = None,
    detach: Detach = False,
) -> Reply[Finished]:
    """Say that a task is done, and have its gates run on the last commit.

    It is verified only if they all pass; a fix or a feature, only if some test also fails without
    the change.
    """
    if lesson is not None:
        required(lesson, "The lesson")
    if untested is not None:
        required(untested, "The reason for --untested")
    # These are written last, so say now what the ledger would say after the gates have run.
    require_no_secret({"lesson": lesson, "untested": untested})
    hooks.reinstate(session.repo, session.notes)
    session.home.pull(trunk=True)
    task = in_hand.find(session.caller, id)
    claims.require_holder(session.caller, task, "done")
    worktrees.require_committed(session.caller, session.notes)
    head = session.clone.commit("HEAD")

    params = launching.given({"id": task.id, "lesson": lesson, "untested": untested})
    request = Request("done", task.id, head, params)
    if detach:
        task, _ = verifying.change_of(session, task, head)
        return launching.detach(session, request, lambda run: Finished(task, [], run=run))
    if record := launching.under_way(session.caller, request):
        session.notes.add(f"Joined {record.run.id}, which was proving this tree already.")
        waiting.until_ended(session, record)
        if outcomes.exists(record):
            return outcomes.replay(session, record, Finished, Gates)
    _outlast(session, records.of(session.repo, "done", task.id), head)
    return _finish(session, task.id, head, lesson, untested)


def in_the_background(session: Session, record: Record) -> Reply[Finished]:
    """It proves the commit that it was started on, whatever the workspace holds by now."""
    run = record.run
    of_task = records.of(session.repo, "done", run.subject)
    earlier = [one for one in of_task if one.order.nanoseconds < record.order.nanoseconds]
    _outlast(session, earlier, run.commit)
    params: dict[str, Any] = record.order.params
    return _finish(session, run.subject, run.commit, params.get("lesson"), params.get("untested"))


def _finish(
    session: Session, task_id: str, commit: str, lesson: str | None, untested: str | None
) -> Reply[Finished]:
    with waiting.alone(session, task_id, session.repo.tree_of(commit)):
        task = lookup.find(session.ledger, task_id)
        return verifying.finish(session, task, commit, lesson, untested)


def _outlast(session: Session, earlier: list[Record], commit: str) -> None:
    """A run on the same tree leaves passes to reuse. One on another could only be overtaken."""
    for record in earlier:
        if record.is_live:
            if record.order.tree != session.repo.tree_of(commit):
                record.cancel()
                session.notes.add(f"Cancelled {record.run.id}, which was proving earlier work.")
            waiting.until_ended(session, record)
        record.mark_seen()
