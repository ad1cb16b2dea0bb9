"""Reading an argument that names either a task or a commit."""

from typing import NamedTuple

from decapod_git.errors import BadInput, Step
from decapod_git.git import history
from decapod_git.ledger.store import Ledger
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.sharing.home import Home
from decapod_git.subsystems.todo import lookup
from decapod_git.subsystems.todo.model import Task
from decapod_git.subsystems.workspace import worktrees
from decapod_git.text import one_line


class Target(NamedTuple):
    """A task; or else a commit, and the branch that it was named by."""

    task: Task | None = None
    commit: str = ""
    branch: str | None = None


def find(caller: Caller, given: str) -> Target:
    known = caller.clone.trunk.branches
    branch: str | None = given.removeprefix("refs/heads/")
    if given == "HEAD":
        branch = caller.branch
    if branch and (tip := known.local.get(branch) or known.remote.get(branch)):
        return Target(task_on(caller.clone.ledger, branch), tip, branch)
    ids = lookup.matching(caller.clone.ledger, given)
    commit = caller.clone.repo.commit_of(given)
    if ids and commit:
        raise BadInput(
            "ambiguous_id",
            f"`{one_line(given)}` is ambiguous: it matches {ids[0]} and the commit {commit[:12]}.",
        )
    if commit:
        return Target(None, commit)
    if not ids:
        steps = [Step("todo.list", "See the tasks.", {"all": True})]
        raise BadInput("unknown_id", f"`{one_line(given)}` is neither a task nor a commit.", steps)
    return Target(lookup.find(caller.clone.ledger, given))


def task_on(ledger: Ledger, branch: str) -> Task | None:
    held = lookup.where(ledger, "holder IS NOT NULL AND NOT landed")
    return next((task for task in held if task.branch == branch), None)


def branch_tip(clone: Clone, task: Task) -> str | None:
    known = clone.trunk.branches
    return known.local.get(task.branch or "") or known.remote.get(task.branch or "")


def _workspace_head(clone: Clone, task: Task) -> str | None:
    linked = worktrees.of_task(clone.repo, task)
    if linked and linked.owner == task.holder:
        return linked.worktree.head
    return None


def newest_known(clone: Clone, task: Task) -> str | None:
    """The task's workspace's HEAD, or else its branch's tip. Nothing is fetched."""
    if head := _workspace_head(clone, task):
        return head
    repo = clone.repo
    tip = branch_tip(clone, task)
    if task.work is None or not repo.objects.has_commit(task.work.commit):
        return tip
    if tip is None or history.is_ancestor(repo, tip, task.work.commit):
        return task.work.commit
    return tip


def newest_commit(clone: Clone, home: Home, target: Target) -> str:
    """For a task, `newest_known` once its branch has been fetched, if need be."""
    task = target.task
    if task is None or target.commit:
        return target.commit
    if head := _workspace_head(clone, task):
        return head
    if task.branch and task.branch not in clone.trunk.branches.local:
        fetch_branch(clone, home, task.branch)
    tip = newest_known(clone, task)
    if tip is None:
        steps = [Step("todo.show", "See who holds it.", {"id": task.id})]
        raise BadInput(
            "unknown_revision",
            f"No commit of {task.id} is here. Its holder has to push the branch.",
            steps,
        )
    return tip


def fetch_branch(clone: Clone, home: Home, branch: str) -> None:
    from decapod_git.git import transport

    remote = clone.repo.default_remote
    if remote is None or home.offline:
        return
    # The name comes from the stream, and must not be able to say more than a name in a refspec.
    if clone.repo.git_or_none("check-ref-format", f"refs/heads/{branch}") is None:
        return
    transport.fetch_branch(clone.repo, remote, branch)
    clone.reread_trunk()
