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
    """What is needed to recognise a change after it is rebased or squashed."""
    if base is None:
        return Work(commit, repo.tree_of(commit))
    commits = history.with_parents(repo, history.commits(repo, commit, [base]))
    commit_patch_ids = []
    if 1 < len(commits) <= _MOST_PATCH_IDS:
        commit_patch_ids = list(history.patch_ids(repo, commits).values())
    squashed_patch_id = history.patch_ids(repo, [(commit, base)]).get(commit)
    return Work(commit, repo.tree_of(commit), base, squashed_patch_id, commit_patch_ids)


def carrier(repo: Repo, work: Work, tip: str) -> str | None:
    """The commit at or before `tip` that is seen to have the work in it."""
    from decapod_git.git import merges

    has_commit = repo.objects.has_commit(work.commit)
    paths = []
    if has_commit:
        route = merges.route(repo, work.commit, tip)
        if route and not route.is_dropped:
            return route.entry
        paths = [change.path for change in history.changes(repo, work.base, work.commit)]
        if route:
            return _in_spite_of_a_merge(repo, work, tip, paths)
    newest_first = history.commits(repo, tip, [work.base], paths=paths)[:_MOST_COMMITS_SEARCHED]
    candidates = list(reversed(newest_first))
    if commit := _with_same_patch(repo, work, candidates):
        return commit
    for commit in candidates:
        if repo.tree_of(commit) == work.tree:
            return commit
        if has_commit and history.contains_change(repo, commit, work.commit):
            return commit
    return None


def _in_spite_of_a_merge(repo: Repo, work: Work, tip: str, paths: list[str]) -> str | None:
    """A merge took the work's commits and changed nothing, so only the content can tell."""
    own = [work.base, work.commit]
    newest_first = history.commits(repo, tip, own, paths=paths, most=_MOST_COMMITS_SEARCHED)
    if commit := _with_same_patch(repo, work, newest_first[::-1]):
        return commit
    for commit in reversed(newest_first):
        # Git finds nothing left to merge into a commit that descends from the work.
        is_earlier = not history.is_ancestor(repo, work.commit, commit)
        if is_earlier and history.contains_change(repo, commit, work.commit):
            return commit
    if {file.path for file in history.changes(repo, work.commit, tip)}.isdisjoint(paths):
        return tip
    return None


def is_dropped(clone: Clone, work: Work) -> bool:
    """Whether the trunk has the work's commits but not its change, as after `merge -s ours`."""
    return clone.trunk.contains(work.commit) and _carrier_on_trunk(clone, work) is None


def _with_same_patch(repo: Repo, work: Work, oldest_first: list[str]) -> str | None:
    """The work's squashed commit, or the last of its rebased commits."""
    patch_ids = history.patch_ids(repo, history.with_parents(repo, oldest_first))
    by_patch = {patch: commit for commit, patch in patch_ids.items()}
    if work.patch_id in by_patch:
        return by_patch[work.patch_id]
    if work.commit_patch_ids and all(patch in by_patch for patch in work.commit_patch_ids):
        rebased = [by_patch[patch] for patch in work.commit_patch_ids]
        return max(rebased, key=oldest_first.index)
    return None


def _carrier_on_trunk(clone: Clone, work: Work) -> str | None:
    for tip in clone.trunk.newest_tips:
        if commit := carrier(clone.repo, work, tip):
            return commit
    return None


def _carrier_as_edited(clone: Clone, task: Task) -> str | None:
    """The trunk's commit for the task's published branch, once reviewers have added to that."""
    repo = clone.repo
    pushed = clone.trunk.branches.remote.get(task.branch or "")
    if task.work is None or pushed in (None, task.work.commit):
        return None
    assert pushed
    if not history.is_ancestor(repo, task.work.commit, pushed) or clone.trunk.contains(pushed):
        return None
    edited = describe(repo, pushed, history.merge_base(repo, pushed, *clone.trunk.newest_tips))
    if edited.patch_id is None:  # they took it all out again, and any commit has that change
        return None
    return _carrier_on_trunk(clone, edited)


def still_is(clone: Clone, task: Task) -> bool:
    """Whether a landed task is still on the trunk. A reset undoes a landing that was only local."""
    if task.landed_commit and clone.trunk.contains(task.landed_commit):
        return True
    if task.work is None:
        return False
    return _carrier_on_trunk(clone, task.work) is not None


