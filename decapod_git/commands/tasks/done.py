"""The done operation: the only way for a task to become verified."""

from typing import Annotated

from msgspec import Struct
from msgspec.structs import replace

from decapod_git import clock
from decapod_git.commands import guidance
from decapod_git.commands.landing import verified
from decapod_git.errors import BadInput, Refusal, Step
from decapod_git.git import history
from decapod_git.judge import decisions, refusals
from decapod_git.ledger.events import Event, Rejected
from decapod_git.subsystems.declare import MOST_TEXT, Reply, TaskId, about
from decapod_git.subsystems.proof import loops, proving
from decapod_git.subsystems.proof.change import Change, Check
from decapod_git.subsystems.proof.model import GateResult
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.setup import hooks
from decapod_git.subsystems.sharing import home
from decapod_git.subsystems.todo import claims, events, intent, landed, lessons, lookup
from decapod_git.subsystems.todo.model import HELD, Attempt, Citation, Task
from decapod_git.subsystems.todo.stream import TODO
from decapod_git.subsystems.workspace import worktrees
from decapod_git.text import one_line, required, some


class Finished(Struct):
    task: Task
    gates: list[GateResult]
    lesson: str | None = None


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
) -> Reply[Finished]:
    """Say that a task is done, and have its gates run on the last commit. It is verified only if they all pass."""
    lesson = None if lesson is None else required(lesson, "The lesson")
    hooks.reinstate(session)
    home.pull(session, trunk=True)
    task = _task(session, id)
    _require_its_workspace(session, task)
    claim = claims.require_holder(session, task, "done")
    worktrees.require_committed(session)
    head = session.commit("HEAD")
    change = Change(session, head, session.trunk.base_of(head))
    _require_a_change(change, task)
    if change.rules.problem:
        refusals.require_approval(change, task)
    checks = change.plan(task)
    refusals.require_gates(change, checks, task)
    refusals.require_no_secrets(change, task)
    decisions.advise(change)
    asked, lesson_id = intent.of(session, task), None
    _mention_changed_specs(change, task)
    results: list[GateResult] = []
    try:
        task = _say_done(change, task, claim)
        decisions.require_respected(change, task)
        refusals.require_approval(change, task)
        results = proving.prove(change, checks)
        refusals.require_passes(
            change,
            checks,
            results,
            [Step("done", "After a fix: prove it again.", {"id": task.id})],
            task,
        )
        proving.summarise(change, results, replace(task, intent=asked))
        _verify(change, task, claim, checks, results, asked)
        lesson_id = lesson and lessons.lesson(session, task, lesson, head, session.evidence)
    except Refusal as refusal:
        refusal.result = Finished(lookup.find(session, task.id), results)
        if escalate := loops.way_out(session, task) if results else []:
            refusal.steps = escalate + [
                step for step in refusal.steps if step.op != "todo.escalate"
            ]
        raise
    finally:
        home.push(session)
    task = lookup.find(session, task.id)
    if task.state != "verified" or task.holder != session.actor:  # the home remote had other news
        raise _overtaken(session, task)
    text = f"{proving.table(results)}\nVerified {task.id}: {one_line(task.title)}"
    text += f"\nRecorded the lesson {lesson_id}." if lesson_id else ""
    return Reply(Finished(task, results, lesson_id), text, guidance.after_verifying(session, task))


def _task(session: Session, given: str | None) -> Task:
    if given is not None:
        return lookup.find(session, given)
    if task := worktrees.task_here(session):
        return task
    held = lookup.held_by(session, session.actor)
    held = (
        [task for task in held if task.branch == session.branch]
        or [task for task in held if task.state in HELD]
        or held
    )
    if len(held) > 1:
        steps = [Step("done", "Prove this one.", {"id": task.id}) for task in held[:5]]
        raise BadInput(
            "ambiguous_id",
            f"Say which of your tasks is done: {some([task.id for task in held])}.",
            steps,
        )
    if held:
        return held[0]
    if refusal := worktrees.commit_refusal(session):
        theirs = guidance.maybe_own(session)
        refusal.steps[:0] = [
            Step("done", f"If you started {p.task}: prove it.", cwd=str(p.path)) for p in theirs
        ]
        refusal.hint = "Run `git decapod done` in the task's workspace." if theirs else refusal.hint
        raise refusal
    steps = [
        Step("validate.run", "Prove this branch, which needs no task."),
        claims.other_work(session),
    ]
    raise Refusal(
        "claim_required",
        f"You ({one_line(session.actor)}) hold no task.",
        "Claim one first.",
        steps,
    )


