"""Waiting for a detached run to end."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager

from msgspec import Struct

from decapod_git import clock, files
from decapod_git.commands.runs import records, steps
from decapod_git.commands.runs.records import Record, Run
from decapod_git.errors import Refusal
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.todo import heartbeat

_POLL_SECONDS = 0.05


class OneRun(Struct):
    run: Run


def still_running(record: Record) -> Refusal:
    run = record.run
    doing = "Stopping" if record.is_cancelled else record.doing
    return Refusal(
        "still_running",
        f"{run.id}, the `{run.op}` of {run.subject} that began {clock.ago(run.since)}, "
        f"has not ended. {doing}.",
        "Wait for it. It goes on whether or not anyone does.",
        [steps.wait(run), steps.cancel(run)],
        evidence={"run": run.id, "doing": doing},
        result=OneRun(run),
    )


def until_ended(session: Session, record: Record, seconds: float = math.inf) -> None:
    """Stopping this wait does not stop the run."""
    watch = heartbeat.watch(session)
    deadline = time.monotonic() + seconds
    said = None
    while record.is_live:
        if time.monotonic() >= deadline:
            raise still_running(record)
        doing = record.doing
        if doing != said:
            watch.say(doing)
            said = doing
        watch.tick()
        time.sleep(_POLL_SECONDS)
    session.ledger.refresh()
    session.clone.reread_trunk()


@contextmanager
def alone(session: Session, task_id: str, tree: str) -> Iterator[None]:
    """Let another `done` on this tree end first, so that its passes are reused.

    That may be one that was not detached, and that a shell tool gave up on and left running.
    """
    lock = records.folder_of(session.repo) / f"{task_id}-{tree}.lock"
    watch = None
    while True:
        with files.locked_if_free(lock) as is_taken:
            if is_taken:
                if watch:
                    session.ledger.refresh()
                    session.clone.reread_trunk()
                try:
                    yield
                finally:
                    lock.unlink(missing_ok=True)
                return
        if watch is None:
            watch = heartbeat.watch(session)
            watch.say("Waiting for another `done` on this tree")
        watch.tick()
        time.sleep(_POLL_SECONDS)
