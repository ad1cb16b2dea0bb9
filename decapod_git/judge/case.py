"""The question that the judge is asked, and the facts about it, gathered as rules need them."""

from collections.abc import Sequence
from enum import Enum, auto
from functools import cached_property

from msgspec.structs import replace

from decapod_git.errors import Step
from decapod_git.reports import Notes
from decapod_git.subsystems.proof import lookup, plan, witnesses
from decapod_git.subsystems.proof.change import Change
from decapod_git.subsystems.proof.checks import Check
from decapod_git.subsystems.proof.model import GateResult, Gates
from decapod_git.subsystems.todo.model import Task


class Destination(Enum):
    """Where the change is going."""

    # Nowhere yet: it is still being written.
    WORKSPACE = auto()
    # A branch that the policy lets be pushed without proof.
    UNPROVEN_BRANCH = auto()
    # Any other branch that is not protected. Reviewers and witnesses get the work from there.
    WORK_BRANCH = auto()
    # It is to count as proven. Witnesses speak later.
    VERIFIED = auto()
    PROTECTED_BRANCH = auto()
    # A branch that brings the remote its first policy, so that there is none to judge it by.
    FIRST_POLICY = auto()


class Case:
    """`asker` is the caller's name. `task` is the one that the change is for, if that is known.

    With `is_merge`, the change is that task's verified work merged with the trunk, and
    `runs_task_gates` says whether the asker may run the task's own commands on it.
    `local_tip` is the local trunk that it is put on, if it is measured from the remote's.
    `planned_paths` are files that the change does not touch yet, but is meant to.
    `batch` has a case for each change that lands in it, as merged onto the one before.
    """

    def __init__(
        self,
        change: Change,
        destination: Destination,
        asker: str,
        task: Task | None = None,
        *,
        is_merge: bool = False,
        runs_task_gates: bool = True,
        local_tip: str | None = None,
        planned_paths: Sequence[str] = (),
        batch: Sequence["Case"] = (),
    ) -> None:
        self.change = change
        self.destination = destination
        self.asker = asker
        self.task = task
        self.is_merge = is_merge
        self.runs_task_gates = runs_task_gates
        self.local_tip = local_tip
        self.planned_paths = planned_paths
        self.batch = batch
        # What the rules came upon that stands in nobody's way.
        self.notes = Notes()

    def about(self, change: Change) -> "Case":
        """The same question about that change, with nothing looked up yet."""
        return Case(
            change,
            self.destination,
            self.asker,
            self.task,
            is_merge=self.is_merge,
            runs_task_gates=self.runs_task_gates,
            local_tip=self.local_tip,
            planned_paths=self.planned_paths,
            batch=self.batch,
        )

    @cached_property
    def checks(self) -> list[Check]:
        """The runs that have to pass. Raises BadInput if the policy is unreadable."""
        if self.destination is Destination.WORK_BRANCH:
            return plan.policy_checks(self.change)
        if self.batch:
            tasks = [one.task for one in self.batch if one.task and one.runs_task_gates]
            return plan.for_merge(self.change, tasks)
        if self.task is None or not self.runs_task_gates:
            return plan.for_work(self.change)
        if self.is_merge:
            return plan.for_merge(self.change, [self.task])
        return plan.for_work(self.change, self.task)

    @cached_property
    def results(self) -> list[GateResult]:
        """What is on record for each check."""
        results = []
        for check in self.checks:
            result = lookup.result(self.change, check)
            if check.gate.witnesses and self.destination is Destination.PROTECTED_BRANCH:
                result = replace(result, witnesses=witnesses.of(self.change, check))
            results.append(result)
        return results

    def gates(self, results: Sequence[GateResult]) -> Gates:
        return Gates(list(results), self.change.commit, self.change.tree)

    def ask_a_person(self, why: str) -> list[Step]:
        """The step to escalate, if the asker may: only the holder can while a task is held."""
        task = self.task
        if task and (task.holder == self.asker or task.state == "verified"):
            return [Step("todo.escalate", "Ask a person.", {"id": task.id, "reason": why})]
        return []

    @property
    def show_proofs(self) -> Step:
        params = {"rev": self.change.commit}
        return Step("proof.show", "See what is on record for this commit.", params)
