"""Why a workspace, or its branch, has to be kept."""

import shlex

from decapod_git.errors import Refusal, Step
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.todo import landed, lookup
from decapod_git.subsystems.todo.model import HELD, Task
from decapod_git.subsystems.workspace import missing, unsaved, worktrees
from decapod_git.subsystems.workspace.worktrees import LinkedWorktree
from decapod_git.text import one_line, some

_SEE_WORKSPACES = Step("workspace.list", "See the workspaces.")


def task_of(clone: Clone, linked: LinkedWorktree) -> Task | None:
    task_id = linked.task
    if linked.marker is None and linked.is_ours:  # its start was killed before marking it
        task_id = missing.task_id_in(linked.worktree.branch or "")
    if task_id is None:
        return None
    return lookup.get(clone.ledger, task_id)


def is_landed_commit(clone: Clone, task: Task | None, commit: str) -> bool:
    """Whether the trunk has this very commit, or took it as the task's work by squash or rebase."""
    if clone.trunk.contains(commit):
        return True
    if task and task.landed and task.work and task.work.commit == commit:
        return landed.still_is(clone, task)
    return False


def change_is_on_trunk(clone: Clone, linked: LinkedWorktree) -> bool:
    repo = clone.repo
    head = linked.worktree.head
    if head is None or clone.trunk.contains(head):
        return True
    task = task_of(clone, linked)
    if task and task.landed and task.work and task.work.tree == repo.tree_of(head):
        return landed.still_is(clone, task)
    work = landed.describe(repo, head, clone.trunk.base_of(head))
    if work.base is None:
        return False
    return any(landed.carrier(repo, work, tip) for tip in clone.trunk.newest_tips)


def refusal_to_remove(caller: Caller, linked: LinkedWorktree) -> Refusal | None:
    """Every message begins with the workspace's path."""
    clone = caller.clone
    if linked.is_deleted:  # its branch is kept, so only its git folder can lose anything
        return _unseen_work(clone, linked)
    task = task_of(clone, linked)
    return (
        _in_use(caller, linked, task)
        or _locked(linked)
        or _uncommitted(caller, linked, task)
        or _unseen_work(clone, linked)
        or _unlanded(caller, linked, task)
    )


def refusal_to_remove_folder(caller: Caller, linked: LinkedWorktree) -> Refusal | None:
    """As `refusal_to_remove`, where the branch stays and nobody is to go on working."""
    if linked.is_deleted:
        return _unseen_work(caller.clone, linked)
    return (
        _locked(linked) or _uncommitted(caller, linked, None) or _unseen_work(caller.clone, linked)
    )


def _by_force(linked: LinkedWorktree) -> str:
    return f"`git decapod workspace remove {shlex.quote(linked.path.name)} --force`"


def _in_use(caller: Caller, linked: LinkedWorktree, task: Task | None) -> Refusal | None:
    if task is None or task.state not in HELD or linked.owner != task.holder:
        return None
    if caller.named_agent in (None, task.holder):
        return None
    message = f"{linked.path} is in use by {one_line(task.holder or '')}."
    steps = [Step("todo.show", "See who holds it.", {"id": task.id})]
    return Refusal("claim_conflict", message, "Leave it.", steps)


def _locked(linked: LinkedWorktree) -> Refusal | None:
    if linked.worktree.lock is None:
        return None
    hint = f"Run `git worktree unlock` on it first; {_by_force(linked)} discards it."
    return Refusal("dirty_workspace", f"{linked.path} is locked.", hint, [_SEE_WORKSPACES])


def _uncommitted(caller: Caller, linked: LinkedWorktree, task: Task | None) -> Refusal | None:
    names = linked.uncommitted()
    if not names:
        return None
    return Refusal(
        "dirty_workspace",
        f"{linked.path} has uncommitted work: {some(names)}.",
        f"Commit it first; {_by_force(linked)} discards it.",
        [worktrees.commit_step("Commit it.", task, caller.elsewhere(linked.path))],
        evidence={"files": names[: worktrees.MOST_FILES]},
    )


def _unseen_work(clone: Clone, linked: LinkedWorktree) -> Refusal | None:
    found = unsaved.find(clone, linked)
    if not found:
        return None
    what = "holds work that exists nowhere else"
    if linked.is_deleted:
        what = f"was deleted, but {linked.worktree.git_dir} {what}"
    return Refusal(
        "dirty_workspace",
        f"{linked.path} {what}: {some(found)}.",
        f"Push it, move it out or delete it first; {_by_force(linked)} discards it. "
        "Output of a build can be listed under `[workspace] keep` in the policy.",
        [_SEE_WORKSPACES],
    )


def _unlanded(caller: Caller, linked: LinkedWorktree, task: Task | None) -> Refusal | None:
    if change_is_on_trunk(caller.clone, linked):
        return None
    cwd = caller.elsewhere(linked.path)
    step = Step("land", "Land it.", cwd=cwd)
    if task and task.state != "verified":
        op = {"draft": "start", "closed": "todo.reopen"}.get(task.state, "done")
        step = Step(op, "Go on with the task.", {"id": task.id}, cwd=cwd)
    message = f"{linked.path} has commits that have not landed."
    hint = (
        f"Keep it until they have. If it is abandoned, {_by_force(linked)} removes the folder "
        "and keeps the branch."
    )
    return Refusal("dirty_workspace", message, hint, [step])
