"""A stretch of a first-parent chain, and facts about its commits that are read in batches."""

from functools import cached_property

from decapod_git.git import commit_log, history
from decapod_git.git.commit_log import Commit
from decapod_git.git.history import FileChange
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.proof.model import ProvenCommit
from decapod_git.subsystems.proof.stream import PROOFS, commit_path
from decapod_git.subsystems.todo import works
from decapod_git.subsystems.todo.model import Task

_MOST_STEPS_OFF_THE_CHAIN = 100


class Chain:
    """`commits` are newest first, and each is the first parent of the one before."""

    def __init__(self, clone: Clone, commits: list[Commit]) -> None:
        self.clone = clone
        self.repo = clone.repo
        self.commits = commits
        self.position = {commit.id: number for number, commit in enumerate(commits)}
        self._proofs = clone.ledger.state(PROOFS)
        self._proofs.preload([commit_path(commit.id) for commit in commits])

    def summary(self, commit: Commit) -> ProvenCommit:
        """What the commit was proven against, and for which tasks."""
        return self._proofs.get(commit_path(commit.id), ProvenCommit) or ProvenCommit()

    @cached_property
    def _tasks(self) -> dict[str, list[Task]]:
        keys = []
        for commit in self.commits:
            keys += [commit.id, commit.tree, *commit.parents[1:]]
        return works.tasks_by(self.clone.ledger, keys)

    def tasks_with(self, key: str) -> list[Task]:
        """The tasks that name one of these commits, its tree, or a commit that it merged."""
        return self._tasks.get(key, [])

    @cached_property
    def changes(self) -> dict[str, list[FileChange]]:
        """Each commit's change from its first parent."""
        pairs = [(commit.id, commit.parent) for commit in self.commits]
        return history.changes_by_commit(self.repo, pairs)

    @cached_property
    def shallow_edge(self) -> set[str]:
        return commit_log.shallow_edge(self.repo)

    def is_empty(self, commit: Commit) -> bool:
        """Whether it has its first parent's tree."""
        if commit.parent is None:
            return False
        if commit.parent in self.position:
            return self.commits[self.position[commit.parent]].tree == commit.tree
        return self.repo.tree_of(commit.parent) == commit.tree

    def since(self, base: str | None, tip: Commit) -> list[Commit]:
        """`tip`, and the commits below it that `base` does not have."""
        start = self.position[tip.id]
        if base is None or base in (tip.id, tip.parent):
            return [tip]
        end = self._first_reached_from(base)
        if end is None:
            end = start + len(history.commits(self.repo, tip.id, [base], first_parent=True))
        return self.commits[start : max(end, start + 1)]

    def _first_reached_from(self, base: str) -> int | None:
        """The position of the newest commit that `base` has. None if that is far to seek.

        A branch that merged the trunk, and then landed by fast-forward, has its base off the chain.
        """
        reached = []
        seen = {base}
        frontier = [base]
        while frontier:
            oid = frontier.pop()
            if oid in self.position:
                reached.append(self.position[oid])
                continue
            if len(seen) > _MOST_STEPS_OFF_THE_CHAIN or not self.repo.objects.has_commit(oid):
                return None
            unseen = set(self.repo.objects.commit(oid).parents) - seen
            seen |= unseen
            frontier += unseen
        return min(reached, default=None)
