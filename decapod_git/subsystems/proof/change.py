"""A change under judgement: its files, the policy that judges it, and what is approved in it."""

from collections.abc import Sequence
from functools import cached_property

from decapod_git.errors import BadInput
from decapod_git.git import history
from decapod_git.git.history import FileChange
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.policy.model import POLICY_FILE, Policy
from decapod_git.subsystems.policy.trunk import Rules, policy_at
from decapod_git.subsystems.proof.approvals import Approvals
from decapod_git.subsystems.proof.stream import PROOFS
from decapod_git.subsystems.todo.model import Task


class Change:
    """From `base`, a commit of the trunk, to `commit`. `rules` are the trunk's.

    `originals` are the tips of the branches that were squashed or rebased into it.
    """

    def __init__(
        self,
        clone: Clone,
        commit: str,
        base: str | None,
        rules: Rules | None = None,
        originals: Sequence[str] = (),
    ) -> None:
        self.clone = clone
        self.repo = clone.repo
        self.ledger = clone.ledger
        self.commit = commit
        self.tree = self.repo.tree_of(commit)
        self.base = base
        self.originals = originals
        self.rules = rules or clone.trunk.rules
        approvers = self.rules.policy.signers("approver")
        self.approvals = Approvals(self.repo, self.ledger.state(PROOFS), approvers, base)

    def read_again(self) -> "Change":
        """The same change, with any approval that has come since."""
        return Change(self.clone, self.commit, self.base, self.rules, self.originals)

    def since(self, base: str) -> "Change":
        """The part of it that is newer than `base`."""
        if base == self.base:
            return self
        return Change(self.clone, self.commit, base, self.rules, self.originals)

    @cached_property
    def arriving(self) -> set[str]:
        """The commits that it brings, themselves or as copies."""
        found = set()
        for tip in dict.fromkeys([self.commit, *self.originals]):
            found.update(history.commits(self.repo, tip, [self.base]))
        return found

    def is_built_on(self, commit: str) -> bool:
        tips = [self.commit, *self.originals]
        return any(history.is_ancestor(self.repo, commit, tip) for tip in tips)

    @property
    def base_tree(self) -> str:
        if self.base is None:
            return self.repo.empty_tree
        return self.repo.tree_of(self.base)

    @property
    def is_empty(self) -> bool:
        return self.tree == self.base_tree

    @cached_property
    def files(self) -> list[FileChange]:
        if self.is_empty:
            return []
        return history.changes(self.repo, self.base, self.commit)

    @cached_property
    def every_file(self) -> list[FileChange]:
        """All that the commit holds, changed or not."""
        return history.changes(self.repo, None, self.commit)

    @cached_property
    def every_file_at_base(self) -> list[FileChange]:
        if self.base is None:
            return []
        return history.changes(self.repo, None, self.base)

    @property
    def paths(self) -> list[str]:
        return [file.path for file in self.files]

    def matching(self, patterns: Sequence[str]) -> list[FileChange]:
        """The changed files that match any of those globs."""
        if not patterns:
            return []
        return history.matching(self.files, patterns)

    def unapproved(self, files: Sequence[FileChange]) -> list[FileChange]:
        return [file for file in files if not self.approvals.cover(file)]

    @cached_property
    def policy_edit(self) -> list[FileChange]:
        """The change to the policy file, if there is one."""
        names = [f"{self.base_tree}:{POLICY_FILE}", f"{self.commit}:{POLICY_FILE}"]
        before, after = self.repo.objects.info_many(names)
        if before == after:
            return []
        return self.matching([POLICY_FILE])

    def own_policy(self) -> Policy:
        return policy_at(self.repo, self.commit, f"in {self.commit[:12]}") or Policy()

    @cached_property
    def policy(self) -> Policy:
        """The trunk's, unless a person has approved this change's own. Raises BadInput."""
        if self.policy_edit and not self.unapproved(self.policy_edit):
            return self.own_policy()
        return self.rules.readable()

    def guarded(self) -> list[FileChange]:
        """The changed files that need an approval, whether or not they have one."""
        files = self.matching(self.rules.policy.guarded)
        if files and self.rules.policy.allow_action_bumps:
            from decapod_git.subsystems.proof import action_bumps

            files = [file for file in files if not action_bumps.is_bump(self.repo, file)]
        if self.rules.commit is None:
            return [file for file in files if not self._is_adopted(file)]
        if self.rules.problem or not self._own_policy_is_readable():
            return list(dict.fromkeys([*files, *self.policy_edit]))
        return files

    def _own_policy_is_readable(self) -> bool:
        if not self.policy_edit:
            return True
        try:
            self.own_policy()
        except BadInput:
            return False
        return True

    def _is_adopted(self, file: FileChange) -> bool:
        """Whether this only commits what `init` left in the primary checkout."""
        if self.repo.primary is None or not file.path.startswith(".decapod/"):
            return False
        source = self.repo.primary / file.path
        return source.is_file() and self.repo.git("hash-object", "--", str(source)) == file.blob


def from_trunk(clone: Clone, commit: str) -> Change:
    """What `commit` adds to the trunk; or, if it is on the local trunk, to the remote's."""
    trunk = clone.trunk
    base = trunk.base_of(commit)
    if base == commit and trunk.remote:
        base = history.merge_base(clone.repo, commit, trunk.remote)
    return Change(clone, commit, base)


def of_task(clone: Clone, task: Task | None, commit: str) -> Change:
    """As `from_trunk`; but for a stacked task, what `commit` adds to the work that it builds on."""
    if task and task.stacked_on and not task.landed:
        from decapod_git.subsystems.todo import stacks

        if start := stacks.own_start(clone, task.stacked_on, commit):
            return Change(clone, commit, start)
    return from_trunk(clone, commit)


def replacing(clone: Clone, commit: str, tip: str | None, rules: Rules) -> Change:
    """What `commit` adds to the branch whose tip it would replace. `rules` are that tip's."""
    if tip is None:
        return Change(clone, commit, None, rules)
    return Change(clone, commit, history.merge_base(clone.repo, commit, tip), rules)


def against(clone: Clone, commit: str, base: str | None) -> Change:
    """What `commit` adds to the revision `base`, or else to the trunk."""
    if base is None:
        return from_trunk(clone, commit)
    tip = clone.commit(base)
    return replacing(clone, commit, tip, clone.trunk.rules_for(tip, base))
