"""Workspaces that were deleted from outside, while their tasks and branches live on."""

import re
from collections import Counter

from decapod_git.errors import Step
from decapod_git.git import registrations
from decapod_git.git import worktrees as git_worktrees
from decapod_git.subsystems.caller import marker
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.todo import heartbeat, lookup
from decapod_git.subsystems.todo.model import Task


def task_id_in(branch: str) -> str | None:
    """The task that `start` named this branch after."""
    found = re.match(r"task[/-](t-[0-9a-f]{12})", branch)
    return found[1] if found else None


def is_minted(name: str) -> bool:
    """Whether the name is one that `start` gives to a caller who has none."""
    return re.fullmatch(r"agent-[0-9a-f]{8}", name) is not None


def tasks(clone: Clone) -> list[Task]:
    """The unlanded tasks that were worked on in this clone, and have a branch but no workspace."""
    repo = clone.repo
    local = clone.trunk.branches.local
    with_workspace = set()
    deleted = set()
    for registration in registrations.read(repo):
        mark = marker.read(registration.git_dir)
        if mark is None or mark.task is None:
            continue
        if registrations.is_deleted(repo, registration):
            deleted.add((mark.task, mark.owner))
        else:
            with_workspace.add((mark.task, mark.owner))
    # After `git worktree prune`, only the branch is left to tell.
    branch_counts = Counter(task_id for task_id in map(task_id_in, local) if task_id)
    ids = set(branch_counts - Counter(task_id for task_id, _ in with_workspace))
    ids |= {task_id for task_id, _ in deleted}
    found = []
    for task in lookup.load(clone.ledger, sorted(ids)):
        is_in_hand = task.holder and not task.settled and task.branch in local
        if is_in_hand and (task.id, task.holder) not in with_workspace:
            found.append(task)
    if not found:
        return []
    open_branches = {one.branch for one in git_worktrees.listing(repo)}
    # Someone who only looks at another clone's branch has not lost a workspace.
    seen_here = {beat.agent for beat in heartbeat.all_beats(repo)}
    seen_here |= {owner for _, owner in deleted}
    return [task for task in found if task.branch not in open_branches and task.holder in seen_here]


def sentence(task: Task) -> str:
    return (
        f"The workspace of {task.id} is missing. "
        f"`git decapod start {task.id}` brings it back, with the commits of {task.branch}."
    )


def steps(caller: Caller, task: Task) -> list[Step]:
    """The step that brings the workspace back, unless the task is another agent's."""
    holder = task.holder or ""
    params = {"id": task.id}
    if caller.named_agent not in (None, holder):
        return []
    is_own = holder == caller.name or (caller.identity.anonymous and is_minted(holder))
    if not is_own:
        params["agent"] = holder
    return [Step("start", "Bring back its workspace, which is missing.", params)]
