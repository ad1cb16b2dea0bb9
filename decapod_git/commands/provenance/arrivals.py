"""Which task's work each commit of a chain brought, by any kind of merge.

Only the ledger and the commits' content count. A message or a trailer is anyone's to write.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from decapod_git.commands.provenance.chain import Chain
from decapod_git.errors import Fault
from decapod_git.git import commit_log, history, tree_ids
from decapod_git.git.commit_log import Commit
from decapod_git.git.repo import Repo
from decapod_git.subsystems.todo import lookup, works
from decapod_git.subsystems.todo.model import Task, Work


class Arrival(NamedTuple):
    """The commits by which a task's work came in, newest first.

    `work` is None if the task has since lost the record of it. With `is_exact` they are known to
    make that change and no other.
    """

    task: Task
    work: Work | None
    commits: Sequence[Commit]
    is_exact: bool = False

    @property
    def tip(self) -> Commit:
        return self.commits[0]


def is_verified(task: Task, work: Work) -> bool:
    return work in task.landed_work or (work == task.work and task.state == "verified")


def each_work(tasks: Sequence[Task]) -> list[tuple[Task, Work]]:
    """Verified work first, for where two tasks made the same change."""
    pairs = [(task, work) for task in tasks for work in task.all_work]
    return sorted(pairs, key=lambda pair: not is_verified(*pair))


def is_clean_merge(repo: Repo, commit: Commit, side: str) -> bool:
    """Whether the commit has just what git makes of merging `side` into its first parent."""
    if commit.parent is None or not repo.objects.has_commit(side):
        return False
    with suppress(Fault):  # no common history, or nowhere to write the merge
        merged = history.merge(repo, commit.parent, side)
        return not merged.conflicts and merged.tree == commit.tree
    return False


def is_in_place(chain: Chain, arrival: Arrival, work: Work) -> bool:
    """Whether the commits, made on the work's base instead, give the tree that was verified.

    A patch id is blind to where in a file its lines went. This is not, and needs no commit of the
    task. It has to pass a change to a file that the trunk has changed too.
    """
    repo = chain.repo
    if arrival.tip.tree == work.tree or not work.base or not repo.objects.has_commit(work.base):
        return True
    if len(arrival.commits) == 1:
        files = chain.changes[arrival.tip.id]
    else:
        files = history.changes(repo, arrival.commits[-1].parent, arrival.tip.id)
    return tree_ids.after(repo, f"{work.base}^{{tree}}", files) in (None, work.tree)


def _by_ancestry(chain: Chain, commit: Commit) -> Arrival | None:
    """A fast-forward to the work, or a merge of it."""
    for task, work in each_work(chain.tasks_with(commit.id)):
        if work.commit == commit.id:
            return Arrival(task, work, chain.since(work.base, commit), is_exact=True)
    if chain.is_empty(commit):
        return None  # as after `git merge -s ours`
    for side in commit.parents[1:]:
        for task, work in each_work(chain.tasks_with(side)):
            if work.commit == side:
                return Arrival(task, work, [commit])
    return None


def _by_summary(chain: Chain, commit: Commit) -> Arrival | None:
    """A commit that `done` or `land` proved for a task."""
    summary = chain.summary(commit)
    for task in lookup.load(chain.clone.ledger, summary.tasks[-1:]):
        if len(commit.parents) > 1 and summary.landed and commit.parent in summary.bases:
            return Arrival(task, None, [commit])
        for work in task.all_work:
            if work.tree == commit.tree:  # it was reworded
                return Arrival(task, work, chain.since(work.base, commit), is_exact=True)
        if len(commit.parents) > 1 and commit.id == task.landed_commit:
            return Arrival(task, task.work, [commit])
        base = summary.bases[0] if summary.bases else None
        return Arrival(task, None, chain.since(base, commit))
    return None


class _Patches:
    """Work that was squashed or rebased, known by its patch ids."""

    def __init__(self, chain: Chain, commits: Sequence[Commit]) -> None:
        self._chain = chain
        self._ids = commit_log.patch_ids(chain.repo, commits)
        self._tasks = works.tasks_by(chain.clone.ledger, self._ids.values())

    def arrival(self, commit: Commit) -> Arrival | None:
        patch_id = self._ids.get(commit.id)
        candidates = each_work(self._tasks.get(patch_id or "", []))
        # Of two tasks that made the same change, the one that is on record as landing here.
        candidates.sort(key=lambda pair: pair[0].landed_commit != commit.id)
        for task, work in candidates:
            if patch_id == work.patch_id:
                return Arrival(task, work, [commit], is_exact=True)
            if series := self._rebased(commit, work):
                return Arrival(task, work, series, is_exact=True)
        return None

    def _patch_id(self, commit: Commit) -> str | None:
        if commit.id not in self._chain.position:
            return commit_log.patch_ids(self._chain.repo, [commit]).get(commit.id)
        return self._ids.get(commit.id)

    def _downwards(self, commit: Commit, most: int) -> Iterator[Commit]:
        """The commit and its first parents, even past the chain's end."""
        chain = self._chain
        yield from chain.commits[chain.position[commit.id] :]
        if below := chain.commits[-1].parent:
            yield from commit_log.first_parents(chain.repo, below, most=most)

    def _rebased(self, tip: Commit, work: Work) -> list[Commit]:
        """The commits from `tip` down, if they are all of the work's."""
        missing = list(work.commit_patch_ids)
        series = []
        for commit in self._downwards(tip, len(missing)):
            patch_id = self._patch_id(commit)
            if patch_id in missing:
                missing.remove(patch_id)
            elif not self._chain.is_empty(commit):
                return []
            series.append(commit)
            if not missing:
                return series
        return []


def _by_record(chain: Chain, commit: Commit) -> Arrival | None:
    """The ledger's word, for work that was amended on its way in or whose parent is not here."""
    repo = chain.repo
    for task in chain.tasks_with(commit.id):
        work = task.work
        if work is None or task.landed_commit != commit.id:
            continue
        # Release 0.1 recorded the trunk's tip of the moment, for work that was merged earlier.
        if commit.parent and history.is_ancestor(repo, work.commit, commit.parent):
            continue
        return Arrival(task, work, [commit])
    return None


def _add(found: dict[str, Arrival], arrival: Arrival | None) -> None:
    if arrival is None:
        return
    for commit in arrival.commits:
        found[commit.id] = arrival


def of(chain: Chain) -> dict[str, Arrival]:
    """Commit -> the arrival that it is part of."""
    found: dict[str, Arrival] = {}
    # Oldest last, so that a task which was built on another does not take that one's commits.
    for commit in chain.commits:
        arrival = _by_ancestry(chain, commit) or _by_summary(chain, commit)
        earlier = found.get(commit.id)
        if arrival and (earlier is None or earlier.task.id != arrival.task.id):
            _add(found, arrival)
    unsure = [commit for commit in chain.commits if _needs_its_patch(chain, commit, found)]
    if not unsure or not chain.clone.ledger.has("todo"):
        return found
    patches = _Patches(chain, unsure)
    for commit in unsure:
        if _needs_its_patch(chain, commit, found):
            _add(found, patches.arrival(commit))
        if commit.id not in found:
            _add(found, _by_record(chain, commit))
    return found


def _needs_its_patch(chain: Chain, commit: Commit, found: dict[str, Arrival]) -> bool:
    """A merge that `land` did not make may hold more than the work, or less."""
    arrival = found.get(commit.id)
    if arrival is None:
        return True
    return not arrival.is_exact and not chain.summary(arrival.tip).tasks
