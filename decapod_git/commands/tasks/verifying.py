"""Proving a task's commit, and recording that it is done and then verified."""

from msgspec import Struct
from msgspec.structs import replace

from decapod_git import clock
from decapod_git.commands import guidance
from decapod_git.commands.proving import advising, coverage, proof
from decapod_git.commands.proving.proof import Proof
from decapod_git.commands.runs.records import Run
from decapod_git.errors import Fault, Refusal, Step, reporting
from decapod_git.git import history
from decapod_git.judge import rulebook
from decapod_git.judge.case import Case, Destination
from decapod_git.judge.verdict import Verdict, judge
from decapod_git.ledger.events import Event, Rejected
from decapod_git.ledger.store import Transaction
from decapod_git.reports import Report
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.declare import Reply
from decapod_git.subsystems.proof import loops, render
from decapod_git.subsystems.proof.change import Change, of_task
from decapod_git.subsystems.proof.model import GateResult
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.todo import claims, events, intent, landed, lessons, lookup, stacks
from decapod_git.subsystems.todo.model import Attempt, Citation, Evidence, Task
from decapod_git.subsystems.todo.render import evidence_lines
from decapod_git.subsystems.todo.stream import TODO
from decapod_git.subsystems.workspace import stacking
from decapod_git.text import one_line, some


class Finished(Struct):
    """`ungated` are the changed source files that fall under no gate.

    With a `run`, nothing is decided yet.
    """

    task: Task
    gates: list[GateResult]
    lesson: str | None = None
    evidence: Evidence | None = None
    ungated: list[str] = []
    run: Run | None = None


def change_of(session: Session, task: Task, head: str) -> tuple[Task, Change]:
    """Refuses if there is nothing to prove."""
    change = Change(session.clone, head, session.trunk.base_of(head))
    if task.stacked_on:
        task, change = _as_stacked(session, task, change)
    _require_a_change(change, task)
    return task, change


def finish(
    session: Session, task: Task, head: str, lesson: str | None, untested: str | None
) -> Reply[Finished]:
    claim = claims.require_holder(session.caller, task, "done")
    task, change = change_of(session, task, head)
    report = Report(notes=_notes_on_changed_specs(change, task))
    finished = Finished(task, [])
    with reporting(report):
        verdict = judge(Case(change, Destination.VERIFIED, session.actor, task))
        # Before it is recorded, or it would come before its reviewer again.
        if task.sent_back and (unchanged := verdict.of(rulebook.CHANGES_REQUESTED)):
            raise unchanged._replace(result=finished).refusal()
        if not _can_be_reviewed(verdict):
            proof.require_no_obstacle(verdict, report)
        advising.on_change(session.caller, session.notes, change, report)
        try:
            _prove(session, verdict, claim, untested, finished, report)
            if lesson:
                finished.lesson = lessons.lesson(
                    session.caller, task, lesson, head, report.attestations
                )
        except Refusal as refusal:
            _add_standing(session.caller, refusal, finished, report)
            raise
        except Fault as fault:
            if fault.code == "setup_failed":
                fault.steps = _after_failed_setup(task)
            raise
        finally:
            session.home.push()
        task = finished.task = lookup.find(session.ledger, task.id)
        if task.state != "verified" or task.holder != session.actor:
            raise _overtaken(session.caller, task, head)  # the home remote had other news

    lines = [render.table(finished.gates)]
    if finished.ungated:
        lines.append(f"{'no gate':<8} {some(finished.ungated)}")
    if finished.evidence:
        lines += evidence_lines(finished.evidence)
    lines.append(f"Verified {task.id}: {one_line(task.title)}")
    if finished.lesson:
        lines.append(f"Recorded the lesson {finished.lesson}.")
    steps = guidance.after_verifying(session.clone, task)
    return Reply(finished, "\n".join(lines), steps, report=report)


def _as_stacked(session: Session, task: Task, whole: Change) -> tuple[Task, Change]:
    """The task with what it now stands on, and its own part of the change."""
    stacking.require_no_rebase(session.repo)
    landed.notice(session.caller)
    task = stacking.follow_branch(session.clone, task, whole.commit)
    stacking.require_own_change(session.caller, task, whole.commit)
    session.notes.extend(stacks.news(session.clone, task))
    if task.stacked_on is None:
        return task, whole
    return task, of_task(session.clone, task, whole.commit)


def _after_failed_setup(task: Task) -> list[Step]:
    """The cause may be the network, or a dependency that the change declares."""
    stuck = {"id": task.id, "reason": "Cannot make the setup command pass."}
    return [
        Step("done", "Once the cause is mended, and any fix committed.", {"id": task.id}),
        Step("todo.escalate", "Ask a person.", stuck),
    ]


def _can_be_reviewed(verdict: Verdict) -> bool:
    """Whether to record the commit as the task's work, which puts it before a person."""
    if verdict.case.change.rules.problem:
        return verdict.obstacle is None
    return verdict.of(rulebook.SECRETS) is None and verdict.of(rulebook.NO_GATE) is None


