"""The one judge. It reads; it never writes, runs a gate or raises a refusal."""

from collections.abc import Iterator
from functools import cached_property

from decapod_git.judge import landings
from decapod_git.judge.case import Case, Destination
from decapod_git.judge.findings import Finding
from decapod_git.judge.rulebook import RULES, Rule
from decapod_git.subsystems.proof import remarks
from decapod_git.subsystems.proof.model import GateResult


class Verdict:
    """The findings against a case, in order. A rule is applied only once someone asks for it.

    Asking raises BadInput if the policy that would answer is unreadable.
    """

    def __init__(self, case: Case) -> None:
        self.case = case
        self._found: dict[Rule, Finding | None] = {}
        # The case whose runs count: the newest landing, if the landings passed one by one.
        self._decided = case

    @cached_property
    def _newest_landing(self) -> Case | None:
        if self.case.destination is not Destination.PROTECTED_BRANCH:
            return None
        return landings.newest_if_all_pass(self.case)

    def _apply(self, rule: Rule) -> Finding | None:
        if self.case.destination not in rule.applies_to:
            return None
        if rule.per_landing and self._decided is not self.case:
            return None
        finding = rule.find(self.case)
        if finding and rule.per_landing and self._newest_landing:
            self._decided = self._newest_landing
            return None
        return finding

    def of(self, rule: Rule) -> Finding | None:
        if rule not in self._found:
            self._found[rule] = self._apply(rule)
        return self._found[rule]

    def findings(self) -> Iterator[Finding]:
        for rule in RULES:
            if finding := self.of(rule):
                yield finding

    @property
    def first(self) -> Finding | None:
        """None if the change may go there."""
        return next(self.findings(), None)

    @property
    def obstacle(self) -> Finding | None:
        """The first finding that no run of the gates would clear."""
        for rule in RULES:
            if not rule.reads_runs and (finding := self.of(rule)):
                return finding
        return None

    @property
    def is_by_landings(self) -> bool:
        return self._decided is not self.case

    @property
    def results(self) -> list[GateResult]:
        """What is on record for each check."""
        return self._decided.results

    @property
    def flags(self) -> list[str]:
        """Doubts about results, which may all have passed."""
        decided = self._decided
        return remarks.flags(decided.change, decided.checks, decided.results)

    @property
    def notes(self) -> list[str]:
        """What the rules that were applied came upon, and that stands in nobody's way."""
        notes = list(self.case.notes)
        destination = self.case.destination
        if any(rule.reads_runs and destination in rule.applies_to for rule in self._found):
            notes += self.flags
            notes += remarks.reuses(self.results)
        return notes


def judge(case: Case) -> Verdict:
    """May this change go there?"""
    return Verdict(case)
