"""Noticing that a verified task's change is on the trunk, by whatever route it got there."""

from contextlib import suppress
from pathlib import Path

from decapod_git import files
from decapod_git.errors import DecapodError
from decapod_git.git import history
from decapod_git.git.repo import Repo
from decapod_git.ledger.events import Rejected, digest
from decapod_git.ledger.store import Transaction
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.todo import lookup
from decapod_git.subsystems.todo.model import Task, Work
from decapod_git.subsystems.todo.stream import TODO

_MOST_COMMITS_SEARCHED = 500
_MOST_PATCH_IDS = 100


def describe(repo: Repo, commit: str, base: str | None) -> Work:
    if base is None:
        return Work(commit, repo.tree_of(commit))
    own = history.with_parents(repo, history.commits(repo, commit, [base]))
    each = list(history.patch_ids(repo, own).values()) if 1 < len(own) <= _MOST_PATCH_IDS else []
    return Work(
        commit,
        repo.tree_of(commit),
        base,
        history.patch_ids(repo, [(commit, base)]).get(commit),
        each,
    )


def carrier(repo: Repo, work: Work, tip: str) -> str | None:
    """The commit at or before `tip` that is seen to have the work in it."""
    here = repo.objects.has_commit(work.commit)
    if here and history.is_ancestor(repo, work.commit, tip):
        return tip
    paths = (
        [change.path for change in history.changes(repo, work.base, work.commit)] if here else []
    )
    since = history.commits(repo, tip, [work.base], paths=paths)[:_MOST_COMMITS_SEARCHED][::-1]
    by_patch = {
        patch: oid
        for oid, patch in history.patch_ids(repo, history.with_parents(repo, since)).items()
    }
    if work.patch_id in by_patch:
        return by_patch[work.patch_id]
    if work.commit_patch_ids and all(patch in by_patch for patch in work.commit_patch_ids):
        return max((by_patch[patch] for patch in work.commit_patch_ids), key=since.index)
    for commit in since:
        if repo.tree_of(commit) == work.tree or (
            here and history.contains_change(repo, commit, work.commit)
        ):
            return commit
    return None


def still_is(clone: Clone, task: Task) -> bool:
    """A landing that was only local is gone once someone resets the trunk."""
    if task.landed_commit and clone.trunk.contains(task.landed_commit):
        return True
    return task.work is not None and any(
        carrier(clone.repo, task.work, tip) for tip in clone.trunk.newest_tips
    )


def _memo(repo: Repo) -> Path:
    return repo.private_dir / "cache" / "not-landed"


def forget(repo: Repo) -> None:
    _memo(repo).unlink(missing_ok=True)


def record(caller: Caller, landings: list[tuple[Task, str]]) -> None:
    from decapod_git.subsystems.todo.events import Landed

    def emit(transaction: Transaction) -> None:
        for task, commit in landings:
            current = lookup.get(caller.clone.ledger, task.id)
            if task.work and current and not current.landed:
                with suppress(Rejected):  # it was reopened or redone meanwhile
                    transaction.emit(Landed(task.id, task.work.commit, commit))

    caller.clone.ledger.write(TODO, caller.name, emit)


def notice(caller: Caller) -> set[str]:
    """Record the landings that nobody has yet. Gives the tasks for which that failed, as in a read-only sandbox."""
    waiting = lookup.rows(
        caller.clone.ledger, "SELECT id FROM tasks WHERE state = 'verified' AND landed = 0"
    )
    if not waiting:
        return set()
    repo, tips = caller.clone.repo, caller.clone.trunk.tips
    memo, shallow = _memo(caller.clone.repo), repo.common_dir / "shallow"
    depth = shallow.read_text() if shallow.exists() else ""
    known: list[bytes] = []
    with suppress(OSError):
        known = memo.read_bytes().split()
    absent, landings = [], []
    for task in lookup.load(caller.clone.ledger, [task_id for (task_id,) in waiting]):
        key = digest(
            [task.work, tips, depth, task.work and repo.objects.has_commit(task.work.commit)]
        ).encode()
        found = None
        if task.work and key not in known:
            with suppress(DecapodError):  # trying a merge needs to write objects
                found = next(
                    filter(
                        None,
                        (carrier(repo, task.work, tip) for tip in caller.clone.trunk.newest_tips),
                    ),
                    None,
                )
        if found:
            landings.append((task, found))
        else:
            absent.append(key)
    try:
        if landings:
            record(caller, landings)
        if absent != known:
            files.replace_file(memo, b"\n".join(absent))
    except (DecapodError, OSError):
        return {task.id for task, _ in landings}
    return set()
