"""The proof.evidence operation. It needs no task, ledger or `init`, and writes nothing here."""

from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

from decapod_git.errors import BadInput, Refusal, Step, reporting
from decapod_git.git import history
from decapod_git.reports import Report
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.declare import Reply, Revision, about
from decapod_git.subsystems.evidence import gates, selection, weakening
from decapod_git.subsystems.evidence.grading import Grader, Outcome
from decapod_git.subsystems.evidence.hunks import try_each
from decapod_git.subsystems.evidence.trials import Trials
from decapod_git.subsystems.policy.model import Gate, Policy, gates_from_flags
from decapod_git.subsystems.policy.trunk import Rules
from decapod_git.subsystems.proof import render
from decapod_git.subsystems.proof.change import Change, of_task
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.setup import detect
from decapod_git.subsystems.todo import heartbeat
from decapod_git.subsystems.todo.model import Evidence, Unshown
from decapod_git.subsystems.todo.render import evidence_lines
from decapod_git.subsystems.workspace import worktrees
from decapod_git.text import count, one_line

_USUAL_RUNS = 20
MaxRuns = Annotated[
    int, Meta(description="With --hunks: the most runs to spend on them.", ge=0, le=10_000)
]


class Graded(Struct):
    """`untried` are the hunks that `--hunks` had no runs left for."""

    evidence: Evidence
    commit: str
    base: str | None
    untried: list[Unshown] = []


def _no_shared_history(clone: Clone, commit: str, name: str) -> BadInput:
    message = f"{commit[:12]} shares no history with {one_line(name)}."
    if clone.repo.git("rev-parse", "--is-shallow-repository") == "true":
        message += " This clone is shallow: run `git fetch --unshallow` first."
    return BadInput("no_base", message)


def _base_of(clone: Clone, commit: str, given: str | None) -> str:
    """The merge base with `given`, or else with the trunk. A commit on the trunk has its parent."""
    repo = clone.repo
    trunk = clone.trunk
    if given:
        base = history.merge_base(repo, commit, clone.commit(given))
    elif trunk.tips:
        base = trunk.base_of(commit)
    else:
        message = f"There is no {trunk.name} here to compare with. Say what to use with --base."
        raise BadInput("no_base", message)
    if base is None:
        raise _no_shared_history(clone, commit, given or trunk.name)
    if base != commit or given:
        return base
    parents = repo.objects.commit(commit).parents
    if not parents or not repo.objects.has_commit(parents[0]):
        raise _no_shared_history(clone, commit, "any earlier commit")
    return parents[0]


def _policy(clone: Clone, commit: str, base: str, given: list[Gate], report: Report) -> Policy:
    """The trunk's; or, where that has no gate, the one that `init` would write."""
    rules = clone.trunk.rules_for(base, base[:12])
    policy = Policy()
    if rules.exists:
        policy = rules.readable()
    if not policy.gate and (found := detect.detect(clone.repo, commit)).choices:
        policy = replace(policy, gate=found.gates, workspace=found.workspace)
        if not given:
            report.notes += [f"Chose the gate {choice.description}." for choice in found.choices]
    if given:
        return replace(policy, gate=given)
    return policy


def _with_hunks(
    result: Graded, change: Change, grader: Grader, outcome: Outcome, runs: int
) -> None:
    found = try_each(change, grader.code.sources, outcome.showing, runs)
    result.untried = found.untried
    reason = outcome.evidence.reason
    if found.untried:
        untried = count(len(found.untried), "hunk")
        reason += f" The budget of {count(runs, 'run')} left {untried} untried."
    result.evidence = replace(outcome.evidence, reason=reason, unshown=found.unshown)


def _hunk_lines(result: Graded) -> list[str]:
    unshown = result.evidence.unshown
    if unshown is None or result.evidence.grade != "demonstrated":
        return []
    lines = [f"  no test needs {one_line(hunk.path)}:{hunk.line}" for hunk in unshown]
    lines += [f"  not tried: {one_line(hunk.path)}:{hunk.line}" for hunk in result.untried]
    return lines or ["  Every hunk is needed by a test."]


def _not_demonstrated(result: Graded, log_tail: str | None, params: dict[str, object]) -> Refusal:
    evidence = result.evidence
    facts = {"commit": result.commit, "grade": evidence.grade, "reason": evidence.reason}
    hint = (
        "Add a test that calls the changed code and asserts on what it does, so that it fails "
        "without the change and passes with it."
    )
    if log_tail is not None:
        facts["log_tail"] = log_tail
        hint = "See from the log why the tests did not pass. They may need something installed."
    return Refusal(
        "evidence_required",
        f"{result.commit[:12]} is not demonstrated. {evidence.reason}",
        hint,
        [Step("proof.evidence", "After that: grade it again.", params)],
        evidence=facts,
        result=result,
    )


def evidence(
    session: Session,
    rev: Revision | None = None,
    *,
    base: Annotated[
        str,
        about(
            "Compare with this commit, or where the two forked; by default the trunk.", most=2000
        ),
    ]
    | None = None,
    hunks: Annotated[bool, about("Also list the parts of the change that no test needs.")] = False,
    max_runs: MaxRuns = _USUAL_RUNS,
    gate: Annotated[
        list[Annotated[str, about("A gate.", most=10_000)]],
        about("NAME=COMMAND that runs the tests, in place of the policy's or the guess.", most=100),
    ]
    | None = None,
) -> Reply[Graded]:
    """Grade a branch or commit: does some test fail without its change, and pass with it?

    It needs no task, ledger or `init`, and records nothing. Exits 1 if not demonstrated.
    """
    clone = session.clone
    given_gates = [selection.with_its_report(one) for one in gates_from_flags(gate or [])]
    commit = clone.commit(rev or "HEAD")
    report = Report()
    if rev is None and worktrees.uncommitted_here(session.caller):
        report.notes.append("Only the last commit is graded, and not what is uncommitted.")
    fork = _base_of(clone, commit, base)
    task = worktrees.task_here(session.caller)
    if task and task.stacked_on and rev is None and base is None:
        fork = of_task(clone, task, commit).base or fork
    policy = _policy(clone, commit, fork, given_gates, report)
    change = Change(clone, commit, fork, Rules(policy))
    chosen = given_gates or gates.to_grade_with(change, None)
    report.plan = [render.planned(one.name, one.command_line) for one in chosen]

    with reporting(report), Trials(change, heartbeat.watch(session)) as trials:
        grader = Grader(change, chosen, trials, thorough=True, afresh=True)
        if not chosen and grader.needs_runs:
            message = "No way to run the tests was found. Give one with --gate NAME=COMMAND."
            raise BadInput("bad_params", message)
        outcome = grader.grade()
        result = Graded(outcome.evidence, commit, fork)
        if hunks:
            _with_hunks(result, change, grader, outcome, max_runs)
        report.notes += weakening.flags(change)
        if result.evidence.grade == "not_demonstrated":
            given = {"rev": rev, "base": base, "gate": gate}
            params: dict[str, object] = {name: one for name, one in given.items() if one}
            raise _not_demonstrated(result, outcome.log_tail, params)

    heading = f"Commit {commit[:12]}, against {fork[:12]}"
    lines = [heading, *evidence_lines(result.evidence), *_hunk_lines(result)]
    return Reply(result, "\n".join(lines), report=report)
