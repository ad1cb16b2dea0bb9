"""Starting a detached run, unless the same one is going already."""

import os
import shutil
import time
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from decapod_git import background, clock, files
from decapod_git.commands.runs import outcomes, records, steps, waiting
from decapod_git.commands.runs.records import Op, Order, Record, Run
from decapod_git.git.process import LOCATION_VARIABLES, environment_without
from decapod_git.git.repo import Repo
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.declare import Reply
from decapod_git.subsystems.proof.model import Gates
from decapod_git.subsystems.session import Session

_RUNNER = "decapod_git.frontends.detached"
_ENDED_RUNS_KEPT = 100


class Request(NamedTuple):
    op: Op
    subject: str
    commit: str
    params: dict[str, str | bool]

    def is_answered_by(self, record: Record, caller: Caller) -> bool:
        """A run that was asked for more, such as a lesson, also answers a plain request."""
        run = record.run
        if (run.op, run.subject, run.agent) != (self.op, self.subject, caller.name):
            return False
        if not record.is_about(caller.clone.repo, self.commit):
            return False
        return self.params.items() <= record.order.params.items() and not record.is_cancelled


def given(params: Mapping[str, str | bool | None]) -> dict[str, str | bool]:
    return {name: value for name, value in params.items() if value}


def under_way(caller: Caller, request: Request) -> Record | None:
    for record in records.live(caller.clone.repo):
        if request.is_answered_by(record, caller):
            return record
    return None


def _sweep(repo: Repo) -> None:
    ended = [record for record in records.every(repo) if not record.is_live]
    for record in ended[:-_ENDED_RUNS_KEPT]:
        shutil.rmtree(record.path, ignore_errors=True)


def _new_record(caller: Caller, request: Request) -> Record:
    repo = caller.clone.repo
    run_id = f"r-{os.urandom(4).hex()}"
    order = Order(
        run=Run(run_id, request.op, request.subject, request.commit, caller.name, clock.now()),
        params=request.params,
        tree=repo.tree_of(request.commit),
        agent_flag=caller.agent_flag,
        folder=os.fsencode(repo.path),
        nanoseconds=time.time_ns(),
    )
    return Record(records.folder_of(repo) / run_id, order)


def _start(repo: Repo, record: Record) -> None:
    # The process inherits the lock, so the run is live from before anyone can see it.
    with files.locked(record.lock) as lock, record.log.open("wb") as log:
        record.store()
        env = environment_without(LOCATION_VARIABLES)
        background.start(_RUNNER, str(record.path), cwd=repo.base, env=env, hold=[lock], log=log)


def _launch(caller: Caller, request: Request) -> tuple[Record, bool]:
    """The run that will answer the request, and whether it is new."""
    repo = caller.clone.repo
    with files.locked(repo.private_dir / "runs.lock"):
        if record := under_way(caller, request):
            return record, False
        _sweep(repo)
        record = _new_record(caller, request)
        _start(repo, record)
    return record, True


def detach(session: Session, request: Request, begun: Callable[[Run], object]) -> Reply[Any]:
    """Start the run. `begun` gives the operation's result for one that has not ended."""
    record, is_new = _launch(session.caller, request)
    run = record.run
    result = begun(run)
    if is_new and background.would_be_killed():
        session.notes.add(
            f"This sandbox would have killed {run.id} when the command ended, so the command "
            "stayed with it. There is nothing left to wait for."
        )
        waiting.until_ended(session, record)
        return outcomes.replay(session, record, type(result), Gates)
    work = "Proving" if run.op == "done" else "Landing"
    text = f"{work} {run.subject} at {run.commit[:12]} in the background, as {run.id}."
    if not is_new:
        text += " That run had begun already."
    text += " Nothing is decided until it ends."
    return Reply(result, text, [steps.wait(run), steps.cancel(run)])