def _prove(
    session: Session,
    verdict: Verdict,
    claim: str,
    untested: str | None,
    finished: Finished,
    report: Report,
) -> None:
    """Fills in `finished` as far as it gets."""
    asked = intent.of(session.clone, finished.task)
    task = _say_done(session.caller, verdict.case.change, finished.task, claim)
    proof.require_no_obstacle(verdict, report)
    finished.ungated = coverage.remark(verdict.case, report)
    proven = proof.run_gates(session, verdict, report, always_grade=True)
    finished.ungated = coverage.remark_after_runs(verdict.case, report, finished.ungated)
    finished.gates = proven.results
    finished.evidence = proven.evidence
    if untested and not proven.verdict.of(rulebook.EVIDENCE):
        if task.untested is None:
            report.notes.append("--untested was not needed, so its reason is not recorded.")
        untested = None
    if finding := proven.verdict.first:
        task = _keep_grade(session.caller, task, claim, proven.evidence, untested)
        case = Case(verdict.case.change, Destination.VERIFIED, session.actor, task)
        if finding is proven.verdict.of(rulebook.EVIDENCE):
            finding = judge(case).of(rulebook.EVIDENCE) or finding  # which now sees the reason
        elif proven.evidence:
            report.notes.append(evidence_lines(proven.evidence)[0])
        retry = Step("done", "After a fix: prove it again.", {"id": task.id})
        raise proven.refusal(finding, [retry])
    proven.record(session.actor, replace(task, intent=asked))
    _verify(session.caller, task, claim, proven, asked)


def _add_standing(caller: Caller, refusal: Refusal, finished: Finished, report: Report) -> None:
    """Say where the task stands, and send an agent that keeps failing to a person."""
    task = lookup.find(caller.clone.ledger, finished.task.id)
    refusal.result = replace(finished, task=task)
    if not finished.gates:
        return
    if escalate := loops.way_out(caller.clone.ledger, caller.name, task, report):
        refusal.steps = escalate + [step for step in refusal.steps if step.op != "todo.escalate"]


def _require_a_change(change: Change, task: Task) -> None:
    if task.landed:
        steps = [claims.other_work(change.ledger)]
        message = f"{task.id} has landed already."
        raise Refusal("no_changes", message, "New work needs a new task.", steps)
    if change.is_empty:
        reason = "End it without proof, if nothing needs to change."
        steps = [
            Step("todo.show", "Read what is asked.", {"id": task.id}),
            Step("todo.close", reason, {"id": task.id}, ["reason"]),
        ]
        below = task.stacked_on.task if task.stacked_on else change.clone.trunk.name
        raise Refusal(
            "no_changes",
            f"This branch changes nothing that {below} does not have, "
            "so there is nothing to prove.",
            "Make the change and commit it, or close the task.",
            steps,
        )


def _notes_on_changed_specs(change: Change, task: Task) -> list[str]:
    if not task.specs or change.base is None:
        return []
    trunk = change.clone.trunk
    moved = history.changes(change.repo, trunk.base_of(change.commit), trunk.newest())
    names = [file.path for file in moved if file.path in task.specs]
    if not names:
        return []
    return [
        f"The trunk has a newer {some(names)} than this branch. "
        "The proof is taken to answer that one."
    ]


def _overtaken(caller: Caller, task: Task, commit: str) -> Refusal:
    claims.require_holder(caller, task, "done")
    if request := task.open_request:
        from decapod_git.judge.rules import sent_back

        if request.tree == caller.clone.repo.tree_of(commit):
            return sent_back.finding_for(task, request, caller.name).refusal()
    message = f"{task.id} changed while it was being proven."
    steps = [Step("done", "Prove it again.", {"id": task.id})]
    return Refusal("verification_required", message, "Prove it again.", steps)


def _record(caller: Caller, task: Task, commit: str, happened: list[Event]) -> Task:
    ledger = caller.clone.ledger

    def emit(transaction: Transaction) -> None:
        for event in happened:
            transaction.emit(event)

    try:
        ledger.write(TODO, caller.name, emit)
    except Rejected:
        raise _overtaken(caller, lookup.find(ledger, task.id), commit) from None
    return lookup.find(ledger, task.id)


def _say_done(caller: Caller, change: Change, task: Task, claim: str) -> Task:
    is_said = task.done_event and task.work and task.work.commit == change.commit
    if is_said and not task.lapsed(clock.now()):
        return task
    happened: list[Event] = []
    if caller.branch and caller.branch != task.branch:
        happened.append(events.Started(task.id, claim, Attempt(caller.branch, change.base)))
    work = landed.describe(change.repo, change.commit, change.base)
    happened.append(events.Done(task.id, claim, work, evidence=None))
    return _record(caller, task, change.commit, happened)


def _keep_grade(
    caller: Caller, task: Task, claim: str, evidence: Evidence | None, untested: str | None
) -> Task:
    """Have the task show the grade of work that was refused, and any reason given for it."""
    untested = untested or task.untested
    if evidence is None or task.work is None:
        return task
    if task.evidence_of_work == evidence and task.untested == untested:
        return task
    graded = events.Done(task.id, claim, task.work, evidence, untested)
    return _record(caller, task, task.work.commit, [graded])


def _citations(proven: Proof) -> list[Citation]:
    citations = []
    for check, result in zip(proven.verdict.case.checks, proven.results, strict=True):
        assert result.tree and result.attestation
        must_fail = check.kind == "fails_first"
        citations.append(
            Citation(check.name, check.definition, result.tree, result.attestation, must_fail)
        )
    return citations


def _verify(caller: Caller, task: Task, claim: str, proven: Proof, asked: dict[str, str]) -> None:
    proofs = _citations(proven)
    is_the_same = task.proofs == proofs and task.intent == asked
    if task.state == "verified" and is_the_same and task.evidence_of_work == proven.evidence:
        return
    done_event = task.done_event or ""
    event = events.Verified(task.id, claim, done_event, task.gates, proofs, asked, proven.evidence)
    if task.changes_requested:
        event = replace(event, answers=task.changes_requested.id)
    _record(caller, task, proven.verdict.case.change.commit, [event])