def _require_its_workspace(session: Session, task: Task) -> None:
    if session.named_agent or not worktrees.of_task(session, task):
        claims.require_holder(session, task, "done")
    worktrees.require_worktree(session)
    refusal, other = worktrees.commit_refusal(session), worktrees.task_here(session)
    if not refusal and other and other.id != task.id:
        refusal = Refusal(
            "workspace_required", f"This is the workspace of {other.id}, not of {task.id}.", "", []
        )
    if refusal:
        refusal.hint = f"Run `git decapod done` in the workspace of {task.id}."
        refusal.steps = verified.steps_in_workspace(session, task, "done", "Prove it there.") or [
            worktrees.ENSURE
        ]
        raise refusal


def _require_a_change(change: Change, task: Task) -> None:
    session = change.session
    if task.landed:
        message = f"{task.id} has landed already."
        raise Refusal(
            "no_changes", message, "New work needs a new task.", [claims.other_work(session)]
        )
    if change.is_empty:
        close = Step(
            "todo.close",
            "End it without proof, if nothing needs to change.",
            {"id": task.id},
            ["reason"],
        )
        raise Refusal(
            "no_changes",
            f"This branch changes nothing that {session.trunk.name} does not have, so there is nothing to prove.",
            "Make the change and commit it, or close the task.",
            [Step("todo.show", "Read what is asked.", {"id": task.id}), close],
        )


def _mention_changed_specs(change: Change, task: Task) -> None:
    session = change.session
    moved = (
        history.changes(change.repo, change.base, session.trunk.newest())
        if task.specs and change.base
        else []
    )
    if names := [file.path for file in moved if file.path in task.specs]:
        session.note(
            f"The trunk has a newer {some(names)} than this branch. The proof is taken to answer that one."
        )


def _overtaken(session: Session, task: Task) -> Refusal:
    claims.require_holder(session, task, "done")
    message = f"{task.id} changed while it was being proven."
    return Refusal(
        "verification_required",
        message,
        "Prove it again.",
        [Step("done", "Prove it again.", {"id": task.id})],
    )


def _record(session: Session, task: Task, *happened: Event) -> Task:
    try:
        session.ledger.write(
            TODO, session.actor, lambda transaction: list(map(transaction.emit, happened))
        )
    except Rejected:
        raise _overtaken(session, lookup.find(session, task.id)) from None
    return lookup.find(session, task.id)


def _say_done(change: Change, task: Task, claim: str) -> Task:
    session = change.session
    if (
        task.done_event
        and task.work
        and task.work.commit == change.commit
        and not task.lapsed(clock.now())
    ):
        return task
    moved = session.branch and session.branch != task.branch
    started = (
        [events.Started(task.id, claim, Attempt(session.branch or "", change.base))]
        if moved
        else []
    )
    return _record(
        session,
        task,
        *started,
        events.Done(task.id, claim, landed.describe(change.repo, change.commit, change.base)),
    )


def _verify(
    change: Change,
    task: Task,
    claim: str,
    checks: list[Check],
    results: list[GateResult],
    asked: dict[str, str],
) -> None:
    proofs = [
        Citation(
            check.name,
            check.definition,
            result.tree or "",
            result.attestation or "",
            check.kind == "fails_first",
        )
        for check, result in zip(checks, results, strict=True)
    ]
    if task.state != "verified" or (task.proofs, task.intent) != (proofs, asked):
        _record(
            change.session,
            task,
            events.Verified(task.id, claim, task.done_event or "", task.gates, proofs, asked),
        )
