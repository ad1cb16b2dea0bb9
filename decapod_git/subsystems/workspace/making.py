"""Making a workspace, or taking up one that exists."""

import time
from contextlib import suppress
from itertools import chain, count
from pathlib import Path

from msgspec.structs import replace

from decapod_git import files
from decapod_git.errors import Fault, Step
from decapod_git.git import checkouts, history, scratch, workfiles
from decapod_git.git import worktrees as git_worktrees
from decapod_git.git.repo import Repo
from decapod_git.ledger.events import digest
from decapod_git.subsystems.caller import marker
from decapod_git.subsystems.caller.identity import Caller, Identity
from decapod_git.subsystems.caller.marker import Marker
from decapod_git.subsystems.proof import preparation, process
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.todo import heartbeat, lookup
from decapod_git.subsystems.todo.events import Started
from decapod_git.subsystems.todo.model import Attempt, Task
from decapod_git.subsystems.todo.stream import TODO
from decapod_git.subsystems.workspace import targets, worktrees
from decapod_git.subsystems.workspace.worktrees import LinkedWorktree
from decapod_git.text import slug


def _name_of(agent: str) -> str:
    """Two agents never share one, however much of their names a branch cannot hold."""
    return agent if slug(agent, 60) == agent else f"{slug(agent)}-{digest(agent)[:6]}".lstrip("-")


def _is_half_made(place: LinkedWorktree) -> bool:
    """Git keeps a worktree locked until its files are there, and we mark it only after that."""
    return place.is_ours and place.marker is None and place.worktree.lock == "initializing"


def _usable(repo: Repo) -> list[LinkedWorktree]:
    return [place for place in worktrees.everywhere(repo) if not _is_half_made(place)]


def _unclaimed_here(caller: Caller) -> LinkedWorktree | None:
    """The caller's worktree, if another tool made it and no task has it."""
    place = worktrees.here(caller.clone.repo)
    if place and not place.task and not place.is_ours:
        return None if worktrees.commit_refusal(caller) else place
    return None


def attempt_for(caller: Caller, task: Task, agent: str) -> Attempt:
    """The branch that a new claim works on. A former holder's is left as it is."""
    trunk = caller.clone.trunk
    own = [
        place
        for place in worktrees.everywhere(caller.clone.repo)
        if (place.task, place.owner) == (task.id, agent)
    ]
    place = next(iter(own), None) or _unclaimed_here(caller)
    if place and place.worktree.branch and place.worktree.head:
        return Attempt(place.worktree.branch, trunk.base_of(place.worktree.head))
    taken = {
        *trunk.branches.local,
        *trunk.branches.remote,
        *(attempt.branch for attempt in task.attempts),
    }
    # Git cannot have both a branch `task` and branches under `task/`.
    stem = f"task{'-' if 'task' in taken else '/'}{task.id}-{slug(task.title)}".rstrip("-")
    names = chain([stem, f"{stem}-{_name_of(agent)}"], (f"{stem}-{number}" for number in count(2)))
    return Attempt(next(name for name in names if name not in taken), trunk.newest())


def for_task(session: Session, task: Task, who: Identity) -> tuple[Task, LinkedWorktree]:
    """The caller holds the task, under `who` or under an e-mail claim that now passes to `who`."""
    assert task.claim
    if task.branch is None:
        started = Started(
            task.id,
            task.claim.id,
            attempt_for(session.caller, task, who.name),
            None if who.name == task.holder else who.name,
        )
        session.ledger.append(TODO, who.name, started)
        session.home.push()
        task = lookup.find(session.ledger, task.id)
    assert task.branch
    on_its_branch = (
        place for place in _usable(session.repo) if place.worktree.branch == task.branch
    )
    place = worktrees.of_task(session.repo, task) or next(on_its_branch, None)
    unclaimed = (
        None
        if place or task.branch in session.trunk.branches.local
        else _unclaimed_here(session.caller)
    )
    if (
        unclaimed
        and unclaimed.worktree.branch is None
        and task.attempts[-1].base == session.trunk.newest()
    ):
        git_worktrees.start_branch(unclaimed.path, task.branch)
        place = unclaimed
    if place is None:
        return task, _add(
            session.repo,
            task.branch,
            _start_of(session, task),
            Marker(who.name, who.anonymous, task.id),
        )
    return task, _mark(session.repo, place.path, who, task.id)


