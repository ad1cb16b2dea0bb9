"""Choosing a workspace and its branch, for a task or for an agent that has none."""

from itertools import chain, count
from pathlib import Path

from msgspec.structs import replace

from decapod_git.git import checkouts, history
from decapod_git.git import worktrees as git_worktrees
from decapod_git.git.repo import Repo
from decapod_git.ledger.events import digest
from decapod_git.secret_formats import mask
from decapod_git.subsystems.caller import marker
from decapod_git.subsystems.caller.identity import Caller, Identity
from decapod_git.subsystems.caller.marker import Marker
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.sharing.home import Home
from decapod_git.subsystems.todo import lookup
from decapod_git.subsystems.todo.events import Started
from decapod_git.subsystems.todo.model import Attempt, Task
from decapod_git.subsystems.todo.stream import TODO
from decapod_git.subsystems.workspace import folders, roots, targets, worktrees
from decapod_git.subsystems.workspace.worktrees import LinkedWorktree
from decapod_git.text import slug

_NAME_WIDTH = 60


def _name_in_branch(agent: str) -> str:
    """Two agents never share one, however much of their names a branch cannot hold."""
    if slug(agent, _NAME_WIDTH) == agent:
        return agent
    return f"{slug(agent)}-{digest(agent)[:6]}".lstrip("-")


def _prefix(kind: str, taken: set[str]) -> str:
    """Git cannot have both a branch `task` and branches under `task/`."""
    if kind in taken:
        return f"{kind}-"
    return f"{kind}/"


def _on_branch(repo: Repo, branch: str) -> LinkedWorktree | None:
    for linked in worktrees.everywhere(repo):
        if linked.worktree.branch == branch and not folders.is_half_made(linked):
            return linked
    return None


def _unclaimed_here(caller: Caller) -> LinkedWorktree | None:
    """The caller's worktree, if another tool made it and no task has it."""
    linked = worktrees.here(caller.clone.repo)
    if linked is None or linked.task or linked.is_ours or worktrees.commit_refusal(caller):
        return None
    return linked


def _earlier_workspace(repo: Repo, task: Task, agent: str) -> LinkedWorktree | None:
    for linked in worktrees.everywhere(repo) + worktrees.deleted(repo):
        if (linked.task, linked.owner) == (task.id, agent):
            return linked
    return None


def attempt_for(caller: Caller, task: Task, agent: str) -> Attempt:
    """The branch that a new claim works on. A former holder's is left as it is."""
    trunk = caller.clone.trunk
    linked = _earlier_workspace(caller.clone.repo, task, agent) or _unclaimed_here(caller)
    if linked and linked.worktree.branch and linked.worktree.head:
        return Attempt(linked.worktree.branch, trunk.base_of(linked.worktree.head))
    if linked is None:
        roots.usable(caller.clone)  # fail before the claim
    taken = {*trunk.branches.local, *trunk.branches.remote}
    taken |= {attempt.branch for attempt in task.attempts}
    stem = f"{_prefix('task', taken)}{task.id}-{slug(mask(task.title))}".rstrip("-")
    numbered = (f"{stem}-{number}" for number in count(2))
    names = chain([stem, f"{stem}-{_name_in_branch(agent)}"], numbered)
    return Attempt(next(name for name in names if name not in taken), trunk.newest())


def for_task(session: Session, task: Task, who: Identity) -> tuple[Task, LinkedWorktree]:
    """Find or make the task's workspace.

    The caller holds the task, under `who` or under an e-mail claim that now passes to `who`.
    """
    repo = session.repo
    if task.branch is None:
        task = _record_branch(session.caller, session.home, task, who)
    assert task.branch
    linked = worktrees.of_task(repo, task) or _on_branch(repo, task.branch)
    if linked is None:
        linked = _begin_branch_here(session.caller, task)
    if linked:
        path = linked.path
    else:
        mark = Marker(who.name, who.anonymous, task.id)
        commit = targets.branch_tip(session.clone, task) or session.trunk.newest()
        path = folders.provide(session.clone, task.branch, commit, mark)
    return task, _mark(repo, path, who, task.id)


def _record_branch(caller: Caller, home: Home, task: Task, who: Identity) -> Task:
    assert task.claim
    new_holder = None
    if who.name != task.holder:
        new_holder = who.name
    attempt = attempt_for(caller, task, who.name)
    caller.clone.ledger.append(TODO, who.name, Started(task.id, task.claim.id, attempt, new_holder))
    home.push()
    return lookup.find(caller.clone.ledger, task.id)


def _begin_branch_here(caller: Caller, task: Task) -> LinkedWorktree | None:
    """Put the task's new branch on the caller's worktree, if that is unclaimed and detached."""
    assert task.branch
    trunk = caller.clone.trunk
    if task.branch in trunk.branches.local:
        return None
    linked = _unclaimed_here(caller)
    if linked is None or linked.worktree.branch or task.attempts[-1].base != trunk.newest():
        return None
    git_worktrees.start_branch(linked.path, task.branch)
    return linked


def without_task(caller: Caller, who: Identity) -> LinkedWorktree:
    repo = caller.clone.repo
    trunk = caller.clone.trunk
    branch = _prefix("agent", set(trunk.branches.local)) + _name_in_branch(who.name)
    linked = _unclaimed_here(caller) or _on_branch(repo, branch)
    if linked is None or linked.task:
        path = folders.provide(
            caller.clone, branch, trunk.newest(), Marker(who.name, who.anonymous)
        )
        return _mark(repo, path, who, None)
    if linked.worktree.branch == branch:
        _fast_forward(caller.clone, linked)
    return _mark(repo, linked.path, who, None)


def _fast_forward(clone: Clone, linked: LinkedWorktree) -> None:
    """Bring a workspace that holds nothing of its own up to the trunk."""
    head = linked.worktree.head
    newest = clone.trunk.newest()
    if head is None or head == newest:
        return
    if history.is_ancestor(clone.repo, head, newest) and not linked.uncommitted():
        checkouts.merge_in(linked.path, newest, f"Merge {clone.trunk.name}")


def _mark(repo: Repo, path: Path, who: Identity, task_id: str | None) -> LinkedWorktree:
    git_dir = git_worktrees.git_dir_of(path)
    mark = marker.read(git_dir) or Marker(who.name)
    marker.write(git_dir, replace(mark, owner=who.name, anonymous=who.anonymous, task=task_id))
    everywhere = worktrees.everywhere(repo)
    return next(linked for linked in everywhere if linked.worktree.git_dir == git_dir)
