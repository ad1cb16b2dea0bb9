"""Comparing some of a gate's tests on the old code and on the new."""

from collections.abc import Sequence
from typing import NamedTuple

from decapod_git.subsystems.evidence import failures, selection
from decapod_git.subsystems.evidence.failures import Cause
from decapod_git.subsystems.evidence.trials import Trial, Trials
from decapod_git.subsystems.evidence.versions import NEW_CODE, Code, Source, Version
from decapod_git.subsystems.policy.model import Gate
from decapod_git.subsystems.syntax import locating
from decapod_git.text import count, one_line

_CHECKS_NOTHING = (
    "fail on the old code only because a new name is missing there, "
    "and do not fail when the new functions do nothing"
)
_ONLY_BUILD = (
    "Only this was shown: the tests do not build without the change. "
    "Its new functions could not be emptied, so the tests may check nothing."
)


class Shown(NamedTuple):
    """What a comparison came to. `tests` may be empty where only an exit status showed it.

    It is not `conclusive` if a run timed out or could not start.
    """

    demonstrated: bool
    reason: str
    tests: Sequence[str] = ()
    conclusive: bool = True


class Comparison:
    """Of the tests in `files`; or with none, of the whole gate.

    `proven` is the whole gate's run on the new code, if its results are still here.
    """

    def __init__(
        self,
        trials: Trials,
        gate: Gate,
        files: Sequence[str],
        code: Code,
        tests: Sequence[Source],
        proven: Trial | None,
    ) -> None:
        self.gate = gate
        self.files = files
        self._trials = trials
        self._code = code
        self._tests = tests
        self._proven = proven
        self._on_new_code = None if files else proven
        self._subject = f"The tests of the gate {one_line(gate.name)}"
        if files:
            self._subject = f"The tests in {count(len(files), 'changed file')}"

    def run(self, version: Version) -> Trial:
        return self._trials.run(self.gate, self.files, version)

    def _new(self) -> Trial:
        if self._on_new_code is None:
            self._on_new_code = self.run(NEW_CODE)
        return self._on_new_code

    def _nothing(self, because: str) -> Shown:
        return Shown(False, f"{self._subject} {because}.")

    def _unfinished(self, trial: Trial, version: Version) -> Shown:
        reason = f"On {version.name} the gate {one_line(self.gate.name)} {trial.problem}."
        return Shown(False, reason, conclusive=False)

    def result(self) -> Shown:
        old_code = self._code.old()
        old = self.run(old_code)
        if old.problem:
            return self._unfinished(old, old_code)
        if selection.report(self.gate, self.files) is None:
            return self._by_exit_status(old)
        return self._test_by_test(old)

    def _by_exit_status(self, old: Trial) -> Shown:
        name = one_line(self.gate.name)
        caveat = "It has no report, so only its exit status was compared."
        if old.succeeded:
            return Shown(False, f"The gate {name} passes on the old code too. {caveat}")
        new = self._new()
        if new.problem:
            return self._unfinished(new, NEW_CODE)
        if not new.succeeded:
            return Shown(False, f"The gate {name} fails with the change too. {caveat}", (), False)
        shown = Shown(
            True, f"The gate {name} fails without the change and passes with it. {caveat}"
        )
        cause = failures.on_old_code(old.output, old.top, self._code.added_names)
        if cause is Cause.BEHAVIOUR:
            return shown
        if cause is Cause.OTHER:
            return self._nothing("fail on the old code only by a timeout or an expected failure")
        builds = False
        for version in self._hollowed_versions():
            hollow = self.run(version)
            if hollow.problem:
                return self._unfinished(hollow, version)
            if hollow.succeeded:
                return self._nothing(_CHECKS_NOTHING)
            if failures.on_hollowed_code(hollow.output) is Cause.BEHAVIOUR:
                return shown
            builds = builds or not failures.failed_to_build(hollow.output)
        if not builds and self._only_a_build_can_tell(old):
            return Shown(True, f"{_ONLY_BUILD} {caveat}")
        return self._nothing(_CHECKS_NOTHING)

    def _test_by_test(self, old: Trial) -> Shown:
        is_clean = old.cases is not None and old.succeeded and not old.failures
        if is_clean and not self._code.added_names:
            return self._no_difference(old)
        if self._is_plainly_shown(old):
            return Shown(True, "", list(old.failures))
        new = self._new()
        if new.problem:
            return self._unfinished(new, NEW_CODE)
        if not new.passed:
            return self._no_difference(new)

        shown, doubtful = self._sort_failures(old, new)
        undecided: list[str] = []
        if doubtful:
            checked, undecided = self._check_hollowed(doubtful, is_shown=bool(shown))
            shown += checked
        if shown:
            in_order = [name for name in new.passed if name in set(shown)]
            return Shown(True, "", in_order)
        if undecided and self._only_a_build_can_tell(old):
            return Shown(True, _ONLY_BUILD, undecided)
        if undecided:
            return self._nothing("run neither on the old code nor with the new functions emptied")
        if doubtful:
            return self._nothing(_CHECKS_NOTHING)
        if set(old.failures) & set(new.passed):
            return self._nothing("fail on the old code only by a timeout or an expected failure")
        return self._no_difference(new)

    def _is_plainly_shown(self, old: Trial) -> bool:
        """Whether the gate's own run can stand for these files on the new code, which saves a run.

        It cannot for an old test, which may fail just because its file is run alone.
        """
        if self._proven is None or not old.failures:
            return False
        passed = set(self._proven.passed)
        for name, detail in old.failures.items():
            cause = failures.on_old_code(detail, old.top, self._code.added_names)
            if name not in passed or cause is not Cause.BEHAVIOUR:
                return False
            if not any(source.has_edited_test(name) for source in self._tests):
                return False
        return True

    def _no_difference(self, trial: Trial) -> Shown:
        if trial.cases is None:
            return self._nothing("left no readable report")._replace(conclusive=False)
        if not trial.cases:
            return self._nothing("are not found by the runner")
        if trial.failures and not trial.passed:
            return self._nothing("fail with the change too")._replace(conclusive=False)
        if not trial.passed:
            return self._nothing("are all skipped")
        others = []
        if skipped := trial.names("skipped"):
            others.append(f"{len(skipped)} skipped")
        if trial.failures:
            others.append(f"{len(trial.failures)} failing with the change")
        if others:
            return self._nothing(f"pass on the old code too, but for {' and '.join(others)}")
        return self._nothing("pass on the old code too")

    def _old_code_cannot_load(self, old: Trial, new: Trial) -> bool:
        """Whether a fault in the old code itself kept some tests from running at all."""
        ran_on_new = {case.name for case in new.cases or ()}
        details = [text for name, text in old.failures.items() if name not in ran_on_new]
        for detail in details:
            is_behaviour = failures.on_old_code(detail, old.top, ()) is Cause.BEHAVIOUR
            if not is_behaviour or not failures.is_raised_by_the_code(detail, old.top):
                return False
        return bool(details)

    def _sort_failures(self, old: Trial, new: Trial) -> tuple[list[str], list[str]]:
        """Of the tests that pass now: those that failed by behaviour, and those in doubt."""
        ran_on_old = {case.name for case in old.cases or ()}
        failed_on_old = old.failures
        never_ran = Cause.MISSING_NAME
        if self._old_code_cannot_load(old, new):
            never_ran = Cause.BEHAVIOUR
        by_cause: dict[Cause, list[str]] = {cause: [] for cause in Cause}
        for name in new.passed:
            if name in failed_on_old:
                cause = failures.on_old_code(failed_on_old[name], old.top, self._code.added_names)
                by_cause[cause].append(name)
            elif name not in ran_on_old:
                by_cause[never_ran].append(name)
        return by_cause[Cause.BEHAVIOUR], by_cause[Cause.MISSING_NAME]

    def _hollowed_versions(self) -> list[Version]:
        """With the changed functions as they were, and then, in case that breaks, as they are."""
        versions = []
        for old_bodies in (True, False):
            version = self._code.hollowed(old_bodies=old_bodies)
            if version and version not in versions:
                versions.append(version)
        return versions

    def _is_new(self, test: str) -> bool:
        sources = [*self._tests, *self._code.with_changed_tests]
        was_there = any(locating.lines_of_test(one.path, one.old, test) for one in sources)
        is_there = any(locating.lines_of_test(one.path, one.new, test) for one in sources)
        return not was_there and (is_there or not self._code.can_be_hollowed)

    def _check_hollowed(
        self, doubtful: list[str], *, is_shown: bool
    ) -> tuple[list[str], list[str]]:
        """The tests that fail once the new functions do nothing, and new ones that cannot run.

        The second version can make a harmless test fail, so it is tried only if nothing `is_shown`.
        """
        versions = self._hollowed_versions()
        if not versions and self._code.can_be_hollowed:
            return [], []  # there is no behaviour to take away
        shown: list[str] = []
        undecided = doubtful
        for version in versions:
            hollow = self.run(version)
            if hollow.problem:
                return shown, []
            decided = {case.name for case in hollow.cases or ()}
            for name, detail in hollow.failures.items():
                cause = failures.on_hollowed_code(detail)
                if cause is Cause.MISSING_NAME:
                    decided.discard(name)
                elif cause is Cause.BEHAVIOUR and name in undecided:
                    shown.append(name)
            # An old test fails whenever code that it covers calls an emptied helper.
            undecided = [name for name in undecided if name not in decided and self._is_new(name)]
            if is_shown or shown or not undecided:
                break
        return shown, [name for name in undecided if self._is_new(name)]

    def _only_a_build_can_tell(self, old: Trial) -> bool:
        """Whether the old code fails to build, in a change that cannot be hollowed and built."""
        output = "\n".join([old.output, *old.failures.values()])
        if not self._code.can_be_hollowed:
            return failures.on_old_code(output, old.top, ()) is Cause.MISSING_NAME
        return failures.failed_to_build(output) and bool(self._hollowed_versions())
