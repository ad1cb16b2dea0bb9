"""One task: run the worker, call `done`, and give a failure back to it a bounded number of times."""

import os
import shutil
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, NamedTuple

from msgspec import Struct

from decapod_git.commands.landing.land import land
from decapod_git.commands.tasks.done import done
from decapod_git.commands.tasks.escalate import escalate
from decapod_git.commands.tasks.start import start
from decapod_git.commands.worker import briefing
from decapod_git.errors import DecapodError, Fault, Refusal
from decapod_git.git.process import LOCATION_VARIABLES, environment_without
from decapod_git.git.repo import Repo
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.health import remediation
from decapod_git.subsystems.proof import process
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.todo import heartbeat, holding, lookup
from decapod_git.subsystems.todo.model import Task
from decapod_git.subsystems.workspace import operations as workspace
from decapod_git.text import count, one_line

# Agents start their shells in sessions of their own. Those still have the worker's environment.
_KILL_STRAYS = 'grep -lzxF -- "$1" /proc/[0-9]*/environ | cut -d/ -f3 | xargs kill -s KILL'
# Gives a new session as the worker's agent, in that folder. Each step gets one, to see what others have done.
Sessions = Callable[[Path | None], closing[Session]]


class Orders(NamedTuple):
    tries: int = 3
    land: bool = False
    push: bool = False


class Worked(Struct):
    task: str
    outcome: Literal["verified", "landed", "escalated", "closed", "released"]
    tries: int = 0
    failures: list[str] = []
    log_path: str | None = None


def command_of(repo: Repo) -> str:
    return repo.config.get("decapod.worker", "").strip()


def account(task: Task, worked: Worked) -> str:
    gates = f" It passed {', '.join(proof.gate for proof in task.proofs)}." * bool(task.proofs)
    lines = [
        f"{task.id} ({one_line(task.title)}) was {worked.outcome} on try {worked.tries} of the worker.{gates}"
    ]
    return "\n".join(
        [
            *lines,
            *(f"Try {number} failed: {text}" for number, text in enumerate(worked.failures, 1)),
        ]
    )


def _run_worker(session: Session, task: Task, worked: Worked, text: str) -> None:
    seconds = session.repo.config_seconds("decapod.workerTimeout", "1h")
    env = environment_without(LOCATION_VARIABLES | {"DECAPOD_OVERRIDE"})
    env |= {
        "DECAPOD_TASK_ID": task.id,
        "DECAPOD_AGENT_ID": session.actor,
        "DECAPOD_TRY": str(worked.tries),
    }
    log = process.new_log(session.repo)
    worked.log_path = str(log)
    session.progress.say(f"Try {worked.tries}: running the worker, log {log}")
    with TemporaryDirectory(prefix="decapod-") as folder:
        Path(folder, "briefing").write_bytes(text.encode(errors="replace"))
        strays = ["/bin/sh", "-c", _KILL_STRAYS, "strays", f"DECAPOD_WORKER_LOG={log}"]
        argv, env = (
            ["/bin/sh", "-c", command_of(session.repo)],
            env | {"DECAPOD_WORKER_LOG": str(log)},
        )
        command = process.Command(argv, env, strays, Path(folder, "briefing"))
        ended = process.run(command, session.repo.path, log, seconds, heartbeat.watch(session).tick)
    program = next((word for word in command_of(session.repo).split() if "=" not in word), "")
    is_missing = ended.status in process.NOT_RUNNABLE and not shutil.which(
        os.path.expanduser(program)
    )
    if is_missing and program in process.tail(log):  # or every task would be escalated in turn
        raise Fault(
            "worker_failed", f"The command in decapod.worker could not be run: {process.tail(log)}"
        )
    if ended.status != 0:
        how = (
            "was stopped for taking too long"
            if ended.status is None
            else f"exited with {ended.status}"
        )
        raise Refusal(
            "verification_required",
            f"The worker {how}.",
            "",
            [],
            evidence={"log_tail": process.tail(log)},
        )


def _finish(sessions: Sessions, path: Path, task_id: str, orders: Orders) -> None:
    with sessions(path) as session:
        done(session, task_id)
    try:
        with sessions(path) as session:
            if orders.land:
                land(session, task_id, push=orders.push)
    except Refusal as refusal:
        if "workspace.update" not in [step.op for step in refusal.steps]:
            raise Refusal(
                refusal.code, refusal.message, refusal.hint, [], evidence={"for_a_person": True}
            ) from None
        with (
            sessions(path) as session,
            suppress(Refusal),
        ):  # so that the worker meets the conflict in its own files
            workspace.update(session)
        refusal.hint = "The trunk has been merged into your branch. Resolve any conflict, mend what fails, and commit."
        raise


def _ended_by_another(
    caller: Caller, task: Task
) -> Literal["landed", "escalated", "closed", "released"] | None:
    """The worker may have escalated or closed the task itself, or lost it."""
    if task.settled:
        return "landed" if task.landed else "closed"
    return "escalated" if task.escalation else "released" if task.holder != caller.name else None


def work_on(sessions: Sessions, task_id: str, orders: Orders) -> Worked:
    """The caller holds the task."""
    worked, feedback = Worked(task_id, "escalated"), None
    with sessions(None) as session:
        if remediation.is_moot(session, lookup.find(session.ledger, task_id)):
            holding.close(session, task_id, reason="The claim's gate passes on the trunk.")
            return Worked(task_id, "closed")
        path = Path(start(session, task_id).result.workspace.path)
    while worked.tries < orders.tries:
        worked.tries += 1
        refusal = None
        try:
            with sessions(path) as session:
                task = lookup.find(session.ledger, task_id)
                _run_worker(
                    session,
                    task,
                    worked,
                    briefing.text(session, task, feedback, orders.tries - worked.tries + 1),
                )
        except Refusal as raised:
            refusal = raised
        with sessions(None) as session:
            if outcome := _ended_by_another(session.caller, lookup.find(session.ledger, task_id)):
                worked.outcome = outcome
                return worked
        try:
            if refusal is None:
                _finish(sessions, path, task_id, orders)
                worked.outcome = "landed" if orders.land else "verified"
                return worked
        except Refusal as raised:
            refusal = raised
        feedback = "\n".join(
            filter(None, [refusal.message, refusal.evidence.get("log_tail"), refusal.hint])
        )
        worked.failures.append(
            f"{refusal.code}: {one_line(refusal.message.partition(' Log: ')[0], 500)}"
        )
        if "for_a_person" in refusal.evidence:  # nothing that the worker could mend
            worked.outcome = "verified"
            return worked
    with sessions(None) as session:
        try:
            escalate(
                session,
                task_id,
                reason=f"The worker failed {count(worked.tries, 'time')}. {worked.failures[-1]}",
            )
        except DecapodError:
            worked.outcome = (
                _ended_by_another(session.caller, lookup.find(session.ledger, task_id))
                or "released"
            )
    return worked
