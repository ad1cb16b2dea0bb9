"""Comparing some of a gate's tests on the old code and on the new."""

from collections.abc import Sequence
from typing import NamedTuple

from decapod_git.subsystems.evidence import failures, selection
from decapod_git.subsystems.evidence.changed_tests import ChangedTests
from decapod_git.subsystems.evidence.failures import Cause
from decapod_git.subsystems.evidence.trials import Trial, Trials, repeat_of
from decapod_git.subsystems.evidence.versions import NEW_CODE, Code, Version
from decapod_git.subsystems.policy.model import Gate
from decapod_git.text import one_line

_ONLY_A_NAME = "fail on the old code only because a new name is missing there"
_NO_BEHAVIOUR = "fail on the old code only by a timeout or an expected failure"
_ONLY_BUILD = (
    "Only this was shown: the tests do not build or load without the change. "
    "What it adds could not be emptied, so they may check nothing."
)
_NO_REPORT = "It has no report, so only its exit status was compared."
# A runner that finds no manifest, or no folder, says so in its own way. It shows no behaviour.
_NO_PROJECT = Trial(succeeded=False, cases=None, output="could not compile: there is no project")


class Shown(NamedTuple):
    """What a comparison came to. `tests` may be empty where only an exit status showed it.

    `log_tail` is set if it is not conclusive: a run timed out, could not start, or failed anyway.
    """

    demonstrated: bool
    reason: str
    tests: Sequence[str] = ()
    log_tail: str | None = None