def _memo(repo: Repo) -> Path:
    """The file that lists the searches that found nothing, so that they are not repeated."""
    return repo.private_dir / "cache" / "not-landed"


def _revert_memo(repo: Repo) -> Path:
    """The file that says for which trunk and which landings reverts were last sought."""
    return repo.private_dir / "cache" / "reverts-sought"


def forget(repo: Repo) -> None:
    _memo(repo).unlink(missing_ok=True)
    _revert_memo(repo).unlink(missing_ok=True)


def record(caller: Caller, landings: list[tuple[Task, str]]) -> None:
    from decapod_git.subsystems.todo.events import Landed

    ledger = caller.clone.ledger

    def emit(transaction: Transaction) -> None:
        for task, commit in landings:
            current = lookup.get(ledger, task.id)
            if task.work and current and not current.landed:
                was_reverted = current.reverted is not None
                with suppress(Rejected):  # it was reopened or redone meanwhile
                    transaction.emit(Landed(task.id, task.work.commit, commit, was_reverted))

    ledger.write(TODO, caller.name, emit)


def _read_memo(repo: Repo) -> list[bytes]:
    try:
        return _memo(repo).read_bytes().split()
    except OSError:
        return []


def _shallow_boundary(repo: Repo) -> str:
    path = repo.common_dir / "shallow"
    if not path.exists():
        return ""
    return path.read_text()


def _search_key(clone: Clone, task: Task, shallow_boundary: str, has_commit: bool) -> bytes:
    """A hash of everything that the outcome of a search depends on."""
    pushed = clone.trunk.branches.remote.get(task.branch or "")
    return digest([task.work, pushed, clone.trunk.tips, shallow_boundary, has_commit]).encode()


def notice(caller: Caller) -> set[str]:
    """Record the landings and the reverts that nobody has yet.

    Gives the tasks whose landing could not be written, as in a read-only sandbox.
    """
    unrecorded = _notice_landings(caller)
    with suppress(DecapodError, OSError):
        _notice_reverts(caller)
    return unrecorded


def _notice_reverts(caller: Caller) -> None:
    """Every read comes here, so it looks only when the trunk has moved or more has landed."""
    clone = caller.clone
    ((landings,),) = lookup.rows(clone.ledger, "SELECT total(number) FROM tally WHERE landed")
    if not landings:
        return
    memo = _revert_memo(clone.repo)
    key = digest([clone.trunk.tips, landings]).encode()
    if memo.exists() and memo.read_bytes() == key:
        return
    from decapod_git.subsystems.todo import reverts

    reverts.notice(caller)
    files.replace_file(memo, key)


def _record_if_still_there(caller: Caller, landings: list[tuple[Task, str]]) -> None:
    """The trunk may have been set back since this call read it."""
    clone = caller.clone
    searched = clone.trunk.tips
    clone.reread_trunk()
    if clone.trunk.tips != searched:
        landings = [(task, commit) for task, commit in landings if clone.trunk.contains(commit)]
    record(caller, landings)


def _notice_landings(caller: Caller) -> set[str]:
    clone = caller.clone
    waiting = lookup.rows(
        clone.ledger, "SELECT id FROM tasks WHERE state = 'verified' AND landed = 0"
    )
    if not waiting:
        return set()
    shallow_boundary = _shallow_boundary(clone.repo)
    earlier_misses = _read_memo(clone.repo)
    misses = []
    landings = []
    for task in lookup.load(clone.ledger, [task_id for (task_id,) in waiting]):
        key = _search_key(clone, task, shallow_boundary, has_commit=True)
        # A search that failed with the commit at hand would fail without it, so git is not asked.
        is_new = key not in earlier_misses
        if is_new and task.work and not clone.repo.objects.has_commit(task.work.commit):
            key = _search_key(clone, task, shallow_boundary, has_commit=False)
        commit = None
        if task.work and key not in earlier_misses:
            with suppress(DecapodError):  # trying a merge needs to write objects
                commit = _carrier_on_trunk(clone, task.work) or _carrier_as_edited(clone, task)
        if commit:
            landings.append((task, commit))
        else:
            misses.append(key)
    try:
        if landings:
            _record_if_still_there(caller, landings)
        if misses != earlier_misses:
            files.replace_file(_memo(clone.repo), b"\n".join(misses))
    except (DecapodError, OSError):
        return {task.id for task, _ in landings}
    return set()
