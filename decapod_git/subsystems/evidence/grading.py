"""Grading a change, by running its tests on the code from before it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from decapod_git.secret_formats import mask
from decapod_git.subsystems.evidence import parts, reach, selection, versions
from decapod_git.subsystems.evidence.changed_tests import ChangedTests
from decapod_git.subsystems.evidence.comparison import Comparison, Shown
from decapod_git.subsystems.evidence.trials import Trial, Trials, told_apart
from decapod_git.subsystems.evidence.versions import Code
from decapod_git.subsystems.policy.model import Gate
from decapod_git.subsystems.proof import gate_folder, lookup, plan
from decapod_git.subsystems.proof.change import Change
from decapod_git.subsystems.proof.results import kept
from decapod_git.subsystems.todo.model import Evidence
from decapod_git.text import count, one_line

MOST_TESTS_NAMED = 200
_NAME_WIDTH = 300
_MOST_FILES_ALONE = 10


class Outcome(NamedTuple):
    """`showing` has each comparison that demonstrated the change, with what it showed.

    `log_tail` is set if the grade is not conclusive, and is from the run that left it so.
    """

    evidence: Evidence
    log_tail: str | None = None
    showing: Sequence[tuple[Comparison, Shown]] = ()


def _for_the_ledger(test: str) -> str:
    """A test's name may hold its parameters, which the code under test chose."""
    return one_line(mask(test), _NAME_WIDTH)


def _names(showing: Sequence[tuple[Comparison, Shown]]) -> list[str]:
    """A name that tests in two folders share is given with each folder."""
    found = dict.fromkeys((one.gate.dir, test) for one, shown in showing for test in shown.tests)
    times = Counter(test for _, test in found)
    names = []
    for folder, test in found:
        if folder and times[test] > 1:
            test = f"{folder}: {test}"
        names.append(test)
    return names


def _demonstrated(showing: Sequence[tuple[Comparison, Shown]]) -> Outcome:
    tests = _names(showing)
    sentences = list(dict.fromkeys(shown.reason for _, shown in showing if shown.reason))
    if any(not shown.reason for _, shown in showing):
        verbs = "fail without the change and pass with it"
        if len(tests) == 1:
            verbs = "fails without the change and passes with it"
        sentences.insert(0, f"{count(len(tests), 'test')} {verbs}.")
    if len(tests) > MOST_TESTS_NAMED:
        sentences.append(f"The first {MOST_TESTS_NAMED} are named.")
    named = [_for_the_ledger(test) for test in tests[:MOST_TESTS_NAMED]]
    return Outcome(Evidence("demonstrated", " ".join(sentences), named), showing=showing)


