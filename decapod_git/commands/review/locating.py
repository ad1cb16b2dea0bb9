"""Finding the commits that are a task's change, and fetching them from another clone."""

from collections.abc import Sequence

from decapod_git.errors import Fault
from decapod_git.git import history, transport
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.proof.change import Change, of_task
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.todo.model import Task
from decapod_git.subsystems.workspace import targets
from decapod_git.text import one_line


def _landed_change(clone: Clone, task: Task) -> Change | None:
    """Its own commits while they last. After a squash, only the trunk may have the change."""
    objects = clone.repo.objects
    work = task.work
    if work is None:
        return None
    if objects.has_commit(work.commit) and objects.has_commit(work.base or work.commit):
        return Change(clone, work.commit, work.base)
    if task.landed_commit is None or not objects.has_commit(task.landed_commit):
        return None
    base: str | None = task.landed_commit
    for _ in range(_commits_on_trunk(clone, task.landed_commit, work.commit_patch_ids)):
        base = base and objects.first_parent(base)
    return Change(clone, task.landed_commit, base)


def _commits_on_trunk(clone: Clone, last: str, patch_ids: Sequence[str]) -> int:
    """As many as the task made if they were rebased, and one if they were squashed."""
    repo = clone.repo
    found = history.patch_ids(repo, history.with_parents(repo, [last]))
    if found.get(last) in patch_ids:
        return len(patch_ids)
    return 1


def change_of(clone: Clone, task: Task) -> Change | None:
    """What the task would land, or has landed. None if this clone has no commit of it."""
    if task.landed:
        return _landed_change(clone, task)
    commit = targets.newest_known(clone, task)
    if commit is None:
        return None
    if not clone.trunk.contains(commit):
        return of_task(clone, task, commit)
    if task.work and task.work.commit == commit:  # a merge took its commits, but not its change
        return Change(clone, commit, task.work.base)
    return Change(clone, commit, commit)


def fetch(session: Session, tasks: Sequence[Task], *, trunk: bool = False) -> None:
    """Bring those tasks' branches, and the trunk if asked. A remote that fails is a note."""
    remote = session.repo.default_remote
    branches = [attempt.branch for task in tasks for attempt in task.attempts]
    if trunk:
        branches.insert(0, session.trunk.name)
    if remote is None or session.home.offline or not branches:
        return
    try:
        transport.fetch_branches(session.repo, remote, branches)
    except Fault as fault:
        cause = one_line(fault.message, 400)
        session.notes.add(f"Warning: no branch was fetched, so this may be out of date. {cause}")
    session.clone.reread_trunk()
