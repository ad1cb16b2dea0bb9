"""Proving what a landing's merge made, before the trunk moves to it."""

from decapod_git.commands.landing import batch_size, clashes, copies, merging, trunk_move
from decapod_git.commands.landing.copies import Joined
from decapod_git.commands.landing.work import Work, steps_to_update
from decapod_git.commands.proving import proof, unproven
from decapod_git.errors import DecapodError, Refusal, Step
from decapod_git.git import history
from decapod_git.judge import rulebook
from decapod_git.judge.case import Case, Destination
from decapod_git.judge.verdict import judge
from decapod_git.reports import Report
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.proof import summaries
from decapod_git.subsystems.proof.change import Change, replacing
from decapod_git.subsystems.proof.model import GateResult
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.todo.model import Task
from decapod_git.subsystems.workspace import worktrees
from decapod_git.text import one_line


def _may_be_pushed(caller: Caller, local: str) -> bool:
    trunk = caller.clone.trunk
    try:
        change = replacing(caller.clone, local, trunk.remote, trunk.rules)
        return judge(Case(change, Destination.PROTECTED_BRANCH, caller.name)).first is None
    except DecapodError:
        return False


def base_for(caller: Caller, merged: str) -> str:
    """The local tip if it only adds landings to the remote's. Else the one that judges a push."""
    trunk = caller.clone.trunk
    if trunk.remote is None or trunk.local is None:
        return trunk.newest()
    if trunk.newest_tips != [trunk.local] or trunk.rules.commit != trunk.remote:
        return trunk.newest()
    if trunk.local in (trunk.remote, merged):
        return trunk.remote
    if any(gate.witnesses for gate in trunk.rules.policy.required_gates):
        return trunk.remote  # a witness knows only the remote's
    if _may_be_pushed(caller, trunk.local):
        return trunk.local
    return trunk.remote


def may_run_gates_of(caller: Caller, task: Task) -> bool:
    """They are commands from the stream: only for the holder, or where the holder works."""
    return task.holder == caller.name or worktrees.of_task(caller.clone.repo, task) is not None


def note_on_gates_not_run(caller: Caller, work: Work, merged: str) -> list[str]:
    task = work.task
    if task is None or task.work is None or not task.gates or work.has_landed:
        return []
    if may_run_gates_of(caller, task) or caller.clone.repo.tree_of(merged) == task.work.tree:
        return []
    return [
        f"The gates of {task.id} itself were not run again on the merge: "
        "only its holder may run them."
    ]


def _case(caller: Caller, work: Work, merged: str) -> Case:
    originals = merging.originals(caller.clone, [work])
    change = Change(caller.clone, merged, base_for(caller, merged), originals=originals)
    tip = caller.clone.trunk.newest()
    task = work.task
    if task is None or work.has_landed:
        return Case(change, Destination.PROTECTED_BRANCH, caller.name, local_tip=tip)
    return Case(
        change,
        Destination.PROTECTED_BRANCH,
        caller.name,
        task,
        is_merge=True,
        runs_task_gates=may_run_gates_of(caller, task),
        local_tip=tip,
    )


def _is_just_the_work(caller: Caller, work: Work, merged: str) -> bool:
    """Whether the trunk added nothing to it, as in a fast-forward."""
    repo = caller.clone.repo
    return repo.tree_of(merged) == repo.tree_of(work.commit)


def _blame_the_merge(caller: Caller, work: Work, merged: str, refusal: Refusal) -> None:
    if _is_just_the_work(caller, work, merged):
        return
    trunk = caller.clone.trunk.name
    refusal.message = f"Merged with {trunk}, {work.name} does not pass. {refusal.message}"
    if refusal.code == "approval_required" and work.task:
        refusal.hint = (
            "Merge the trunk into the branch and run `done`, "
            "so that a person can review the result."
        )
        refusal.steps[:0] = steps_to_update(caller, work)


def has_failed(case: Case) -> bool:
    """Whether a failure is on record for its tree."""
    return any(result.outcome not in ("passed", "skipped") for result in case.results)


def _doubts(work: Work, failure: Refusal, has_failed_before: bool) -> list[str]:
    """The work passed by itself, and no number of failures rules out a flaky gate."""
    if "gate" not in failure.evidence or failure.evidence.get("fails_on_trunk"):
        return []
    gate = one_line(failure.evidence["gate"])
    how_often = "only once"
    if has_failed_before:
        how_often = "more than once"
    return [
        f"The gate {gate} has failed on this merge {how_often}. If it is flaky, {work.name} may "
        "not be at fault: landing again runs it again, and a pass is then marked as flaky."
    ]


def _offer_to_a_witness(caller: Caller, work: Work, merged: str, refusal: Refusal) -> None:
    """Put the merge on a branch, which can be pushed to where a witness runs it."""
    trunk = caller.clone.trunk
    branch = work.branch
    if branch is None or trunk.protects(branch):
        branch = f"land/{merged[:12]}"
    tip = trunk.branches.local.get(branch)
    if tip is None or (tip != merged and history.is_ancestor(caller.clone.repo, tip, merged)):
        trunk_move.advance(caller, branch, tip, merged, work.retry)
    refusal.message += f" {trunk.name} was left alone; the commit is on {branch}."
    refusal.hint = "Publish the branch, wait for a witness to sign it, and land it again."
    refusal.steps = [*refusal.steps[:1], work.retry]
    if trunk.branches.remote.get(branch) != merged:
        params = {"id": work.task.id if work.task else branch}
        refusal.steps.insert(
            0, Step("workspace.publish", "Push it where a witness can run it.", params)
        )


def prove(
    session: Session, work: Work, joined: Joined, report: Report, *, pushing: bool
) -> list[GateResult]:
    """Raises a Refusal unless the trunk may move there."""
    merged = joined.commit
    caller = session.caller
    trunk = session.trunk
    report.notes += unproven.notes_on(trunk.name, unproven.on_local_trunk(caller))
    report.notes += note_on_gates_not_run(caller, work, merged)
    case = _case(caller, work, merged)
    verdict = judge(case)
    try:
        proof.require_no_obstacle(verdict, report)
    except Refusal as refusal:
        if verdict.obstacle is verdict.of(rulebook.APPROVAL):
            _blame_the_merge(caller, work, merged, refusal)
        raise
    if not pushing:
        trunk_move.require_clear(caller, trunk.name, trunk.local, merged, work.retry)

    has_failed_before = has_failed(case)
    proven = proof.run_gates(session, verdict, report)
    finding = proven.verdict.first
    if finding and "witnesses_needed" not in finding.evidence:
        if finding is proven.verdict.of(rulebook.EVIDENCE):
            raise proven.refusal(finding, [])  # the merge is not at fault
        failure = proven.refusal(finding, steps_to_update(caller, work))
        _blame_the_merge(caller, work, merged, failure)
        if failure.code == "verification_required" and not _is_just_the_work(caller, work, merged):
            batch_size.remember(session.repo, batch_size.FAILED)
            clashes.of_a_failure(caller.clone, work, failure)
            report.notes += _doubts(work, failure, has_failed_before)
        raise failure
    copies.note(caller, work, joined, case.change)
    proven.record(session.actor, case.task, landed=True)
    if finding:
        unwitnessed = proven.refusal(finding, [])
        offered = merging.for_the_branch(caller, work, merged)
        if offered != merged:
            change = Change(caller.clone, offered, case.change.base)
            summary = summaries.Summary(change, proven.results, [], case.task, landed=True)
            summaries.record(summary, session.actor)
        _offer_to_a_witness(caller, work, offered, unwitnessed)
        raise unwitnessed
    return proven.results
