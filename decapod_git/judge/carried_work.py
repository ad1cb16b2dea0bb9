"""Finding the tasks whose commits a change carries, by whatever name it is sent."""

from collections.abc import Iterator, Sequence

from decapod_git.git import history
from decapod_git.judge import copied_work
from decapod_git.subsystems.evidence import parts
from decapod_git.subsystems.evidence.lookup import commits_graded_for
from decapod_git.subsystems.proof import lookup
from decapod_git.subsystems.proof.change import Change
from decapod_git.subsystems.todo.model import Task


def _tips(change: Change, task: Task) -> list[str]:
    """Every commit here at which work on the task is known to end."""
    branches = change.clone.trunk.branches
    tips = []
    for attempt in task.attempts:
        tips += [branches.local.get(attempt.branch), branches.remote.get(attempt.branch)]
    if task.work:
        tips.append(task.work.commit)
    tips += [request.commit for request in task.sent_back]
    tips += commits_graded_for(change.ledger, task.id)
    return [tip for tip in dict.fromkeys(tips) if tip and change.repo.objects.has_commit(tip)]


def _own_commits(change: Change, task: Task, tip: str) -> list[str]:
    """Newest first, back to where the branch stands on what others landed or proved."""
    bases = [change.base, *(attempt.base for attempt in task.attempts)]
    own = []
    for commit in history.commits(change.repo, tip, bases, first_parent=True):
        proven = lookup.proven_commit(change.ledger, commit)
        if proven and task.id not in proven.tasks and (proven.landed or proven.tasks):
            break
        own.append(commit)
    return own


def _is_a_squash_of(change: Change, arriving: set[str], tip: str) -> bool:
    """Whether the change is the work at `tip` in other commits, and no other task's too."""
    fork = history.merge_base(change.repo, tip, change.commit)
    if fork is None:
        return False
    touched = {file.path for file in history.changes(change.repo, fork, tip)}
    if not touched or touched != set(change.paths):
        return False
    for commit in arriving:
        proven = lookup.proven_commit(change.ledger, commit)
        if proven and proven.tasks:
            return False
    return history.contains_change(change.repo, change.commit, tip)


def _ends_of_work(change: Change, task: Task, arriving: set[str], squashes: bool) -> list[str]:
    """An earlier state of the work is left out, since the later one is what was proven."""
    ends = []
    earlier = set()
    not_carried = []
    for tip in _tips(change, task):
        own = _own_commits(change, task, tip)
        if carried := [commit for commit in own if commit in arriving]:
            ends.append(carried[0])
            earlier.update(carried[1:])
        elif own:
            not_carried.append(tip)
    if ends or not squashes:
        return [end for end in dict.fromkeys(ends) if end not in earlier]
    for tip in not_carried:
        if _is_a_squash_of(change, arriving, tip):
            return [tip]
    return []


def among(change: Change, tasks: Sequence[Task], *, squashes: bool) -> Iterator[tuple[Task, str]]:
    """Each of the tasks that the change carries work of, with the commit where that work ends."""
    if not tasks or change.base == change.commit:
        return
    copies = copied_work.landings_in(change)
    for task in tasks:
        ends = _ends_of_work(change, task, change.arriving, squashes)
        for commit in ends or copied_work.ends_of(task, copies.get(task.id, [])):
            yield task, commit


def _added_lines(change: Change, paths: Sequence[str]) -> set[str]:
    patch = history.patch(change.repo, change.base, change.commit, paths, context=0)
    added = [line for line in patch.split("\n") if line.startswith("+")]
    return {line[1:].strip() for line in added if not line.startswith("+++ ")} - {""}


def is_copied_into(change: Change, task: Task) -> bool:
    """Whether the change adds every line of code that the task's work did, and perhaps more."""
    for tip in _tips(change, task):
        work = as_its_own_change(change, task, tip)
        paths = [file.path for file in parts.of(work, change.policy.gate).code]
        if not paths or not set(paths) <= set(change.paths):
            continue
        lines = _added_lines(work, paths)
        if lines and lines <= _added_lines(change, paths):
            return True
    return False


def as_its_own_change(change: Change, task: Task, commit: str) -> Change:
    """The task's work up to `commit`, measured from where it began."""
    bases = [change.base, *(attempt.base for attempt in task.attempts)]
    if task.stacked_on:
        bases += [task.stacked_on.commit, task.work.base if task.work else None]
    known = [base for base in bases if base and change.repo.objects.has_commit(base)]
    fork = history.merge_base(change.repo, commit, *known)
    return Change(change.clone, commit, fork, change.rules)