class Grader:
    """With `thorough`, a trunk that no run has shown to pass is searched for failing tests too.

    With `afresh`, nothing that is on record is believed.
    """

    def __init__(
        self,
        change: Change,
        gates: Sequence[Gate],
        trials: Trials,
        *,
        thorough: bool,
        afresh: bool = False,
    ) -> None:
        self._change = change
        self._gates = gates
        self._trials = trials
        self._thorough = thorough
        self._afresh = afresh
        sorted_files = parts.of(change, [*change.policy.gate, *gates])
        self.code = Code(versions.read(change.repo, sorted_files.code))
        self.tests = versions.read(change.repo, sorted_files.tests)

    def _trunk_fails(self, gate: Gate) -> bool | None:
        """None if that is not on record."""
        if self._afresh:
            return None
        earlier = lookup.on_the_base(self._change, plan.check_for(self._change, gate))
        if earlier is None:
            return None
        return earlier.outcome != "passed"

    def _trunk_may_fail(self, gate: Gate) -> bool:
        fails = self._trunk_fails(gate)
        if fails is None:
            return self._thorough
        return fails

    def _rounds(self) -> tuple[list[Gate], list[Gate]]:
        """The gates whose own files changed; and others, to try if those show nothing."""
        paths = [source.path for source in (*self.code.sources, *self.tests)]
        nearest = []
        others = []
        for gate in self._gates:
            if any(reach.is_its_own(gate, path, self._gates) for path in paths):
                nearest.append(gate)
            elif any(reach.may_run(gate, path) for path in paths) or self._trunk_fails(gate):
                others.append(gate)
        return nearest, others

    def _is_new_project(self, gate: Gate) -> bool:
        if not any(gate_folder.holds(gate, source.path) for source in self.code.sources):
            return False
        return gate_folder.is_new(self._change, gate)

    def _proven_on_new_code(self, gate: Gate) -> Trial | None:
        """The gate's own run on the change, if it passed."""
        if self._afresh:
            return None
        found = lookup.deciding(self._change, plan.check_for(self._change, gate))
        if found is None or found.run.outcome != "passed":
            return None
        cases = None
        if gate.junit:
            cases = told_apart(kept.kept(self._change.repo, found.id) or ()) or None
        return Trial(True, cases, seconds=found.run.milliseconds / 1000)

    def _comparisons(self, gate: Gate) -> Iterator[Comparison]:
        """The changed test files alone; then, if that could have missed something, all tests.

        If they do not finish together each is tried alone, as one endless test hides the rest.
        """
        changed = [source.path for source in self.tests if source.file.new]
        inline = [source.path for source in self.code.with_changed_tests]
        sources = [*self.tests, *self.code.with_changed_tests]
        its_tests = set(reach.tests_of(gate, [source.path for source in sources], self._gates))
        texts = ChangedTests([source for source in sources if source.path in its_tests])
        changed = [path for path in changed if path in its_tests]
        inline = [path for path in inline if path in its_tests]

        def comparison(files: Sequence[str]) -> Comparison:
            proven = self._proven_on_new_code(gate)
            is_new = self._is_new_project(gate)
            return Comparison(
                self._trials, gate, files, self.code, texts, proven, is_new_project=is_new
            )

        files = selection.files_for(gate, changed, inline)
        if files:
            together = comparison(files)
            yield together
            if together.was_stopped:
                if len(files) > 1:
                    for file in files[:_MOST_FILES_ALONE]:
                        yield comparison([file])
                return
        if set(changed + inline) - set(files) or self._trunk_may_fail(gate):
            yield comparison([])

    def _without_running(self) -> Evidence | None:
        if not self.code.sources:
            return parts.no_code(self._change)
        if self.code.differs:
            return None
        if self.code.with_changed_tests:
            return Evidence("no_code", "Only tests and comments inside source files changed.")
        return Evidence("not_demonstrated", "Only comments or layout changed in the code.")

    @property
    def needs_runs(self) -> bool:
        return self._without_running() is None

    def grade(self) -> Outcome:
        if evidence := self._without_running():
            return Outcome(evidence)
        showing: list[tuple[Comparison, Shown]] = []
        # For each gate, the first reason: it is about the changed tests, where there are any.
        reasons: dict[str, str] = {}
        log_tail = None
        nearest, others = self._rounds()
        for gate in [*nearest, *others]:
            if showing and gate in others:
                break
            for comparison in self._comparisons(gate):
                shown = comparison.result()
                if shown.demonstrated:
                    showing.append((comparison, shown))
                    break
                reasons.setdefault(gate.name, shown.reason)
                if log_tail is None:
                    log_tail = shown.log_tail
        if showing:
            return _demonstrated(showing)

        sentences = list(reasons.values())
        has_test = self.code.with_changed_tests or any(one.file.new for one in self.tests)
        if not has_test:
            sentences.insert(0, "The change adds or changes no test.")
        if not self._gates:
            sentences.append("There is no gate to run tests with.")
        elif not nearest and not others:
            sentences.append(
                "No gate that runs tests has the changed code in its folder or inputs."
            )
        return Outcome(Evidence("not_demonstrated", " ".join(sentences)), log_tail)