class Comparison:
    """Of the tests in `files`; or with none, of the whole gate.

    `proven` is the whole gate's run on the new code, if that is on record. It has no `cases` if
    its results are no longer here. With `is_new_project`, the change brings the gate's folder.
    """

    def __init__(
        self,
        trials: Trials,
        gate: Gate,
        files: Sequence[str],
        code: Code,
        tests: ChangedTests,
        proven: Trial | None,
        *,
        is_new_project: bool = False,
    ) -> None:
        self.gate = gate
        self.files = files
        self._trials = trials
        self._code = code
        self._tests = tests
        self._proven = proven
        self._is_new_project = is_new_project
        self._on_new_code: Trial | None = None
        if proven and not files and (proven.cases or gate.junit is None):
            self._on_new_code = proven
        # Whether a run took too long, as it does where the old code loops for ever.
        self.was_stopped = False
        self._name = one_line(gate.name)

    def run(self, version: Version) -> Trial:
        usual = self._proven or self._new()
        trial = self._trials.run(self.gate, self.files, version, usual.seconds)
        self.was_stopped |= trial.was_stopped
        return trial

    def _new(self) -> Trial:
        if self._on_new_code is None:
            self._on_new_code = self._trials.run(self.gate, self.files, NEW_CODE, None)
        return self._on_new_code

    def _nothing(self, because: str, log_tail: str | None = None) -> Shown:
        return Shown(False, f"The tests of the gate {self._name} {because}.", (), log_tail)

    def _checks_nothing(self) -> Shown:
        if self._code.hollowed_versions:
            return self._nothing(f"{_ONLY_A_NAME}, and pass when the new functions do nothing")
        return self._nothing(f"{_ONLY_A_NAME}, and the change adds no function for them to check")

    def _unfinished(self, trial: Trial, version: Version) -> Shown:
        reason = f"On {version.name} the gate {self._name} {trial.problem}."
        return Shown(False, reason, (), trial.log_tail)

    def result(self) -> Shown:
        if self._proven is None and self._new().problem:
            return self._unfinished(self._new(), NEW_CODE)
        old_code = self._code.old()
        old = self.run(old_code)
        if self._is_new_project and not (old.succeeded or old.cases or old.was_stopped):
            old = _NO_PROJECT
        if old.problem:
            return self._unfinished(old, old_code)
        if selection.report(self.gate, self.files) is None:
            return self._by_exit_status(old)
        return self._test_by_test(old)

    def _by_exit_status(self, old: Trial) -> Shown:
        gate = f"The gate {self._name}"
        if old.succeeded:
            return Shown(False, f"{gate} passes on the old code too. {_NO_REPORT}")
        new = self._new()
        if new.problem:
            return self._unfinished(new, NEW_CODE)
        if not new.succeeded:
            return Shown(False, f"{gate} fails with the change too. {_NO_REPORT}", (), new.log_tail)
        shown = Shown(True, f"{gate} fails without the change and passes with it. {_NO_REPORT}")
        cause = failures.on_old_code(old.output, old.top, self._code.added_names, self.gate.dir)
        if cause is Cause.BEHAVIOUR:
            return shown
        if cause is Cause.OTHER:
            return self._nothing(_NO_BEHAVIOUR)
        builds = False
        for version in self._code.hollowed_versions:
            hollow = self.run(version)
            if hollow.problem:
                return self._unfinished(hollow, version)
            if hollow.succeeded:
                return self._checks_nothing()
            if failures.on_hollowed_code(hollow.output) is Cause.BEHAVIOUR:
                return shown
            builds = builds or not failures.failed_to_build(hollow.output)
        if not builds and self._only_a_build_can_tell(old):
            return Shown(True, f"{_ONLY_BUILD} {_NO_REPORT}")
        return self._checks_nothing()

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
            return Shown(True, "", [name for name in new.passed if name in set(shown)])
        if undecided and self._only_a_build_can_tell(old):
            return Shown(True, _ONLY_BUILD, undecided)
        if beyond_emptying := [name for name in doubtful if self._checks_what_stays(name)]:
            return Shown(True, _ONLY_BUILD, beyond_emptying)
        if undecided and self._code.hollowed_versions:
            return self._nothing("run neither on the old code nor with the new functions emptied")
        if doubtful:
            return self._checks_nothing()
        if set(old.failures) & set(new.passed):
            return self._nothing(_NO_BEHAVIOUR)
        return self._no_difference(new)

    def _is_raised_by_the_code(self, old: Trial, detail: str) -> bool:
        return failures.is_raised_by_the_code(detail, old.top, self.gate.dir)

    def _cause_on_old_code(self, old: Trial, name: str, detail: str) -> Cause:
        added = self._code.added_names
        cause = failures.on_old_code(detail, old.top, added, self.gate.dir)
        if cause is not Cause.BEHAVIOUR or self._is_raised_by_the_code(old, detail):
            return cause
        # In JavaScript a missing name is just `undefined`, and the failure does not say which.
        if added and ("undefined" in detail or added & self._tests.names_used(name)):
            return Cause.MISSING_NAME
        return cause

    def _is_plainly_shown(self, old: Trial) -> bool:
        """Whether the gate's own run can stand for these files on the new code, which saves a run.

        It cannot for an old test, which may fail just because its file is run alone.
        """
        if self._proven is None or not old.failures:
            return False
        passed = set(self._proven.passed)
        ran = {case.name for case in self._proven.cases or ()}
        for name, detail in old.failures.items():
            if name not in passed or repeat_of(name, 2) in ran or not self._tests.is_edited(name):
                return False
            if self._cause_on_old_code(old, name, detail) is not Cause.BEHAVIOUR:
                return False
        return True

    def _no_difference(self, trial: Trial) -> Shown:
        if trial.cases is None:
            return self._nothing("left no readable report", trial.log_tail)
        if not trial.cases:
            return self._nothing("are not found by the runner")
        if trial.failures and not trial.passed:
            return self._nothing("fail with the change too", trial.log_tail)
        if not trial.passed:
            return self._nothing("that changed are all skipped")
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
            cause = failures.on_old_code(detail, old.top, (), self.gate.dir)
            if cause is not Cause.BEHAVIOUR or not self._is_raised_by_the_code(old, detail):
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
                by_cause[self._cause_on_old_code(old, name, failed_on_old[name])].append(name)
            elif name not in ran_on_old:
                by_cause[never_ran].append(name)
        return by_cause[Cause.BEHAVIOUR], by_cause[Cause.MISSING_NAME]

    def _may_be_about_the_change(self, name: str) -> bool:
        """An untouched test also fails whenever code that it covers calls an emptied helper."""
        if self._tests.is_found(name):
            return self._tests.is_edited(name)
        return not self._code.can_be_hollowed

    def _only_uses_the_result(self, name: str, detail: str) -> bool:
        """As in `len(median([1]))`, which checks nothing and yet cannot do with a neutral value."""
        if not self._tests.is_found(name) or self._tests.has_an_assertion(name):
            return False
        return failures.met_a_neutral_value(detail)

    def _check_hollowed(
        self, doubtful: list[str], *, is_shown: bool
    ) -> tuple[list[str], list[str]]:
        """The tests that fail once the new functions do nothing, and edited ones that cannot run.

        The second version can make a harmless test fail, so it is tried only if nothing `is_shown`.
        """
        shown: list[str] = []
        undecided = doubtful
        for version in self._code.hollowed_versions:
            hollow = self.run(version)
            if hollow.problem:
                return shown, []
            decided = {case.name for case in hollow.cases or ()}
            for name, detail in hollow.failures.items():
                cause = failures.on_hollowed_code(detail)
                if cause is Cause.MISSING_NAME:
                    decided.discard(name)
                elif cause is Cause.OTHER or self._only_uses_the_result(name, detail):
                    continue
                elif name in undecided:
                    shown.append(name)
            undecided = [name for name in undecided if name not in decided]
            undecided = list(filter(self._may_be_about_the_change, undecided))
            if is_shown or shown or not undecided:
                break
        return shown, list(filter(self._may_be_about_the_change, undecided))

    def _checks_what_stays(self, name: str) -> bool:
        """Whether the test asserts on something new that has no neutral form, such as a record."""
        tests = self._tests
        if not tests.is_edited(name) or not tests.has_an_assertion(name):
            return False
        if tests.names_used(name) & self._code.emptied_or_moved_names:
            return False
        return bool(tests.names_called(name) & self._code.added_names)

    def _only_a_build_can_tell(self, old: Trial) -> bool:
        """Whether the old code fails to build, in a change that cannot be hollowed and built."""
        output = "\n".join([old.output, *old.failures.values()])
        if not self._code.can_be_hollowed:
            return failures.on_old_code(output, old.top, (), self.gate.dir) is Cause.MISSING_NAME
        return failures.failed_to_build(output) and bool(self._code.hollowed_versions)
