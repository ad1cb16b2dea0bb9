"""The pinned files that a person has let a task change, and finding that task's work in a change.

Most doors are not told the task, so they look for its commits among those that arrive.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from decapod_git.git import history
from decapod_git.git.history import FileChange
from decapod_git.subsystems.proof.change import Change
from decapod_git.subsystems.todo import landed
from decapod_git.subsystems.todo import lookup as tasks
from decapod_git.subsystems.todo.model import HELD, Task, Work


class _Span(NamedTuple):
    """A task's work: what `end` adds to `start`."""

    start: str
    end: str


class _Arrival:
    """The commits that a change adds to `base`."""

    def __init__(self, change: Change, base: str) -> None:
        self._change = change
        self._repo = change.repo
        self._base = base

    @cached_property
    def _commits(self) -> list[str]:
        return history.commits(self._repo, self._change.commit, [self._base])

    @cached_property
    def _by_patch_id(self) -> dict[str, str]:
        pairs = history.with_parents(self._repo, self._commits)
        return {patch: commit for commit, patch in history.patch_ids(self._repo, pairs).items()}

    def _copy_with(self, patch_ids: Sequence[str]) -> _Span | None:
        """The commits that have those patches, if all are here with no other between them."""
        if not patch_ids or not all(patch in self._by_patch_id for patch in patch_ids):
            return None
        copies = {self._by_patch_id[patch] for patch in patch_ids}
        newest_first = sorted(copies, key=self._commits.index)
        start = self._repo.objects.commit(newest_first[-1]).parents[0]
        if history.commits(self._repo, newest_first[0], [start]) != newest_first:
            return None
        return _Span(start, newest_first[0])

    def _span_of(self, work: Work, *, copies: bool) -> _Span | None:
        if work.base and self._repo.objects.has_commit(work.base):
            if work.commit in self._commits:
                return _Span(work.base, work.commit)
            if copies and work.tree == self._change.tree:
                return _Span(work.base, self._change.commit)
        if not copies or work.patch_id is None:
            return None
        return self._copy_with([work.patch_id]) or self._copy_with(work.commit_patch_ids)

    def spans_of(self, task: Task, *, copies: bool) -> Iterator[_Span]:
        """With `copies`, work that was rebased or squashed since `done` is found too."""
        trunk = self._change.clone.trunk
        if task.state in HELD and task.branch:
            tip = trunk.branches.local.get(task.branch) or trunk.branches.remote.get(task.branch)
            if tip and tip in self._commits and (start := trunk.base_of(tip)):
                yield _Span(start, tip)
        if task.work is None or (task.state == "closed" and not task.landed):
            return
        span = self._span_of(task.work, copies=copies)
        # Work that the trunk has had before is not let in again: someone may have undone it.
        if span and landed.carrier(self._repo, task.work, self._base) is None:
            yield span

    def changed_only_by(self, span: _Span, files: Sequence[FileChange]) -> list[FileChange]:
        """Those of the files that nothing before or after that work has changed too."""
        repo = self._repo
        fork = history.merge_base(repo, self._base, span.start)
        if fork is None or history.merge_base(repo, self._base, span.end) is None:
            return []
        merged = span.end
        if not history.is_ancestor(repo, self._base, span.end):
            merged = history.merge(repo, self._base, span.end).tree
        before = history.changes(repo, fork, span.start)
        after = history.changes(repo, merged, self._change.commit)
        by_others = {file.path for file in [*before, *after]}
        return [file for file in files if file.path not in by_others]


def not_covered(
    change: Change, files: Sequence[FileChange], task: Task | None = None
) -> list[FileChange]:
    """Those of the pinned files that no task was let change. `task` is the whole change's own."""
    if not files or change.base is None:
        return list(files)
    approvals = change.approvals
    covered: set[FileChange] = set()
    if task and not task.settled:
        covered.update(history.matching(files, approvals.paths_of(task.id)))
    arrival = _Arrival(change, change.base)
    for other in tasks.load(change.ledger, approvals.tasks_with_paths):
        # Two tasks may come upon the same edit, so a change that has a task is no copy of another.
        for span in arrival.spans_of(other, copies=task is None):
            allowed = history.matching(files, approvals.paths_of(other.id))
            covered.update(arrival.changed_only_by(span, allowed))
    return [file for file in files if file not in covered]
