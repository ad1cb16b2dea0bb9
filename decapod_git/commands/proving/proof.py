"""Ask the judge, run the gates that it finds missing, and ask again."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from decapod_git.commands.proving import grading
from decapod_git.errors import Refusal, Step
from decapod_git.judge.case import Case
from decapod_git.judge.findings import Finding
from decapod_git.judge.rulebook import EVIDENCE, GATES
from decapod_git.judge.verdict import Verdict, judge
from decapod_git.reports import Report
from decapod_git.subsystems.evidence import weakening
from decapod_git.subsystems.proof import proving, render, summaries, trunk_failures
from decapod_git.subsystems.proof.model import GateResult, Gates
from decapod_git.subsystems.proof.proving import Prover
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.todo import heartbeat
from decapod_git.subsystems.todo.model import Evidence, Task


class Proof(NamedTuple):
    """The verdict after the runs. `results` say which ran just now, and have their logs' ends.

    `evidence` is the change's grade, if it has one. `flags` are the doubts about its tests.
    """

    verdict: Verdict
    results: list[GateResult]
    evidence: Evidence | None
    flags: list[str]

    def refusal(self, finding: Finding, retry: Sequence[Step]) -> Refusal:
        """`retry` leads on from a gate that failed."""
        refusal = finding.refusal(retry)
        if isinstance(refusal.result, Gates) and refusal.result.gates:
            refusal.result = self.verdict.case.gates(self.results)
        for result in self.results:
            if result.log_tail and result.name == refusal.evidence.get("gate"):
                refusal.evidence["log_tail"] = result.log_tail
        return refusal

    def record(self, actor: str, task: Task | None = None, *, landed: bool = False) -> None:
        """Put the note on the commit."""
        change = self.verdict.case.change
        flags = self.verdict.flags + self.flags
        summary = summaries.Summary(change, self.results, flags, task, landed, self.evidence)
        summaries.record(summary, actor)


def plan_of(case: Case) -> list[str]:
    return [render.planned(check.name, check.gate.command_line) for check in case.checks]


def require_no_obstacle(verdict: Verdict, report: Report) -> None:
    """Refuse, before any gate runs, what no run would mend."""
    obstacle = verdict.obstacle
    report.notes += verdict.notes
    if not verdict.case.change.rules.problem:
        report.plan = plan_of(verdict.case)
    if obstacle:
        raise obstacle.refusal()


def _with_witnesses(ran: Sequence[GateResult], on_record: Sequence[GateResult]) -> list[GateResult]:
    pairs = zip(ran, on_record, strict=True)
    return [replace(result, witnesses=recorded.witnesses) for result, recorded in pairs]


def _prove_and_grade(case: Case, prover: Prover) -> tuple[list[GateResult], Evidence | None]:
    """The grade comes before the pinned runs: if one fails, the person asked should see it."""
    unpinned = [check for check in case.checks if check.kind != "pinned"]
    results = proving.prove(case.change, unpinned, prover)
    evidence = None
    if proving.all_passed(results):
        evidence = grading.of_its_task(case, prover)
    return proving.prove(case.change, case.checks, prover, so_far=results), evidence


def _is_worth_grading(results: Sequence[GateResult]) -> bool:
    return proving.all_passed([result for result in results if result.kind != "pinned"])


def run_gates(
    session: Session,
    verdict: Verdict,
    report: Report,
    *,
    force: bool = False,
    key: Path | None = None,
    always_grade: bool = False,
    blames: bool = True,
) -> Proof:
    """The change is graded where a rule needs that, and with `always_grade` in any case.

    With `blames`, a gate that fails is run on the base too, to say which failures are new.
    """
    case = verdict.case
    report.plan = plan_of(case)
    prover = Prover(session.actor, heartbeat.watch(session), key)
    evidence = None
    if always_grade:
        results, evidence = _prove_and_grade(case, prover)
    else:
        results = proving.prove(case.change, case.checks, prover, force=force)
    if blames:
        trunk_failures.run_the_base(case.change, case.checks, results, prover)
    if not all(result.cached for result in results):
        verdict = judge(case.about(case.change.read_again()))

    flags = []
    if _is_worth_grading(results):
        if force or key:
            grading.afresh(verdict.case, prover)
        if verdict.of(EVIDENCE):
            grading.where_missing(verdict.case, prover, has_own_grade=always_grade)
            verdict = judge(verdict.case.about(verdict.case.change))
        flags = weakening.flags(case.change)
    verdict.of(GATES)
    if verdict.is_by_landings:
        results = verdict.results
    else:
        results = _with_witnesses(results, verdict.results)
    report.notes += verdict.notes
    report.notes += flags
    render.add_results(report, results)
    return Proof(verdict, results, evidence or grading.on_record(verdict.case), flags)
