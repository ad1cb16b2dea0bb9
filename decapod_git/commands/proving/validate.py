"""The validate operation: the built-in gates, then the proof plan. It changes no task."""

from collections.abc import Callable
from functools import partial

from msgspec import Struct

from decapod_git.commands import guidance
from decapod_git.commands.proving import advising, coverage, proof, unproven
from decapod_git.errors import Refusal, Step, reporting
from decapod_git.judge import rulebook
from decapod_git.judge.case import Case, Destination
from decapod_git.judge.verdict import Verdict, judge
from decapod_git.reports import Notes, Report
from decapod_git.subsystems.audit import contract
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.constitution import documents
from decapod_git.subsystems.declare import Reply
from decapod_git.subsystems.federation import invariants
from decapod_git.subsystems.proof import render
from decapod_git.subsystems.proof.change import of_task
from decapod_git.subsystems.proof.model import GateResult
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.todo import heartbeat, intent
from decapod_git.subsystems.todo.model import Task
from decapod_git.subsystems.workspace import worktrees

# The judge's rules that have a line of their own in the answer.
_SHOWN_RULES = {
    "Secrets Gate": rulebook.SECRETS,
    "Guarded Paths Gate": rulebook.APPROVAL,
    "Decisions Gate": rulebook.DECISIONS,
}


class Validation(Struct):
    gates: list[GateResult]
    unproven_trunk_commits: list[str]
    ungated: list[str] = []


def _refusal_of(check: Callable[[], None]) -> Refusal | None:
    try:
        check()
    except Refusal as refusal:
        return refusal
    return None


def _of_the_workspace(caller: Caller, notes: Notes) -> dict[str, Refusal | None]:
    checks = {
        "Workspace Protection Gate": partial(worktrees.require_own_worktree, caller),
        "Clean Workspace Gate": partial(worktrees.require_committed, caller, notes),
    }
    return {name: _refusal_of(check) for name, check in checks.items()}


def _of_the_change(verdict: Verdict | None) -> dict[str, Refusal | None]:
    refusals: dict[str, Refusal | None] = {}
    if verdict is None:
        return refusals
    for name, rule in _SHOWN_RULES.items():
        finding = verdict.of(rule)
        refusals[name] = finding.refusal() if finding else None
    return refusals


def _of_the_ledger(caller: Caller) -> dict[str, Refusal | None]:
    task = worktrees.task_here(caller)
    checks: dict[str, Callable[[], None]] = {
        "Graph Invariants Gate": partial(invariants.require, caller.clone.ledger),
        "Heartbeat Invocation Gate": partial(heartbeat.require_alive, caller, task),
        "Control Plane Contract Gate": partial(contract.require_kept, caller.clone),
        "Constitution Integrity Gate": documents.require_unaltered,
    }
    return {name: _refusal_of(check) for name, check in checks.items()}


def _built_in_result(name: str, refusal: Refusal | None) -> GateResult:
    if refusal is None:
        return GateResult(name, "passed", kind="built_in")
    return GateResult(name, "failed", kind="built_in", message=refusal.message, hint=refusal.hint)


def _skipped(verdict: Verdict | None) -> list[GateResult]:
    if verdict is None or verdict.case.change.rules.problem:
        return []
    why = "a built-in gate failed"
    checks = verdict.case.checks
    return [GateResult(check.name, "skipped", kind=check.kind, message=why) for check in checks]


def _verdict_on(caller: Caller, commit: str, task: Task | None) -> Verdict:
    change = of_task(caller.clone, task, commit)
    return judge(Case(change, Destination.VERIFIED, caller.name, task))


def _run(session: Session, task: Task | None, result: Validation, report: Report) -> Verdict:
    verdict = None
    if head := session.repo.commit_of("HEAD"):
        verdict = _verdict_on(session.caller, head, task)
    if verdict is None or not verdict.case.change.policy_edit:
        session.trunk.rules.readable()  # only the change that mends it gets further
    if verdict:
        advising.on_change(session.caller, session.notes, verdict.case.change, report)

    of_the_workspace = _of_the_workspace(session.caller, session.notes)
    built_in = of_the_workspace | _of_the_change(verdict) | _of_the_ledger(session.caller)
    result.gates += [_built_in_result(name, refusal) for name, refusal in built_in.items()]
    refusals = [refusal for refusal in built_in.values() if refusal]
    if refusals:
        result.gates += _skipped(verdict)
        if verdict and not any(of_the_workspace.values()):
            proof.require_no_obstacle(verdict, report)  # which has them in the judge's order
        raise refusals[0]

    if verdict is None:
        verdict = _verdict_on(session.caller, session.clone.commit("HEAD"), task)
    proof.require_no_obstacle(verdict, report)
    result.ungated = coverage.remark(verdict.case, report)
    proven = proof.run_gates(session, verdict, report)
    result.ungated = coverage.remark_after_runs(verdict.case, report, result.ungated)
    result.gates += proven.results
    if finding := proven.verdict.first:
        raise proven.refusal(finding, [Step("validate.run", "After a fix: check again.")])
    proven.record(session.actor)
    return proven.verdict


def validate(session: Session) -> Reply[Validation]:
    """Run the built-in gates, then the proof plan, on the last commit."""
    worktrees.require_worktree(session.repo)
    result = Validation([], unproven.on_local_trunk(session.caller))
    report = Report(notes=unproven.notes_on(session.trunk.name, result.unproven_trunk_commits))
    task = worktrees.task_here(session.caller)
    if task and (task.holder != session.actor or task.landed):
        task = None
    if task and (drifted := intent.drift(session.clone, task)):
        report.notes.append(intent.sentence(task, drifted))

    with reporting(report):
        try:
            verdict = _run(session, task, result, report)
        except Refusal as refusal:
            refusal.result = result
            raise
    if task or verdict.case.change.is_empty:
        steps = guidance.next_steps(session.caller, session.home)
    else:
        steps = guidance.after_verifying(session.clone, None)
    return Reply(result, render.table(result.gates), steps, report=report)
