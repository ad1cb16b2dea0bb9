"""The standing of each first-parent commit of the trunk. It reads the ledger, and runs no gate."""

from functools import cached_property
from typing import Literal

from msgspec import Struct

from decapod_git import clock
from decapod_git.commands.provenance import arrivals, overrides
from decapod_git.commands.provenance.arrivals import Arrival
from decapod_git.commands.provenance.chain import Chain
from decapod_git.commands.provenance.passes import Outcome, Passes
from decapod_git.git import commit_log
from decapod_git.git.commit_log import Commit
from decapod_git.subsystems.audit.stream import Override
from decapod_git.subsystems.clone import Clone
from decapod_git.text import one_line, printable

Standing = Literal["proven", "branch_proven", "overridden", "unproven"]


class Audited(Struct, kw_only=True):
    """One commit. `task` is the id of the task whose work it brought, and `title` that task's.

    `reason` says what the standing rests on. `reverted_by` is the commit that undid the task, and
    `reverts` are the tasks that this commit undid. `sent_back` is set if a reviewer refused that
    work. `displaced_by` is the landing since which the commit is no longer a first parent.
    """

    commit: str
    standing: Standing
    task: str | None
    title: str | None
    reason: str
    subject: str
    author: str
    time: str
    parents: list[str]
    reverted_by: str | None = None
    reverts: list[str] = []
    sent_back: bool = False
    displaced_by: str | None = None

    @property
    def is_proven(self) -> bool:
        """Here or on its branch."""
        return self.standing in ("proven", "branch_proven")


def _was_sent_back(arrival: Arrival) -> bool:
    """Whether the work came in as it was sent back, and nobody has changed or accepted it since."""
    request = arrival.task.changes_requested
    return bool(request and arrival.work and arrival.work.tree == request.tree)


class Standings:
    """A commit can be proven by a later one, so the chain should reach up to the trunk's tip."""

    def __init__(self, clone: Clone, commits: list[Commit]) -> None:
        self.chain = Chain(clone, commits)
        self.passes = Passes(self.chain)
        self.arrivals = arrivals.of(self.chain)
        self.outcomes = {commit.id: self.passes.of(commit) for commit in commits}

    @cached_property
    def _overrides(self) -> dict[str, Override]:
        return overrides.of(self.chain)

    def _came_with(self, tip: Commit) -> list[Commit]:
        """The commits that landed together with a commit that passed."""
        chain = self.chain
        arrival = self.arrivals.get(tip.id)
        if arrival is None:
            return chain.since(self.passes.base_of(tip), tip)
        if arrival.tip != tip:
            return []
        together = list(arrival.commits)
        # Where the local and the remote trunk had diverged, `land` merged those first.
        summary = chain.summary(tip)
        below = chain.commits[chain.position[tip.id] + 1 :][:1]
        if summary.landed and tip.parent not in summary.bases:
            together += [one for one in below if one.parents[1:] and one.parent in summary.bases]
        return together

    def _in_its_batch(self, tip: Commit) -> list[Commit]:
        """The commits of the other changes that `land` proved in one run with it."""
        chain = self.chain
        summary = chain.summary(tip)
        if not summary.landed or len(summary.bases) < 2:
            return []
        together = []
        for base in summary.bases:
            if not chain.repo.objects.has_commit(base):
                continue
            for commit in chain.since(base, tip):
                if chain.summary(commit).landed and not self.outcomes[commit.id].has_failed:
                    together += self._came_with(commit)
        return together

    @cached_property
    def _landed_with(self) -> dict[str, str]:
        """Commit -> the tip that passed, of the landing that it came in with."""
        found = {}
        for tip in self.chain.commits:
            if self.outcomes[tip.id].has_passed:
                together = [*self._came_with(tip), *self._in_its_batch(tip)]
                found.update({commit.id: tip.id for commit in together})
        return found

    def _is_verified_change(self, arrival: Arrival) -> bool:
        work = arrival.work
        if work is None or not arrivals.is_verified(arrival.task, work):
            return False
        if self.outcomes[arrival.tip.id].has_failed:
            return False
        if arrival.is_exact:
            return arrivals.is_in_place(self.chain, arrival, work)
        return arrivals.is_clean_merge(self.chain.repo, arrival.tip, work.commit)

    def _merges_a_proven_branch(self, commit: Commit) -> bool:
        """A branch needs no task to be proven."""
        if len(commit.parents) != 2 or self.outcomes[commit.id].has_failed:
            return False
        side = commit.parents[1]
        if not self.passes.has_runs(side) or self.chain.is_empty(commit):
            return False
        clone = self.chain.clone
        branch = Chain(clone, commit_log.first_parents(clone.repo, side, commit.parents[:1]))
        if not branch.commits or not Passes(branch).of(branch.commits[0]).has_passed:
            return False
        return arrivals.is_clean_merge(clone.repo, commit, side)

    def _standing(self, commit: Commit) -> tuple[Standing, str]:
        outcome = self.outcomes[commit.id]
        if outcome.has_passed:
            return "proven", outcome.reason
        if tip := self._landed_with.get(commit.id):
            return "proven", f"landed with {tip[:12]}, which passed"
        arrival = self.arrivals.get(commit.id)
        if arrival and self._is_verified_change(arrival):
            return "branch_proven", f"verified on its branch; {outcome.reason} here"
        if arrival is None and self._merges_a_proven_branch(commit):
            return "branch_proven", f"its branch passed; {outcome.reason} here"
        if override := self._overrides.get(commit.id):
            return "overridden", f"by {one_line(override.actor)}: {one_line(override.reason)}"
        return "unproven", self._why_unproven(commit, outcome)

    def _why_unproven(self, commit: Commit, outcome: Outcome) -> str:
        if outcome.has_failed:
            return outcome.reason
        if commit.id in self.chain.shallow_edge:
            return f"{outcome.reason}, and this shallow clone lacks its parent"
        arrival = self.arrivals.get(commit.id)
        if arrival is None or arrival.work is None:
            return outcome.reason
        if arrivals.is_verified(arrival.task, arrival.work):
            return f"{outcome.reason}, and it is not just the change that was verified"
        return f"{outcome.reason}, and its task was not verified"

    def of(self, commit: Commit) -> Audited:
        standing, reason = self._standing(commit)
        audited = Audited(
            commit=commit.id,
            standing=standing,
            task=None,
            title=None,
            reason=reason,
            subject=printable(commit.subject),
            author=printable(commit.author),
            time=clock.of(commit.time),
            parents=commit.parents,
        )
        if arrival := self.arrivals.get(commit.id):
            task = arrival.task
            audited.task = task.id
            audited.title = task.title
            audited.sent_back = _was_sent_back(arrival)
            if task.reverted:
                audited.reverted_by = task.reverted.commit
        for task in self.chain.tasks_with(commit.id):
            if task.reverted and task.reverted.commit == commit.id:
                audited.reverts = [*audited.reverts, task.id]
        return audited

    def all(self) -> list[Audited]:
        return [self.of(commit) for commit in self.chain.commits]
