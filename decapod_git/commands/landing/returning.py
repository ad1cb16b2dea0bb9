"""What becomes of the tasks whose landings were set aside, and of those that are built on them."""

from typing import Literal

from msgspec import Struct

from decapod_git.commands.landing import divergence
from decapod_git.git import branches, history
from decapod_git.ledger.store import Transaction
from decapod_git.subsystems.caller import marker
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.todo import events, landed, lookup, unlanding, works
from decapod_git.subsystems.todo.model import StackedOn, Task
from decapod_git.subsystems.todo.stream import TODO
from decapod_git.subsystems.workspace import pushing, worktrees
from decapod_git.text import some


class Returned(Struct):
    """A `verified` task can land as it is. One that is `stacked_on` another inherits conflicts."""

    task: str
    state: Literal["verified", "executing"]
    conflicts: list[str]
    stacked_on: str | None
    reason: str


class _Aside:
    """The commits on `branch` that the trunk no longer has."""

    def __init__(self, clone: Clone, branch: str, tip: str) -> None:
        self._clone = clone
        self._branch = branch
        self._tip = tip
        self._commits = history.commits(clone.repo, tip, clone.trunk.tips)[::-1]
        # The undone tasks that cannot land as they are, oldest first.
        self._held_up: list[Task] = []

    def undone_tasks(self) -> list[Task]:
        """In the order in which they landed."""
        by_commit = works.tasks_by(self._clone.ledger, self._commits)
        found = []
        for commit in self._commits:
            for task in by_commit.get(commit, []):
                if task.landed_commit == commit and not landed.still_is(self._clone, task):
                    found.append(task)
        return found

    def _conflicts(self, commit: str) -> list[str]:
        return divergence.conflicts_between(self._clone.repo, self._clone.trunk.newest(), commit)

    def _stack_at(self, fork: str | None) -> StackedOn | None:
        """As a stacked task, one that began at `fork` can be moved without the others' commits."""
        if fork is None or fork not in self._commits or not self._conflicts(fork):
            return None
        for base in reversed(self._held_up):
            if history.is_ancestor(self._clone.repo, base.landed_commit or "", fork):
                return StackedOn(base.id, fork)
        return None

    def stack_for_work_in_hand(self, task: Task) -> StackedOn | None:
        tip = self._clone.trunk.branches.local.get(task.branch or "")
        if tip is None or task.stacked_on or not self._held_up:
            return None
        stack = self._stack_at(history.merge_base(self._clone.repo, tip, self._tip))
        if stack is None or not self._conflicts(tip):
            return None
        return stack

    def outcome_for(self, task: Task) -> tuple[Returned, StackedOn | None]:
        """Ask in the order of `undone_tasks`."""
        assert task.work
        trunk = self._clone.trunk.name
        opening = (
            f"Its landing was only local, and was set aside on {self._branch} "
            f"so that {trunk} could follow the remote's."
        )
        conflicts = []
        if self._clone.repo.objects.has_commit(task.work.commit):
            conflicts = self._conflicts(task.work.commit)
        if not conflicts and unlanding.has_proof_of_every_gate(task):
            reason = f"{opening} It is still verified: land it again."
            return Returned(task.id, "verified", [], None, reason), None
        if not conflicts:
            reason = f"{opening} It has a new gate, so call it done again."
            return Returned(task.id, "executing", [], None, reason), None
        stack = self._stack_at(task.work.base)
        self._held_up.append(task)
        if stack:
            reason = f"{opening} {_on_being_stacked(stack)}"
            return Returned(task.id, "executing", conflicts, stack.task, reason), stack
        reason = (
            f"{opening} It conflicts with {trunk} in {some(conflicts, 3)}: "
            "run `git decapod workspace update`, resolve that, and call it done again."
        )
        return Returned(task.id, "executing", conflicts, None, reason), None


def _on_being_stacked(stack: StackedOn) -> str:
    return (
        f"It is built on {stack.task}, which conflicts with the trunk. Wait for that to land, or "
        "do without it: `git decapod workspace update --unstack`. Then call it done."
    )


def _restore_branch(clone: Clone, task: Task) -> None:
    """`workspace prune` may have deleted it, and a plain `git push` there would push the trunk."""
    if task.branch is None or task.work is None:
        return
    repo = clone.repo
    pushing.forget(repo, task.branch)
    if linked := worktrees.of_task(repo, task):
        marker.void_ticket(linked.worktree.git_dir)
    if task.branch not in clone.trunk.branches.local and repo.objects.has_commit(task.work.commit):
        branches.move(repo, task.branch, task.work.commit, None, "git decapod land --set-aside")


def _stack(transaction: Transaction, task_id: str, claim: str, stack: StackedOn, text: str) -> None:
    transaction.emit(events.Commented(task_id, text, restack=events.Restack(claim, stack)))


def tasks_of(caller: Caller, branch: str, tip: str) -> list[Returned]:
    """Return them all in one transaction. The trunk has moved already."""
    clone = caller.clone
    ledger = clone.ledger
    aside = _Aside(clone, branch, tip)
    undone = [(task, *aside.outcome_for(task)) for task in aside.undone_tasks()]
    in_hand = lookup.where(ledger, "holder IS NOT NULL AND NOT landed")
    stacks = [(task, aside.stack_for_work_in_hand(task)) for task in in_hand]
    for task, _, _ in undone:
        _restore_branch(clone, task)

    def emit(transaction: Transaction) -> list[Returned]:
        returned = []
        for seen, outcome, stack in undone:
            task = lookup.find(ledger, seen.id)
            if task.landed_commit != seen.landed_commit:  # someone has just reopened it
                continue
            if outcome.state == "verified":
                unlanding.as_verified(transaction, task, outcome.reason)
            else:
                claim = unlanding.as_unfinished(transaction, task, outcome.reason)
                if stack:
                    _stack(transaction, task.id, claim, stack, f"Stacked on {stack.task}.")
            returned.append(outcome)
        for task, stack in stacks:
            if stack and task.claim:
                text = f"Local landings were set aside on {branch}. {_on_being_stacked(stack)}"
                _stack(transaction, task.id, task.claim.id, stack, text)
        return returned

    return ledger.write(TODO, caller.name, emit)
