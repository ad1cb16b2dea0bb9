"""Finding a task whose commits would reach a protected branch although its own gates have not passed."""

from decapod_git.git import history
from decapod_git.subsystems.proof import lookup
from decapod_git.subsystems.proof.change import Change
from decapod_git.subsystems.todo import lookup as tasks
from decapod_git.subsystems.todo.model import Task
from decapod_git.subsystems.todo.stream import TODO


def unproven_task(change: Change, *, even_without_gates: bool = False) -> Task | None:
    """A closed task counts too, or closing one would be a way round its gates."""
    session = change.session
    if session.ledger.tip(TODO) is None or change.base == change.commit:
        return None
    in_flight = tasks.where(
        session, "attempted AND NOT landed AND has_gates >= ?", not even_without_gates
    )
    arriving = (
        set(history.commits(change.repo, change.commit, [change.base])) if in_flight else set()
    )
    for task in in_flight:
        for tip in _tips(change, task):
            own = _own_commits(change, task, tip)
            carried = next((commit for commit in own if commit in arriving), None)
            if carried is None and own and _is_a_squash_of(change, tip):
                carried = tip
            if carried and not _has_passed(change, task, carried):
                return task
    return None


def _tips(change: Change, task: Task) -> list[str]:
    known = change.session.trunk.branches
    tips = [
        side.get(attempt.branch)
        for attempt in task.attempts
        for side in (known.local, known.remote)
    ]
    tips.append(task.work.commit if task.work else None)
    return [tip for tip in dict.fromkeys(tips) if tip and change.repo.objects.has_commit(tip)]


def _own_commits(change: Change, task: Task, tip: str) -> list[str]:
    """Newest first, back to where the branch stands on what others landed or proved."""
    own = []
    for commit in history.commits(
        change.repo, tip, [change.base, *(a.base for a in task.attempts)], first_parent=True
    ):
        proven = lookup.proven_commit(change.session, commit)
        if proven and task.id not in proven.tasks and (proven.landed or proven.tasks):
            break
        own.append(commit)
    return own


def _is_a_squash_of(change: Change, tip: str) -> bool:
    """Whether the change is the work at `tip` in other commits, and no other task has been verified with it."""
    repo = change.repo
    fork = history.merge_base(repo, tip, change.commit)
    touched = {file.path for file in history.changes(repo, fork, tip)} if fork else set()
    if not touched or touched != {file.path for file in change.files()}:
        return False
    proven = (
        lookup.proven_commit(change.session, one)
        for one in history.commits(repo, change.commit, [change.base])
    )
    return not any(one and one.tasks for one in proven) and history.contains_change(
        repo, change.commit, tip
    )


def _has_passed(change: Change, task: Task, commit: str) -> bool:
    repo, work = change.repo, task.work
    if task.state == "verified" and work and work.tree == repo.tree_of(commit):
        return True
    forks = [
        oid
        for oid in (change.base, *(a.base for a in task.attempts))
        if oid and repo.objects.has_commit(oid)
    ]
    for candidate in (
        Change(change.session, commit, history.merge_base(repo, commit, *forks), change.rules),
        change,
    ):
        if task.gates and all(
            lookup.result(candidate, check).outcome == "passed"
            for check in candidate.task_checks(task)
        ):
            return True
    return False
