"""Pushing a verified task's branch, with a text for its pull request."""

from msgspec import Struct

from decapod_git.commands.landing import pull_request, verified
from decapod_git.commands.landing.pull_request import PullRequest
from decapod_git.commands.proving import proof, waiting
from decapod_git.errors import BadInput, Refusal, Step, reporting
from decapod_git.git import branches, transport
from decapod_git.judge.case import Case, Destination
from decapod_git.judge.pushes import Pushes
from decapod_git.judge.verdict import judge
from decapod_git.reports import Report
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.declare import Reply, TaskId
from decapod_git.subsystems.proof import render
from decapod_git.subsystems.proof.change import Change, from_trunk, of_task
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.todo import claims
from decapod_git.subsystems.todo.model import Task
from decapod_git.subsystems.workspace import targets, worktrees
from decapod_git.subsystems.workspace.targets import Target


class Published(Struct):
    task: Task | None
    remote: str
    branch: str
    commit: str
    pull_request: PullRequest


def _admitted(session: Session, target: Target, report: Report) -> Change:
    """The change to publish, once the judge lets it onto a work branch."""
    task = target.task
    is_for_review = False
    if task and task.state == "claimed":
        is_for_review = bool(waiting.files_to_approve(session.caller, task))
    if task and not is_for_review:
        commit = verified.commit_of(session, task)
    else:
        commit = targets.newest_commit(session.clone, session.home, target)
    change = from_trunk(session.clone, commit)
    if target.branch and not task and session.trunk.rules.commit is None:
        # It may propose the first policy, which a push lets through unproven.
        pushes = Pushes(session.clone, session.actor, session.notes)
        if objection := pushes.to_work_branch(target.branch, commit):
            raise objection.refusal()
        return change
    verdict = judge(Case(change, Destination.WORK_BRANCH, session.actor))
    if is_for_review:  # `done` stops at a guarded file, before any gate
        verdict = proof.run_gates(session, verdict, report).verdict
    finding = verdict.first
    report.notes += verdict.notes
    render.add_results(report, verdict.results)
    if finding:
        raise finding.refusal()
    return change


def _last_pushed_from_here(clone: Clone, branch: str) -> str | None:
    """The remote's tip, if it was ours: reworded work may replace that, but nobody else's."""
    known = clone.trunk.branches
    if branch not in known.remote or branch not in known.local:
        return None
    earlier_tips = clone.repo.git("rev-list", "--walk-reflogs", branches.HEADS + branch).split()
    if known.remote[branch] not in earlier_tips:
        return None
    return known.remote[branch]


def _push(clone: Clone, remote: str, commit: str, branch: str) -> None:
    repo = clone.repo
    replacing = _last_pushed_from_here(clone, branch)
    transport.push_branch(repo, remote, commit, branch, replacing=replacing)
    if branch in clone.trunk.branches.local and f"branch.{branch}.merge" not in repo.config:
        repo.attempt("branch", f"--set-upstream-to={remote}/{branch}", "--", branch)


def _publish_the_base(clone: Clone, task: Task | None, request: PullRequest) -> list[Step]:
    """A pull request for a stacked task needs the base's branch on the remote."""
    if task is None or task.stacked_on is None:
        return []
    if request.base == clone.trunk.name or request.base in clone.trunk.branches.remote:
        return []
    reason = "Publish the branch that this one is stacked on."
    return [Step("workspace.publish", reason, {"id": task.stacked_on.task})]


def publish(session: Session, id: TaskId | None = None) -> Reply[Published]:
    """Push a branch that is verified, proven or waiting for an approval,
    and give a text for the pull request.
    """
    remote = session.repo.default_remote
    if remote is None:
        raise BadInput(
            "no_remote",
            "There is no remote to publish to. "
            "Add one with `git remote add`, or use `git decapod land`.",
        )
    target = verified.target(session.caller, id)
    task = target.task
    branch = task.branch if task else target.branch
    if branch is None or session.trunk.protects(branch):
        message = "There is no work branch here to publish."
        raise Refusal("workspace_required", message, worktrees.ENSURE_HINT, [worktrees.ENSURE])

    report = Report()
    with reporting(report):
        change = _admitted(session, target, report)
        session.home.pull_and_push()
        if not session.repo.home:
            report.notes.append(
                f"The proofs stay in this clone until `git decapod sync` shares them with {remote}."
            )
        _push(session.clone, remote, change.commit, branch)

    own_change = of_task(session.clone, task, change.commit)
    case = Case(own_change, Destination.VERIFIED, session.actor, task)
    report.plan = proof.plan_of(case)
    request = pull_request.for_branch(case, branch)
    heading = f"Pushed {branch} to {remote}. For the pull request:"
    steps = [
        Step("sync", "Once it is merged or witnessed: learn of that."),
        claims.other_work(session.ledger),
    ]
    steps[:0] = _publish_the_base(session.clone, task, request)
    result = Published(task, remote, branch, change.commit, request)
    return Reply(result, f"{heading}\n\n{request.title}\n\n{request.body}", steps, report=report)
