"""One task: run the worker, call `done`, and give a failure back to it a few times."""

from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec import Struct

from decapod_git.commands.landing.land import land
from decapod_git.commands.tasks.done import done
from decapod_git.commands.tasks.escalate import escalate
from decapod_git.commands.tasks.start import start
from decapod_git.commands.worker import briefing, command
from decapod_git.errors import DecapodError, Fault, Refusal
from decapod_git.secret_formats import mask
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.health import remediation
from decapod_git.subsystems.proof import process
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.todo import lookup
from decapod_git.subsystems.todo.closing import close
from decapod_git.subsystems.todo.model import Task
from decapod_git.subsystems.workspace import committing
from decapod_git.text import count, one_line

# Opens a session as the worker's agent, in that folder. Each step gets a new one, so that it sees
# what others have done.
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


def account(task: Task, worked: Worked) -> str:
    """Tell how the work went, for a lesson."""
    summary = (
        f"{task.id} ({one_line(task.title)}) was {worked.outcome} "
        f"on try {worked.tries} of the worker."
    )
    if task.proofs:
        summary += f" It passed {', '.join(proof.gate for proof in task.proofs)}."
    lines = [summary]
    for number, failure in enumerate(worked.failures, 1):
        lines.append(f"Try {number} failed: {failure}")
    return "\n".join(lines)


def work_on(sessions: Sessions, task_id: str, orders: Orders) -> Worked:
    """Have the worker do a task that the caller holds, and escalate it if every try fails."""
    with sessions(None) as session:
        if remediation.is_moot(session, lookup.find(session.ledger, task_id)):
            reason = "The claim's gate passes on the trunk."
            close(session, task_id, reason=reason, dependents="ready")
            return Worked(task_id, "closed")
        worktree = Path(start(session, task_id).result.workspace.path)
    worked = Worked(task_id, "escalated")
    feedback = None
    while worked.tries < orders.tries:
        tries_left = orders.tries - worked.tries
        worked.tries += 1
        refusal = _run_worker(sessions, worktree, worked, feedback, tries_left)
        with sessions(None) as session:
            if outcome := _ended_by_another(session.caller, task_id):
                worked.outcome = outcome
                return worked
        if refusal is None:
            refusal = _finish(sessions, worktree, task_id, orders)
        if refusal is None:
            worked.outcome = "landed" if orders.land else "verified"
            return worked
        feedback = _feedback(refusal)
        cause = mask(refusal.message.partition(" Log: ")[0])
        worked.failures.append(f"{refusal.code}: {one_line(cause, 500)}")
        if "for_a_person" in refusal.evidence:  # nothing that the worker could mend
            worked.outcome = "verified"
            return worked
    _give_up(sessions, worked)
    return worked


def _run_worker(
    sessions: Sessions, worktree: Path, worked: Worked, feedback: str | None, tries_left: int
) -> Refusal | None:
    """Brief the worker and run it. Gives the reason if it failed."""
    try:
        with sessions(worktree) as session:
            task = lookup.find(session.ledger, worked.task)
            text = briefing.text(session, task, feedback, tries_left)
            log = process.new_log(session.repo)
            worked.log_path = str(log)
            command.run(session, task.id, worked.tries, text, log)
    except Refusal as refusal:
        return refusal
    return None


def _finish(sessions: Sessions, worktree: Path, task_id: str, orders: Orders) -> Refusal | None:
    """Prove the task, and land it if ordered to. Gives the reason if that was refused."""
    try:
        with sessions(worktree) as session:
            done(session, task_id)
    except Refusal as refusal:
        return refusal
    except Fault as fault:
        if fault.code != "setup_failed":
            raise
        # It passed when the workspace was made, so the change is the likely cause.
        hint = "Mend what the setup installs or builds, and commit."
        return Refusal("verification_required", fault.message, hint, fault.steps)
    if orders.land:
        return _land(sessions, worktree, task_id, orders.push)
    return None


def _land(sessions: Sessions, worktree: Path, task_id: str, push: bool) -> Refusal | None:
    try:
        with sessions(worktree) as session:
            land(session, task_id, push=push)
    except Refusal as refusal:
        may_be_mended = any(step.op == "workspace.update" for step in refusal.steps)
        # Trunks that conflict are not this task's fault, and would fail every other in turn.
        if not may_be_mended or "diverged" in refusal.evidence:
            evidence = {"for_a_person": True}
            return Refusal(refusal.code, refusal.message, refusal.hint, [], evidence=evidence)
        # Merge now, so that the worker meets the conflict in its own files.
        with sessions(worktree) as session, suppress(Refusal):
            committing.update(session)
        refusal.hint = (
            "The trunk has been merged into your branch. "
            "Resolve any conflict, mend what fails, and commit."
        )
        return refusal
    return None


def _feedback(refusal: Refusal) -> str:
    parts = [refusal.message, refusal.evidence.get("log_tail"), refusal.hint]
    return "\n".join(part for part in parts if part)


def _ended_by_another(
    caller: Caller, task_id: str
) -> Literal["landed", "escalated", "closed", "released"] | None:
    """The outcome, if the worker has escalated or closed the task itself, or lost it."""
    task = lookup.find(caller.clone.ledger, task_id)
    if task.landed:
        return "landed"
    if task.settled:
        return "closed"
    if task.escalation:
        return "escalated"
    if task.holder != caller.name:
        return "released"
    return None


def _give_up(sessions: Sessions, worked: Worked) -> None:
    reason = f"The worker failed {count(worked.tries, 'time')}. {worked.failures[-1]}"
    with sessions(None) as session:
        try:
            escalate(session, worked.task, reason=reason)
        except DecapodError:
            worked.outcome = _ended_by_another(session.caller, worked.task) or "released"
