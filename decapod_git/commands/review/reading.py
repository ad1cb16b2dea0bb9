"""All that a person needs to judge one task. Nothing is fetched, and nothing is run."""

from decapod_git.commands.proving import coverage, grading
from decapod_git.commands.review import decisions, files, locating
from decapod_git.commands.review.model import Judgement, Obstacle, Reading
from decapod_git.errors import BadInput
from decapod_git.judge.case import Case, Destination
from decapod_git.judge.verdict import judge
from decapod_git.ledger.store import Ledger
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.evidence import weakening
from decapod_git.subsystems.proof import lookup as proofs
from decapod_git.subsystems.todo.model import Task
from decapod_git.text import some


def _as_recorded(ledger: Ledger, task: Task) -> Judgement:
    """From the runs that the task cites: its commits are not here, or the policy has moved on."""
    judgement = Judgement(task.evidence_of_work, [], [], [], [])
    for cited in task.proofs:
        for found in proofs.attestations(ledger, cited.tree):
            if found.id == cited.attestation:
                judgement.gates.append(proofs.as_result(proofs.check_of(found.run), found))
                judgement.commands.append(found.run.command)
    return judgement


def _as_judged(case: Case) -> Judgement:
    verdict = judge(case)
    obstacles = [Obstacle(finding.code, finding.message) for finding in verdict.findings()]
    doubts = [*verdict.flags, *weakening.flags(case.change)]
    if ungated := coverage.ungated_files(case):
        doubts.append(f"No gate covers these source files: {some(ungated)}.")
    commands = [check.gate.command_line for check in case.checks]
    return Judgement(grading.on_record(case), case.results, commands, obstacles, doubts)


def read(caller: Caller, task: Task, most_length: int = files.MOST_DIFF_LENGTH) -> Reading:
    """`most_length` limits the characters of its patches together."""
    ledger = caller.clone.ledger
    change = locating.change_of(caller.clone, task)
    if change is None:
        recorded = _as_recorded(ledger, task)
        cited = decisions.bearing_on(ledger, task.nodes, [])
        return Reading(task, None, None, recorded, cited, [])
    if task.settled:
        judgement = _as_recorded(ledger, task)
    else:
        try:
            judgement = _as_judged(Case(change, Destination.VERIFIED, caller.name, task))
        except BadInput as unreadable_policy:
            judgement = _as_recorded(ledger, task)
            judgement.obstacles.append(Obstacle(unreadable_policy.code, unreadable_policy.message))
    nodes = decisions.bearing_on(ledger, task.nodes, change.paths)
    patches = files.with_patches(change, most_length)
    return Reading(task, change.commit, change.base, judgement, nodes, patches)
