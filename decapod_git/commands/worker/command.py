"""Running the command in decapod.worker once."""

import os
import shutil
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from decapod_git.errors import Fault, Refusal
from decapod_git.git.process import LOCATION_VARIABLES, environment_without
from decapod_git.git.repo import Repo
from decapod_git.subsystems.proof import process
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.todo import handovers, heartbeat, lookup

_CHECK_SECONDS = 2


def configured(repo: Repo) -> str:
    return repo.config.get("decapod.worker", "").strip()


def run(session: Session, task_id: str, try_number: int, briefing: str, log: Path) -> None:
    """Run the worker in the session's worktree, with the briefing on stdin. Refuse if it fails."""
    repo = session.repo
    seconds = repo.config_seconds("decapod.workerTimeout", "1h")
    shell_command = configured(repo)
    env = environment_without(LOCATION_VARIABLES | {"DECAPOD_OVERRIDE"})
    env["DECAPOD_TASK_ID"] = task_id
    env["DECAPOD_AGENT_ID"] = session.actor
    env["DECAPOD_TRY"] = str(try_number)
    session.progress.say(f"Try {try_number}: running the worker, log {log}")
    with TemporaryDirectory(prefix="decapod-") as folder:
        stdin = Path(folder, "briefing")
        stdin.write_bytes(briefing.encode(errors="replace"))
        command = process.Command(["/bin/sh", "-c", shell_command], env, stdin=stdin)
        ended = process.run(command, repo.path, log, seconds, _until_taken(session, task_id))
    if ended.status == 0:
        return
    log_tail = process.tail(log)
    if ended.status in process.NOT_RUNNABLE and _is_missing(shell_command, log_tail):
        # A fault stops the whole run. Otherwise every task would be escalated in turn.
        raise Fault("worker_failed", f"The command in decapod.worker could not be run: {log_tail}")
    if ended.status is None:
        message = "The worker was stopped for taking too long."
    else:
        message = f"The worker exited with {ended.status}."
    raise Refusal("verification_required", message, "", [], evidence={"log_tail": log_tail})


def _until_taken(session: Session, task_id: str) -> Callable[[], None]:
    """A tick that stops the worker once this clone knows that its task was taken from it."""
    keep_alive = heartbeat.watch(session).tick
    due = time.monotonic() + _CHECK_SECONDS

    def tick() -> None:
        nonlocal due
        keep_alive()
        if time.monotonic() < due:
            return
        due = time.monotonic() + _CHECK_SECONDS
        session.ledger.refresh()
        task = lookup.find(session.ledger, task_id)
        if taken := handovers.taken_from(task, session.actor):
            raise Refusal("claim_required", handovers.why_taken(task, taken), "", [])

    return tick


def _is_missing(shell_command: str, log_tail: str) -> bool:
    """Whether it is the worker's own program that the shell did not find."""
    words = [word for word in shell_command.split() if "=" not in word]
    program = words[0] if words else ""
    return program in log_tail and not shutil.which(os.path.expanduser(program))
