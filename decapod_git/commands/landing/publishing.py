"""Pushing a verified task's branch, with a text for its pull request."""

from typing import TYPE_CHECKING, Annotated

from msgspec import Struct
from msgspec.structs import replace

from decapod_git.commands.landing import branch_push, verified
from decapod_git.commands.proving import proof, waiting
from decapod_git.commands.pull_requests import text
from decapod_git.commands.pull_requests.text import PullRequest
from decapod_git.errors import BadInput, Refusal, Step, reporting
from decapod_git.judge.case import Case, Destination
from decapod_git.judge.pushes import Pushes
from decapod_git.judge.verdict import judge
from decapod_git.reports import Report
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.declare import Reply, TaskId, about
from decapod_git.subsystems.proof import render
from decapod_git.subsystems.proof.change import Change, from_trunk, of_task
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.todo import claims, lookup
from decapod_git.subsystems.todo.model import Task
from decapod_git.subsystems.workspace import targets, worktrees
from decapod_git.subsystems.workspace.targets import Target

if TYPE_CHECKING:
    from decapod_git.subsystems.forge.model import Request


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


def _publish_the_base(
    clone: Clone, task: Task | None, request: PullRequest, *, is_opened: bool
) -> list[Step]:
    """A pull request for a stacked task needs the base's branch on the remote."""
    if task is None or task.stacked_on is None:
        return []
    if request.base == clone.trunk.name or request.base in clone.trunk.branches.remote:
        return []
    reason = "Publish the branch that this one is stacked on."
    params: dict[str, object] = {"id": task.stacked_on.task}
    if is_opened:
        params["open"] = True
    return [Step("workspace.publish", reason, params)]


def _branch_of(session: Session, target: Target) -> str:
    branch = target.task.branch if target.task else target.branch
    if branch is None or session.trunk.protects(branch):
        message = "There is no work branch here to publish."
        raise Refusal("workspace_required", message, worktrees.ENSURE_HINT, [worktrees.ENSURE])
    return branch


def _publish(session: Session, target: Target, remote: str, report: Report) -> Published:
    branch = _branch_of(session, target)
    change = _admitted(session, target, report)
    session.home.pull_and_push()
    if not session.repo.home:
        report.notes.append(
            f"The proofs stay in this clone until `git decapod sync` shares them with {remote}."
        )
    branch_push.push(session, target.task, remote, change.commit, branch)
    own_change = of_task(session.clone, target.task, change.commit)
    case = Case(own_change, Destination.VERIFIED, session.actor, target.task)
    report.plan = proof.plan_of(case)
    return Published(target.task, remote, branch, change.commit, text.for_branch(case, branch))


def _publish_and_open(
    session: Session, target: Target, remote: str, report: Report, *, is_draft: bool
) -> Published:
    from decapod_git.commands.pull_requests import opening

    branch = _branch_of(session, target)
    with opening.forge_for(session, target.task) as forge:
        session.home.pull(trunk=True)
        found = opening.catch_up(session, forge, _afresh(session, target.task), branch)
        task = _afresh(session, target.task)
        if task and task.landed and found and found.state == "merged":
            return _as_merged(task, remote, found)
        if task:
            opening.require_wanted(session, task, found)
        result = _publish(session, target._replace(task=task), remote, report)
        wanted = result.pull_request
        if steps := _publish_the_base(session.clone, task, wanted, is_opened=True):
            message = f"Its pull request is for {wanted.base}, which {remote} does not have yet."
            raise Refusal("dependency_blocked", message, "Publish that branch first.", steps)
        request = opening.open_or_update(session, forge, task, wanted, found, is_draft=is_draft)
    opened = replace(
        wanted, base=request.base, number=request.number, url=request.url, state=request.state
    )
    return replace(result, task=_afresh(session, task), pull_request=opened)


def _as_merged(task: Task, remote: str, found: "Request") -> Published:
    """Nothing is left to push."""
    assert task.work
    request = PullRequest(
        task.title, found.body, found.head, found.base, found.number, found.url, found.state
    )
    return Published(task, remote, found.head, task.work.commit, request)


def _afresh(session: Session, task: Task | None) -> Task | None:
    return lookup.find(session.ledger, task.id) if task else None


def _account(result: Published) -> str:
    pushed = f"Pushed {result.branch} to {result.remote}."
    request = result.pull_request
    if request.state == "merged":
        return f"Nothing was pushed: {request.url} has been merged."
    if request.url:
        return f"{pushed} Its pull request is {request.url}"
    return f"{pushed} For the pull request:\n\n{request.title}\n\n{request.body}"


def publish(
    session: Session,
    id: TaskId | None = None,
    *,
    open: Annotated[bool, about("Open its pull request, or update the one that it has.")] = False,
    draft: Annotated[bool, about("With --open: open it as a draft.")] = False,
) -> Reply[Published]:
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
    if draft and not open:
        raise BadInput("bad_params", "--draft needs --open.")
    target = verified.target(session.caller, id)
    report = Report()
    with reporting(report):
        if open:
            result = _publish_and_open(session, target, remote, report, is_draft=draft)
        else:
            result = _publish(session, target, remote, report)
    why = "Once it is reviewed, merged or witnessed: learn of that."
    if not session.repo.home:
        why += " It also begins to share the ledger."
    steps = [
        *_publish_the_base(session.clone, result.task, result.pull_request, is_opened=open),
        Step("sync", why),
        claims.other_work(session.ledger),
    ]
    return Reply(result, _account(result), steps, report=report)
