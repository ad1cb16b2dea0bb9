"""Pushing a work branch, without ever overwriting what someone else has pushed to it."""

from decapod_git.errors import Refusal, Step
from decapod_git.git import history, transport
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.setup import silenced
from decapod_git.subsystems.todo.model import Task
from decapod_git.subsystems.workspace import published, steps


def _require_nothing_lost(caller: Caller, task: Task | None, commit: str, branch: str) -> None:
    clone = caller.clone
    theirs = published.others_commits(clone, branch, commit)
    where = f"{branch} on {clone.repo.default_remote}"
    if task and published.replaced(clone, branch, commit):
        problem = f"Someone has rewritten {where}, and this work has commits that they took out."
        why = "Go on from their version."
    elif theirs:
        problem = f"{where} has {published.described(clone, theirs)} that this work lacks."
        why = "Take those commits in."
    else:
        return
    offered = [Step("workspace.update", why)]
    if task:
        offered = steps.in_workspace_of(caller, task, "workspace.update", why)
        offered.append(Step("todo.show", "See who holds it.", {"id": task.id}))
    raise Refusal(
        "merge_conflict",
        f"{problem} Nothing was pushed.",
        "Take that in with `git decapod workspace update`, prove the result, and publish again.",
        offered,
        evidence={"branch": branch, "commits": theirs},
    )


def push(session: Session, task: Task | None, remote: str, commit: str, branch: str) -> None:
    repo = session.repo
    if branch in session.trunk.branches.remote:
        # If a reviewer only dropped its last commits, git would put them back without a word.
        published.refresh(session, [branch])
    _require_nothing_lost(session.caller, task, commit, branch)
    replacing = session.trunk.branches.remote.get(branch)
    if replacing and history.is_ancestor(repo, replacing, commit):
        replacing = None
    try:
        silenced.push_branch(repo, remote, commit, branch, replacing=replacing)
    except transport.PushRefused as refused:
        if refused.raced:
            published.refresh(session, [branch])
            _require_nothing_lost(session.caller, task, commit, branch)
        raise
    if branch in session.trunk.branches.local and f"branch.{branch}.merge" not in repo.config:
        repo.attempt("branch", f"--set-upstream-to={remote}/{branch}", "--", branch)