def _start_of(session: Session, task: Task) -> str:
    """After a handoff from another clone, that is the branch as its last holder pushed it."""
    assert task.branch
    if any(comment.kind == "handoff" for comment in task.comments) and not targets.branch_tip(
        session.clone, task
    ):
        with suppress(Fault):
            targets.fetch_branch(session, task.branch)
        if not targets.branch_tip(session.clone, task):
            session.notes.add(
                f"The branch {task.branch} was never pushed, so this workspace begins at the trunk."
            )
    return targets.branch_tip(session.clone, task) or session.trunk.newest()


def without_task(caller: Caller, who: Identity) -> LinkedWorktree:
    trunk = caller.clone.trunk
    branch = f"agent{'-' if 'agent' in trunk.branches.local else '/'}{_name_of(who.name)}"
    mine = (
        place
        for place in _usable(caller.clone.repo)
        if place.worktree.branch == branch and not place.task
    )
    place = _unclaimed_here(caller) or next(mine, None)
    if place is None:
        return _add(caller.clone.repo, branch, trunk.newest(), Marker(who.name, who.anonymous))
    head = place.worktree.head
    stale = (
        head
        and head != trunk.newest()
        and history.is_ancestor(caller.clone.repo, head, trunk.newest())
    )
    if stale and place.worktree.branch == branch and not place.uncommitted():
        checkouts.merge_in(
            place.path, trunk.newest(), f"Merge {trunk.name}"
        )  # a fast-forward: nothing of its own is there
    return _mark(caller.clone.repo, place.path, who, None)


def _add(repo: Repo, branch: str, start: str, mark: Marker) -> LinkedWorktree:
    repo = repo
    folder = repo.base / worktrees.FOLDER
    stem = slug(branch.removeprefix("task/"), 100)
    # Git's own bookkeeping of worktrees is not safe against two being added at once.
    with files.locked(repo.private_dir / "worktrees.lock"):
        if not (folder / ".gitignore").exists():
            files.replace_file(folder / ".gitignore", b"*\n")
        for unfinished in filter(_is_half_made, worktrees.everywhere(repo)):
            scratch.remove(unfinished.path)
            scratch.remove(unfinished.worktree.git_dir)
        path = next(
            (place.path for place in worktrees.everywhere(repo) if place.worktree.branch == branch),
            None,
        )
        if path is None:
            path = next(
                path
                for n in count(1)
                if not (path := folder / (stem if n == 1 else f"{stem}-{n}")).exists()
            )
            git_worktrees.add(
                repo, path, branch, None if repo.commit_of(f"refs/heads/{branch}") else start
            )
            marker.write(git_worktrees.git_dir_of(path), mark)
    return _mark(repo, path, Identity(mark.owner, mark.anonymous), mark.task)


def _mark(repo: Repo, path: Path, who: Identity, task_id: str | None) -> LinkedWorktree:
    git_dir = git_worktrees.git_dir_of(path)
    mark = replace(
        marker.read(git_dir) or Marker(who.name),
        owner=who.name,
        anonymous=who.anonymous,
        task=task_id,
    )
    marker.write(git_dir, mark)
    return next(place for place in worktrees.everywhere(repo) if place.worktree.git_dir == git_dir)


def prepare(session: Session, place: LinkedWorktree) -> None:
    """Run `copy` and `setup`, unless they have run for these lockfiles."""
    from decapod_git.subsystems.setup import hooks

    repo, policy, mark = session.repo, session.trunk.rules.policy.workspace, place.marker
    assert mark and place.worktree.head
    key = digest([preparation.setup_key(repo, place.worktree.head, policy), policy.copy])
    if mark.prepared_for == key:
        return
    before = workfiles.uncommitted(place.path)
    try:
        if mark.prepared_for is None:
            git_worktrees.add_submodules(place.path)
        preparation.copy_files(repo, policy, place.path)
        if policy.setup:
            preparation.set_up(
                repo,
                heartbeat.watch(session),
                policy.setup,
                process.on_host(repo, policy.setup, {}),
                place.path,
            )
        mark = replace(mark, prepared_for=key)
    except Fault as fault:
        fault.message = f"The workspace is at {place.path}, but is not set up. {fault.message}"
        fault.steps = [
            Step(
                "workspace.ensure", "Run the setup again.", cwd=session.caller.elsewhere(place.path)
            )
        ]
        raise
    finally:
        new = [
            name
            for name, tracked in workfiles.uncommitted(place.path).items()
            if not tracked and name not in before
        ]
        marker.write(
            place.worktree.git_dir,
            replace(mark, products=[*mark.products, *new], prepared_at=time.time()),
        )
        hooks.reinstate(session.repo, session.notes)  # `npm ci` runs husky
