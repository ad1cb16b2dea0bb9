"""Pushing a verified task's branch, with a text for its pull request."""

import re

from msgspec import Struct

from decapod_git.commands.landing import verified
from decapod_git.commands.proving import waiting
from decapod_git.errors import BadInput, Refusal, Step
from decapod_git.git import transport
from decapod_git.judge import judge
from decapod_git.subsystems.declare import Reply, TaskId
from decapod_git.subsystems.proof import lookup, proving
from decapod_git.subsystems.proof.change import Change, from_trunk
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.sharing import home
from decapod_git.subsystems.todo import claims
from decapod_git.subsystems.todo.model import Task
from decapod_git.subsystems.workspace import targets, worktrees
from decapod_git.text import one_line, printable


class PullRequest(Struct):
    title: str
    body: str
    head: str
    base: str


class Published(Struct):
    task: Task | None
    remote: str
    branch: str
    commit: str
    pull_request: PullRequest


def publish(session: Session, id: TaskId | None = None) -> Reply[Published]:
    """Push a branch that is verified, proven or waiting for an approval, and give a text for the pull request."""
    repo, remote = session.repo, session.repo.default_remote
    if remote is None:
        raise BadInput(
            "no_remote",
            "There is no remote to publish to. Add one with `git remote add`, or use `git decapod land`.",
        )
    target = verified.target(session, id)
    task, branch = target.task, target.task.branch if target.task else target.branch
    if branch is None or session.trunk.protects(branch):
        raise Refusal(
            "workspace_required",
            "There is no work branch here to publish.",
            worktrees.ENSURE_HINT,
            [worktrees.ENSURE],
        )
    for_review = (
        task is not None
        and task.state == "claimed"
        and bool(waiting.files_to_approve(session, task))
    )
    commit = (
        verified.commit_of(session, task)
        if task and not for_review
        else targets.newest_commit(session, target)
    )
    change = from_trunk(session, commit)
    if for_review:  # `done` stops at a guarded file, before any gate
        proving.prove(change, change.plain_checks())
    judge.admit_to_work_branch(change)
    home.pull_and_push(session)
    if not session.home:
        session.note(
            f"The proofs stay in this clone until `git decapod sync` shares them with {remote}."
        )
    # Reworded or rebased work replaces what this clone pushed before, but never what someone else added.
    seen = session.trunk.branches.remote.get(branch)
    ours = (
        seen
        and branch in session.trunk.branches.local
        and seen in repo.git("rev-list", "--walk-reflogs", f"refs/heads/{branch}").split()
    )
    transport.push_branch(repo, remote, commit, branch, replacing=seen if ours else None)
    if branch in session.trunk.branches.local and f"branch.{branch}.merge" not in repo.config:
        repo.attempt("branch", f"--set-upstream-to={remote}/{branch}", "--", branch)
    title = one_line(task.title if task else repo.git("log", "-1", "--format=%s", commit), 200)
    request = PullRequest(title, _body(change, task), branch, session.trunk.name)
    text = (
        f"Pushed {branch} to {remote}. For the pull request:\n\n{request.title}\n\n{request.body}"
    )
    steps = [
        Step("sync", "Once it is merged or witnessed: learn of that."),
        claims.other_work(session),
    ]
    return Reply(Published(task, remote, branch, commit, request), text, steps)


def _fenced(text: str) -> str:
    """Markdown shows it as it is: no mention, link or HTML in it takes effect."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{printable(text)}\n{fence}"


def _body(change: Change, task: Task | None) -> str:
    lines = []
    for check in change.plan(task):
        result = lookup.result(change, check)
        lines += [proving.line(result), f"         $ {one_line(check.gate.run, 300)}"]
        lines += [f"         attestation {result.attestation[:12]}"] if result.attestation else []
    parts = (
        [f"Task {task.id}:", _fenced(f"{task.title}\n\n{task.description}".strip())] if task else []
    )
    parts += [
        f"Gates run by git decapod on commit {change.commit[:12]}, tree {change.tree}:",
        _fenced("\n".join(lines)),
    ]
    return "\n\n".join(
        [*parts, f"To check: `git decapod sync && git decapod proof check {change.commit[:12]}`"]
    )
