"""Workspaces that were deleted from outside, while their tasks and branches live on."""

import re
import shlex
from collections import Counter

from decapod_git.errors import Step
from decapod_git.git import registrations
from decapod_git.git import worktrees as git_worktrees
from decapod_git.subsystems.caller import marker
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.todo import heartbeat, lookup
from decapod_git.subsystems.todo.model import Task
from decapod_git.subsystems.workspace import nameless
from decapod_git.text import one_line


def task_id_in(branch: str) -> str | None:
    """The task that `start` named this branch after."""
    found = re.match(r"task[/-](t-[0-9a-f]{12})", branch)
    return found[1] if found else None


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


def may_be_own(caller: Caller, task: Task) -> bool:
    """Whether the caller holds the task, or has no name and the holder's was made up."""
    if task.holder == caller.name:
        return True
    return caller.identity.anonymous and nameless.is_minted(task.holder or "")


def sentence(caller: Caller, task: Task) -> str:
    command = f"git decapod start {task.id}"
    if not may_be_own(caller, task):
        command += f" --agent {shlex.quote(one_line(task.holder or ''))}"
    return (
        f"The workspace of {task.id} is missing. "
        f"`{command}` brings it back, with the commits of {task.branch}."
    )


def steps(caller: Caller, task: Task) -> list[Step]:
    """The step that brings the workspace back, unless the task is another agent's."""
    if caller.named_agent not in (None, task.holder):
        return []
    params = {"id": task.id}
    if not may_be_own(caller, task):
        params["agent"] = task.holder or ""
    return [Step("start", "Bring back its workspace, which is missing.", params)]
