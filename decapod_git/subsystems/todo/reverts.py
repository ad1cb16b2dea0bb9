"""Recording that the trunk has undone a landed task's change, or has made it again."""

from collections.abc import Collection, Sequence

import msgspec

from decapod_git import clock, files
from decapod_git.git import commit_log, history
from decapod_git.git.repo import Repo
from decapod_git.ledger.store import Transaction
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.todo import lookup, undoing, works
from decapod_git.subsystems.todo.model import Revert, Task, Work
from decapod_git.subsystems.todo.stream import TODO
from decapod_git.subsystems.todo.undoing import Mark
from decapod_git.subsystems.todo.work_index import REVERTED
from decapod_git.text import one_line

_AUTHOR_WIDTH = 200


def _is_after(repo: Repo, commit: str, earlier: str | None) -> bool:
    if earlier is None or earlier == commit or not repo.objects.has_commit(earlier):
        return False
    return history.is_ancestor(repo, earlier, commit)


def _follows_landing(repo: Repo, task: Task, work: Work, commit: str) -> bool:
    # Release 0.1 recorded the trunk's tip of the moment, which may be later than the revert.
    return _is_after(repo, commit, task.landed_commit) or _is_after(repo, commit, work.commit)


def _last_revert(repo: Repo, task: Task, work: Work, marks: Sequence[Mark]) -> str | None:
    """The commit since which none of the work is left on the trunk."""
    parts = set(work.commit_patch_ids)
    undone: set[str] = set()
    revert = None
    if task.reverted and task.is_reverted:
        revert = task.reverted.commit
    for mark in marks:
        if revert:
            is_made_again = mark.made == work.patch_id or mark.made in parts
            is_taken_back = revert in mark.named
            if (is_made_again or is_taken_back) and _is_after(repo, mark.commit, revert):
                revert = None
                undone.clear()
            continue
        undone.discard(mark.made)
        undoes = {mark.undone, *mark.named} & {work.patch_id, *parts}
        if not undoes or not _follows_landing(repo, task, work, mark.commit):
            continue
        undone.update(filter(None, undoes))
        if work.patch_id in undone or undone == parts:
            revert = mark.commit
    return revert


def _revert_of(repo: Repo, task: Task, oid: str) -> Revert:
    (commit,) = commit_log.of(repo, [oid])
    author = one_line(commit.author, _AUTHOR_WIDTH)
    return Revert(oid, task.landed_commit or oid, author, clock.of(commit.time))


def _record(caller: Caller, task_id: str, revert: Revert | None, text: str) -> None:
    from decapod_git.subsystems.todo.events import Commented, Reversal

    ledger = caller.clone.ledger

    def emit(transaction: Transaction) -> None:
        task = lookup.find(ledger, task_id)
        # A clone whose trunk is behind must not say again what a later commit has outdated.
        if all(comment.text != text for comment in task.comments):
            transaction.emit(Commented(task.id, text, reversal=Reversal(revert)))

    ledger.write(TODO, caller.name, emit)


def _update(caller: Caller, task: Task, marks: Sequence[Mark], gone: Collection[str]) -> None:
    repo = caller.clone.repo
    if not task.landed or task.work is None:
        return
    if task.reverted and task.is_reverted and task.reverted.commit in gone:
        text = f"Its revert, {task.reverted.commit[:12]}, is no longer on the trunk."
        _record(caller, task.id, None, text)
        task = lookup.find(caller.clone.ledger, task.id)
    assert task.work
    recorded = task.reverted.commit if task.reverted and task.is_reverted else None
    found = _last_revert(repo, task, task.work, marks)
    if found and found != recorded:
        _record(caller, task.id, _revert_of(repo, task, found), f"Reverted in {found[:12]}.")
    elif recorded and not found:
        _record(caller, task.id, None, f"What {recorded[:12]} reverted is back on the trunk.")


def _up_to_date(clone: Clone, known: list[Mark], seen: list[str]) -> tuple[list[Mark], set[str]]:
    """The marks of the trunk as it is now, and the commits that it has lost since."""
    repo = clone.repo
    tips = clone.trunk.tips
    if tips == seen:
        return known, set()
    gone = set()
    for old in set(seen) - set(tips):
        gone.update(history.commits(repo, old, tips))
    marks = [mark for mark in known if mark.commit not in gone]
    read = list(seen)
    for tip in tips:
        if tip not in read:
            marks += undoing.marks(repo, tip, read)
            read.append(tip)
    return marks, gone


def notice(caller: Caller) -> None:
    """Each commit is read once. Its mark is kept, since the ledger may come later than it did."""
    memo = caller.clone.repo.private_dir / "cache" / "trunk-marks"
    try:
        seen, known = msgspec.json.decode(memo.read_bytes(), type=tuple[list[str], list[Mark]])
    except (OSError, msgspec.DecodeError):
        seen, known = [], []
    marks, gone = _up_to_date(caller.clone, known, seen)
    keys = {REVERTED}
    for mark in marks:
        keys.update((mark.undone, *mark.named))
    found = works.tasks_by(caller.clone.ledger, keys)
    suspects = {task.id: task for tasks in found.values() for task in tasks}
    for task in suspects.values():
        _update(caller, task, marks, gone)
    kept = (caller.clone.trunk.tips, marks[-undoing.MOST_COMMITS :])
    files.replace_file(memo, msgspec.json.encode(kept))
