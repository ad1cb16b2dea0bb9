"""The task that made one commit, wherever in the history that lies.

Only the ledger and the commits' content count. A message or a trailer is anyone's to write.
"""

from collections.abc import Sequence
from typing import NamedTuple

from decapod_git.git import commit_log, history
from decapod_git.git.blame import Origin
from decapod_git.git.commit_log import Commit
from decapod_git.git.repo import Repo
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.proof.model import ProvenCommit
from decapod_git.subsystems.proof.stream import PROOFS, commit_path
from decapod_git.subsystems.todo import lookup, stacks, works
from decapod_git.subsystems.todo.model import Task, Work
from decapod_git.subsystems.todo.work_index import began_at

_MOST_STEPS = 500
_MOST_TASKS = 20


class Maker(NamedTuple):
    """With `was_edited` the commit took the task in, but is not just the change that it made."""

    task: Task
    work: Work | None
    was_edited: bool = False


def _each_work(found: dict[str, list[Task]]) -> list[tuple[Task, Work]]:
    tasks = {task.id: task for tasks in found.values() for task in tasks}
    return [(task, work) for task in tasks.values() for work in task.all_work]


def _is_accepted(task: Task, work: Work) -> bool:
    return task.landed or work in task.landed_work


def _with_it_among_theirs(
    repo: Repo, commit: Commit, candidates: Sequence[tuple[Task, Work]]
) -> Maker | None:
    """Of a task and another that went on from it, the one with fewer commits."""
    found = []
    for task, work in candidates:
        if work.commit == commit.id:
            found.append((0, not _is_accepted(task, work), Maker(task, work)))
        elif work.base and repo.objects.has_commit(work.commit):
            own = history.commits(repo, work.commit, [work.base])
            if commit.id in own:
                found.append((len(own), not _is_accepted(task, work), Maker(task, work)))
    if not found:
        return None
    return min(found, key=lambda one: one[:2])[2]


def _could_be_a_copy(repo: Repo, commit: Commit, task: Task, work: Work) -> bool:
    if task.landed_commit == commit.id:
        return True
    if task.state == "closed" and not _is_accepted(task, work):
        return False
    if work.base is None or not repo.objects.has_commit(work.base):
        return True
    # A commit from before the task began made the same change by chance.
    return not history.is_ancestor(repo, commit.id, work.base)


def _with_the_same_patch(
    repo: Repo, commit: Commit, patch_id: str | None, candidates: Sequence[tuple[Task, Work]]
) -> Maker | None:
    """Work that was squashed, rebased or cherry-picked."""
    copied = [
        Maker(task, work)
        for task, work in candidates
        if patch_id
        and patch_id in (work.patch_id, *work.commit_patch_ids)
        and _could_be_a_copy(repo, commit, task, work)
    ]
    if not copied:
        return None
    return max(copied, key=lambda one: _likelihood(commit, one.task))


def _likelihood(commit: Commit, task: Task) -> tuple[bool, bool, str]:
    """For where several tasks made the same change."""
    return task.landed_commit == commit.id, task.landed, task.verified_at or ""


def _made(repo: Repo, work: Work, origin: Origin) -> bool:
    """Whether the work is seen to add that line, or with no line, to change that path."""
    if not work.base or not repo.objects.has_commit(work.commit):
        return False
    patch = history.patch(repo, work.base, work.commit, [origin.path], context=0)
    if origin.text is None:
        return bool(patch)
    return f"+{origin.text}".rstrip() in map(str.rstrip, patch.split("\n"))


def _likeliest(repo: Repo, makers: list[Maker], origin: Origin) -> Maker | None:
    """One commit lands several tasks when a stack is squashed as a whole."""
    if len(makers) > 1:
        for maker in makers:
            if maker.work and _made(repo, maker.work, origin):
                return maker
    return next(iter(makers), None)


def _on_record(
    clone: Clone, commit: Commit, origin: Origin, candidates: Sequence[tuple[Task, Work]]
) -> Maker | None:
    """A commit that was proven for a task, or that the ledger names as its landing."""
    if summary := clone.ledger.state(PROOFS).get(commit_path(commit.id), ProvenCommit):
        for task in lookup.load(clone.ledger, summary.tasks[-1:]):
            same = [work for work in task.all_work if work.tree == commit.tree]
            if task.work and task.landed_commit == commit.id:  # `land` put it on a newer trunk
                same.append(task.work)
            return Maker(task, next(iter(same), None))
    makers = []
    for task, work in candidates:
        if task.landed_commit != commit.id or work != task.work:
            continue
        # Release 0.1 recorded the trunk's tip of the moment, for work that was merged earlier.
        if commit.parent and history.is_ancestor(clone.repo, work.commit, commit.parent):
            continue
        makers.append(Maker(task, work, was_edited=work.tree != commit.tree))
        for _, base in stacks.bases_of(clone.ledger, task):
            if not base.landed:  # its lines were changed again above it, which hides its landing
                makers.append(Maker(base, base.work, was_edited=True))
    return _likeliest(clone.repo, makers, origin)


def _begun_below(clone: Clone, commit: Commit) -> Maker | None:
    """For a commit with no patch id on record, such as a merge that resolved a conflict.

    Its task began at an ancestor close by, and those are far quicker to list than descendants.
    """
    repo = clone.repo
    below = commit_log.first_parents(repo, commit.id, most=_MOST_STEPS)
    bases = [oid for one in below for oid in one.parents]
    by_base = works.tasks_by(clone.ledger, map(began_at, bases), most=_MOST_TASKS)
    longer = [(task, work) for task, work in _each_work(by_base) if not _is_one_commit(repo, work)]
    return _with_it_among_theirs(repo, commit, longer)


def _is_one_commit(repo: Repo, work: Work) -> bool:
    if not repo.objects.has_commit(work.commit):
        return False
    return repo.objects.commit(work.commit).parents == [work.base]


def of(clone: Clone, commit: Commit, origin: Origin) -> Maker | None:
    """`origin` is the line or the path that is asked about."""
    if not clone.ledger.has("todo"):
        return None
    repo = clone.repo
    by_id = _each_work(works.tasks_by(clone.ledger, [commit.id]))
    ending_here = [(task, work) for task, work in by_id if work.commit == commit.id]
    if maker := _with_it_among_theirs(repo, commit, ending_here):
        return maker
    patch_id = commit_log.patch_ids(repo, [commit]).get(commit.id)
    by_patch = _each_work(works.tasks_by(clone.ledger, [patch_id or ""]))
    return (
        _with_it_among_theirs(repo, commit, by_patch)
        or _with_the_same_patch(repo, commit, patch_id, by_patch)
        or _on_record(clone, commit, origin, by_id)
        or _begun_below(clone, commit)
    )
