"""Running a gate's tests on one version of the code. A trial by itself attests nothing."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from typing import NamedTuple

from msgspec.structs import replace

from decapod_git import clock
from decapod_git.errors import Fault
from decapod_git.progress import Watch
from decapod_git.subsystems.evidence import selection
from decapod_git.subsystems.evidence.versions import Version
from decapod_git.subsystems.policy.model import Gate
from decapod_git.subsystems.proof import checkout, container, gate_folder, process
from decapod_git.subsystems.proof.change import Change
from decapod_git.subsystems.proof.checkout import Checkout
from decapod_git.subsystems.proof.results import reading
from decapod_git.subsystems.proof.results.model import TestCase

_GO_PANIC = re.compile(r"^panic: (?!test timed out)", re.MULTILINE)
_MOST_RUNS_AFTER_PANICS = 3
# The old code may loop for ever, filling the memory, so it does not get the gate's whole timeout.
_TIMES_THE_NEW_CODE = 4
_LEAST_SECONDS = 30


class Trial(NamedTuple):
    """`cases` is None without a report. `problem` says why it never ran to its end, if so."""

    succeeded: bool
    cases: Sequence[TestCase] | None
    output: str = ""
    top: str = ""
    problem: str | None = None
    log_tail: str = ""
    seconds: float = 0
    was_stopped: bool = False

    def names(self, outcome: str) -> set[str]:
        return {case.name for case in self.cases or () if case.outcome == outcome}

    @property
    def passed(self) -> list[str]:
        """In the report's order."""
        return [case.name for case in self.cases or () if case.outcome == "passed"]

    @property
    def failures(self) -> dict[str, str]:
        """Name -> its message and traceback."""
        return {case.name: case.detail for case in self.cases or () if case.outcome == "failed"}


def repeat_of(name: str, number: int) -> str:
    return f"{name} #{number}"


def told_apart(cases: Sequence[TestCase]) -> list[TestCase]:
    """Number the tests that share a name, as those of two files may in node's report."""
    seen: Counter[str] = Counter()
    numbered = []
    for case in cases:
        seen[case.name] += 1
        if seen[case.name] > 1:
            case = replace(case, name=repeat_of(case.name, seen[case.name]))
        numbered.append(case)
    return numbered


def _problem(gate: Gate, ended: process.Ended, seconds: float) -> str | None:
    if ended.flooded:
        return "wrote too much output"
    if ended.status is None and seconds < clock.seconds(gate.timeout):
        return f"was stopped after {seconds:.0f}s, far longer than it takes with the change"
    if ended.status is None:
        return f"was stopped after {gate.timeout}"
    if ended.status in process.NOT_RUNNABLE:
        return f"could not be run (exit status {ended.status})"
    return None


def _panicked(trial: Trial) -> set[str]:
    """The Go test functions that ended their package's run, and so hid the tests after them."""
    functions = set()
    for name, detail in trial.failures.items():
        function = name.rpartition("::")[2].partition("/")[0]
        if function.isidentifier() and _GO_PANIC.search(detail):
            functions.add(function)
    return functions


class Trials(ExitStack):
    """With `fresh`, nothing that an earlier run left in the checkouts is used."""

    def __init__(self, change: Change, watch: Watch, *, fresh: bool = False) -> None:
        super().__init__()
        self._change = change
        self._watch = watch
        self._fresh = fresh
        self._checkouts: dict[str | None, Checkout] = {}
        self.count = 0

    def _prepared(self, gate: Gate, version: Version) -> Checkout:
        change = self._change
        if gate.image not in self._checkouts:
            borrowed = checkout.borrowed(change.repo, self._watch, gate.image, fresh=self._fresh)
            self._checkouts[gate.image] = self.enter_context(borrowed)
        place = self._checkouts[gate.image]
        place.prepare(change, version.overlay)
        place.files.write(version.written)
        return place

    def run(
        self, gate: Gate, files: Sequence[str], version: Version, usual_seconds: float | None
    ) -> Trial:
        """With no `files`, the whole gate. `usual_seconds` is its time on the new code."""
        seconds: float = clock.seconds(gate.timeout)
        if usual_seconds is not None:
            seconds = min(seconds, max(_LEAST_SECONDS, _TIMES_THE_NEW_CODE * usual_seconds))
        first = latest = self._run_once(gate, files, version, seconds)
        cases = list(first.cases or ())
        skipped: set[str] = set()
        for _ in range(_MOST_RUNS_AFTER_PANICS):
            if _panicked(latest) <= skipped:
                break
            skipped |= _panicked(latest)
            flags = f"{gate.env.get('GOFLAGS', '')} -skip=^({'|'.join(sorted(skipped))})$"
            skipping = replace(gate, env={**gate.env, "GOFLAGS": flags})
            latest = self._run_once(skipping, files, version, seconds)
            known = {case.name for case in cases}
            cases += [case for case in latest.cases or () if case.name not in known]
        if not skipped:
            return first
        return first._replace(cases=cases)

    def _run_once(
        self, gate: Gate, files: Sequence[str], version: Version, seconds: float
    ) -> Trial:
        self.count += 1
        place = self._prepared(gate, version)
        if problem := gate_folder.problem(gate, place.files):
            return Trial(succeeded=False, cases=None, problem=problem)
        top = place.files.path
        report = selection.report(gate, files)
        if report:
            reading.remove(top, report, gate.dir)
        self._watch.say(f"Running {gate.name} on {version.name}")
        log = place.new_log("trial")
        script = gate_folder.starting_there(gate, selection.command(gate, files))
        command = place.command(script, gate.env)
        ended = process.run(command, top, log, seconds, self._watch.tick, [place.lock])
        output = process.end_of(log)
        if place.image and ended.status == container.ENGINE_FAILED:
            message = f"The container for {gate.name} did not start: {process.tail(log)}"
            raise Fault("container_failed", message)
        cases = reading.read(top, report, log, gate.dir) if report else None
        if cases:
            cases = told_apart(cases)
        seen_as = container.WORK if place.image else str(top)
        return Trial(
            succeeded=ended.status == 0,
            cases=cases,
            output=output,
            top=seen_as,
            problem=_problem(gate, ended, seconds),
            log_tail=process.tail(log),
            seconds=ended.seconds,
            was_stopped=ended.status is None,
        )
