"""Operations that prove a commit, or look up whether it is proven. None needs a task."""

from pathlib import Path
from typing import Annotated

from msgspec.structs import replace

from decapod_git.commands.proving import coverage, proof
from decapod_git.errors import Step, reporting
from decapod_git.judge.case import Case, Destination
from decapod_git.judge.rulebook import GATES
from decapod_git.judge.rules import gates
from decapod_git.judge.verdict import judge
from decapod_git.reports import Report
from decapod_git.subsystems.declare import Base, KeyFile, Reply, Revision, about
from decapod_git.subsystems.policy.trunk import has_policy
from decapod_git.subsystems.proof import lookup, proving, render, signing, witnesses
from decapod_git.subsystems.proof.change import Change, against, of_task, replacing
from decapod_git.subsystems.proof.model import GateResult, Gates
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.workspace import worktrees
from decapod_git.text import some


class Proven(Gates):
    """`ungated` are the changed source files that fall under no gate."""

    ungated: list[str] = []


def _warnings_about_key(change: Change, key: Path) -> list[str]:
    warnings = []
    if signing.holder_of(key, change.rules.policy.signers("witness")) is None:
        warnings.append(
            "Warning: the trunk's policy lists no witness with this key, "
            "so its signature will not count."
        )
    if exposed := [gate.name for gate in change.policy.required_gates if not gate.image]:
        warnings.append(
            f"Warning: {some(exposed)} has no `image`, "
            "so the code under test can read the signing key."
        )
    return warnings


def _approvals_still_needed(change: Change) -> list[str]:
    trunk = change.clone.trunk
    if change.commit == trunk.local and not has_policy(change.repo, trunk.remote):
        return []  # the push that brings the first policy is not judged by it
    waiting = [file.path for file in change.unapproved(change.guarded())]
    if not waiting:
        return []
    return [f"It cannot go on a protected branch until a person has approved {some(waiting)}."]


def run(
    session: Session,
    rev: Revision | None = None,
    *,
    base: Base | None = None,
    force: Annotated[bool, about("Run even the gates that have passed on this tree.")] = False,
    sign: KeyFile | None = None,
) -> Reply[Proven]:
    """Run the policy's gates on HEAD, or on another commit, and attest the results."""
    change = against(session.clone, session.clone.commit(rev or "HEAD"), base)
    if rev is None:
        worktrees.require_committed(session.caller, session.notes, untracked_too=False)
    case = Case(change, Destination.VERIFIED, session.actor)
    if not case.checks:
        raise gates.nothing_to_run(None).refusal()

    report = Report()
    with reporting(report):
        key = None
        if sign:
            key = session.caller.path(sign)
            report.notes += _warnings_about_key(change, key)
        ungated = coverage.remark(case, report)
        proven = proof.run_gates(session, judge(case), report, force=force, key=key)
        ungated = coverage.remark_after_runs(case, report, ungated)
        report.notes += _approvals_still_needed(change)
        if failure := proven.verdict.of(GATES):
            given = {"rev": rev, "base": base, "sign": sign}
            params = {name: value for name, value in given.items() if value}
            retry = Step("proof.run", "Run the gates again after a fix.", params)
            raise proven.refusal(failure, [retry])
    proven.record(session.actor)

    steps = [Step("status", "See what comes next.")]
    if key and session.repo.default_remote:
        steps.insert(0, Step("sync", "Publish the signed results."))
    text = f"{render.table(proven.results)}\nProven: {change.commit[:12]}"
    result = Proven(proven.results, change.commit, change.tree, ungated)
    return Reply(result, text, steps, report=report)


def _other_runs(change: Change, shown: list[GateResult]) -> list[GateResult]:
    """The newest runs of gates outside the present plan, such as a task's."""
    newest = {}
    for found in lookup.attestations(change.ledger, change.tree):
        check = lookup.check_of(found.run)
        newest[check.name] = replace(lookup.describe(change, check, found), cached=True)
    names_shown = {result.name for result in shown}
    return [result for name, result in newest.items() if name not in names_shown]


def show(session: Session, rev: Revision | None = None) -> Reply[Gates]:
    """Show what is on record for a commit's tree. Runs nothing."""
    commit = session.clone.commit(rev or "HEAD")
    task = None
    if commit == session.repo.commit_of("HEAD"):
        task = worktrees.task_here(session.caller)
    change = of_task(session.clone, task, commit)
    case = Case(change, Destination.VERIFIED, session.actor, task)
    verdict = judge(case)
    verdict.of(GATES)
    planned = []
    for check, result in zip(case.checks, case.results, strict=True):
        planned.append(replace(result, witnesses=witnesses.of(change, check)))
    report = Report(notes=verdict.notes, plan=proof.plan_of(case))
    render.add_results(report, planned)

    results = planned + _other_runs(change, planned)
    table = render.table(results) or "There are no gates."
    steps = []
    if not proving.all_passed(planned):
        steps.append(Step("proof.run", "Run the gates.", {"rev": change.commit}))
    text = f"Commit {change.commit[:12]}, tree {change.tree[:12]}\n{table}"
    return Reply(case.gates(results), text, steps, report=report)


def check(session: Session, rev: Revision, *, base: Base | None = None) -> Reply[Gates]:
    """Say whether a commit may go on the trunk, from refs alone, as pre-push does.

    Exits 1 if not.
    """
    trunk = session.trunk
    commit = session.clone.commit(rev)
    tip = trunk.remote or trunk.local
    rules = trunk.rules
    if base:
        tip = session.clone.commit(base)
        rules = trunk.rules_for(tip, base)
    change = replacing(session.clone, commit, tip, rules)
    report = Report()
    if tip and change.base not in (tip, commit):
        report.notes.append(
            f"{commit[:12]} is behind {base or trunk.name}. "
            "Merging them makes a tree that nothing has proven."
        )

    case = Case(change, Destination.PROTECTED_BRANCH, session.actor)
    verdict = judge(case)
    with reporting(report):
        proof.require_no_obstacle(verdict, report)
        finding = verdict.first
        report.notes += verdict.notes
        render.add_results(report, verdict.results)
        if finding:
            raise finding.refusal()
    text = f"{render.table(verdict.results)}\n{commit[:12]} may go on {trunk.name}."
    return Reply(case.gates(verdict.results), text, report=report)
