"""The validate operation: the built-in gates, then the proof plan. It changes no task."""

from collections.abc import Callable
from functools import partial

from msgspec import Struct

from decapod_git.commands import guidance
from decapod_git.commands.proving import unproven
from decapod_git.errors import Refusal, Step
from decapod_git.judge import decisions, refusals
from decapod_git.subsystems.audit import contract
from decapod_git.subsystems.constitution import documents
from decapod_git.subsystems.declare import Reply
from decapod_git.subsystems.federation import invariants
from decapod_git.subsystems.proof import proving
from decapod_git.subsystems.proof.change import from_trunk
from decapod_git.subsystems.proof.model import GateResult
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.todo import heartbeat, intent
from decapod_git.subsystems.workspace import worktrees


class Validation(Struct):
    gates: list[GateResult]
    unproven_trunk_commits: list[str]


def validate(session: Session) -> Reply[Validation]:
    """Run the built-in gates, then the proof plan, on the last commit."""
    worktrees.require_worktree(session)
    report = Validation([], unproven.report(session))
    task = worktrees.task_here(session)
    task = task if task and task.holder == session.actor and not task.landed else None
    change = from_trunk(session, head) if (head := session.repo.commit_of("HEAD")) else None
    if session.trunk.rules.problem and not (change and change.policy_edit):
        session.trunk.rules.readable()
    built_in: dict[str, Callable[[], None]] = {
        "Workspace Protection Gate": lambda: worktrees.require_own_worktree(session),
        "Clean Workspace Gate": lambda: worktrees.require_committed(session),
    }
    if change:
        built_in["Secrets Gate"] = partial(refusals.require_no_secrets, change, task)
        built_in["Guarded Paths Gate"] = partial(refusals.require_approval, change, task)
        built_in["Decisions Gate"] = partial(decisions.require_respected, change, task)
        decisions.advise(change)
    built_in["Graph Invariants Gate"] = partial(invariants.require, session)
    built_in["Heartbeat Invocation Gate"] = partial(
        heartbeat.require_alive, session, worktrees.task_here(session)
    )
    built_in["Control Plane Contract Gate"] = partial(contract.require_kept, session)
    built_in["Constitution Integrity Gate"] = documents.require_unaltered
    if task and (drifted := intent.drift(session, task)):
        session.note(intent.sentence(task, drifted))
    refused = []
    for name, check in built_in.items():
        try:
            check()
            report.gates.append(GateResult(name, "passed", kind="built_in"))
        except Refusal as refusal:
            refused.append(refusal)
            report.gates.append(
                GateResult(
                    name, "failed", kind="built_in", message=refusal.message, hint=refusal.hint
                )
            )
    try:
        if refused:
            planned = change.plan(task) if change and not change.rules.problem else []
            report.gates += [
                GateResult(c.name, "skipped", kind=c.kind, message="a built-in gate failed")
                for c in planned
            ]
            raise refused[0]
        change = change or from_trunk(session, session.commit("HEAD"))
        checks = change.plan(task)
        refusals.require_gates(change, checks, task)
        results = proving.prove(change, checks)
        report.gates += results
        refusals.require_passes(
            change, checks, results, [Step("validate.run", "After a fix: check again.")], task
        )
    except Refusal as refusal:
        refusal.result = report
        raise
    proving.summarise(change, results)
    steps = (
        guidance.next_steps(session)
        if task or change.is_empty
        else guidance.after_verifying(session, None)
    )
    return Reply(report, proving.table(report.gates), steps)
