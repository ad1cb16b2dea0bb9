"""Running checks and attesting what happened. Nothing else writes an attestation."""

import hashlib
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from blake3 import blake3
from msgspec.structs import replace

from decapod_git import clock
from decapod_git.errors import Fault
from decapod_git.ledger.screening import masked
from decapod_git.progress import Watch
from decapod_git.subsystems.policy.model import OWN_OUTPUT
from decapod_git.subsystems.proof import (
    checkout,
    container,
    gate_folder,
    lookup,
    plan,
    process,
    signing,
    unopened,
)
from decapod_git.subsystems.proof.change import Change
from decapod_git.subsystems.proof.checkout import Checkout
from decapod_git.subsystems.proof.checks import Check
from decapod_git.subsystems.proof.model import (
    NOT_STARTED,
    Counts,
    GateResult,
    Outcome,
    Run,
    statement_of_run,
)
from decapod_git.subsystems.proof.pinning import files_to_lay
from decapod_git.subsystems.proof.results import kept, reading, starting
from decapod_git.subsystems.proof.results.model import TestCase
from decapod_git.subsystems.proof.stream import PROOFS, Attested
from decapod_git.text import count, some


class _Observed(NamedTuple):
    outcome: Outcome
    reason: str | None
    ended: process.Ended
    cases: list[TestCase] | None = None
    counts: Counts | None = None
    never_opened: Sequence[str] = ()


class Runner(ExitStack):
    """With a `key`, results are signed, and so nothing that an earlier run left is used."""

    def __init__(self, change: Change, actor: str, watch: Watch, key: Path | None) -> None:
        super().__init__()
        self._change = change
        self._actor = actor
        self._watch = watch
        self._key = key
        self._checkouts: dict[str | None, Checkout] = {}
        with change.ledger.lock():
            pass  # find out now, and not after the run, if nothing can be recorded

    def _checkout_for(self, image: str | None) -> Checkout:
        if image not in self._checkouts:
            fresh = self._key is not None
            borrowed = checkout.borrowed(self._change.repo, self._watch, image, fresh=fresh)
            self._checkouts[image] = self.enter_context(borrowed)
        return self._checkouts[image]

    def _execute(self, check: Check, place: Checkout, log: Path) -> process.Ended:
        gate = check.gate
        if gate.junit:
            reading.remove(place.files.path, gate.junit, gate.dir)
        self._watch.say(f"Running {check.name}")
        command = place.command(gate_folder.starting_there(gate, gate.run), gate.env)
        seconds = clock.seconds(gate.timeout)
        ended = process.run(command, place.files.path, log, seconds, self._watch.tick, [place.lock])
        if place.image and ended.status == container.ENGINE_FAILED:
            message = f"The container for {gate.name} did not start: {process.tail(log)}"
            raise Fault("container_failed", message)
        return ended

    def _observe(self, check: Check, place: Checkout, log: Path, watched: list[str]) -> _Observed:
        gate = check.gate
        if problem := gate_folder.problem(gate, place.files):
            log.touch(mode=0o600)
            return _Observed("error", problem, process.Ended(None, 0))
        with unopened.watching(place.files.path, watched) as never_opened:
            ended = self._execute(check, place, log)
        cases = None
        if gate.junit:
            cases = reading.read(place.files.path, gate.junit, log, gate.dir)
        counts = None
        if cases is not None:
            counts = reading.counts(cases)
        modified = [
            name
            for name in place.files.modified()
            if not reading.is_report(gate.junit, name, gate.dir)
        ]
        outcome, reason = _outcome(self._change, check, ended, counts, modified)
        if absent := place.files.absent_submodules:
            reason = f"{reason or 'ran'} without the submodule {some(absent)}"
        if outcome == "failed" and _could_not_start(check, ended, cases, log):
            reason = f"{reason}, {NOT_STARTED}"
        return _Observed(outcome, reason, ended, cases, counts, never_opened)

    def run(self, check: Check) -> GateResult:
        change = self._change
        gate = check.gate
        place = self._checkout_for(gate.image)
        overlay = files_to_lay(change.repo, check)
        watched = []
        if check.kind == "plain":
            watched = unopened.worth_watching(change)
        left_out = unopened.meant_to_stay_shut(change, gate)
        all_watched = list(dict.fromkeys([*watched, *left_out]))
        unopened.make_stale(place.files.path, all_watched)
        tested = place.prepare(change, overlay)
        log = process.new_log(change.repo)
        observed = self._observe(check, place, log, all_watched)
        outcome, reason, ended, cases, counts, not_opened = observed
        never_opened = sorted(set(watched).intersection(not_opened))
        inputs = plan.inputs_key(change, check)
        if opened := sorted(set(left_out).difference(not_opened)):
            inputs = None  # so it holds for its own tree alone
            if outcome == "passed" and reason is None:
                reason = f"not reusable: it may have read {some(opened, 3)}, left out of `inputs`"
        with log.open("rb") as file:
            log_digest = hashlib.file_digest(file, blake3).hexdigest()  # type: ignore[type-var]
        log = log.replace(lookup.log_path(change.repo, log_digest))
        run = Run(
            gate=gate.name,
            command=gate.run,
            definition=check.definition,
            kind=check.kind,
            commit=change.commit,
            tree=change.tree,
            tested=tested,
            outcome=outcome,
            runner=self._actor,
            finished_at=clock.now(),
            milliseconds=round(ended.seconds * 1000),
            overlay=check.overlay_digest,
            inputs=inputs,
            exit_status=ended.status,
            reason=reason,
            counts=counts,
            image=gate.image,
            image_digest=place.image.digest if place.image else None,
            log=log_digest,
        )
        attestation = self._attest(masked(run))
        if cases is not None:
            kept.keep(change.repo, attestation.id, cases)
        if never_opened:
            kept.keep_unopened(change.repo, attestation.id, never_opened)
        result = lookup.describe(change, check, attestation)
        if result.outcome == "passed":
            return result
        return replace(result, log_tail=process.tail(log))

    def _attest(self, run: Run) -> lookup.Attestation:
        signature = None
        if self._key:
            signature = signing.sign(self._key, statement_of_run(run))
        event_id = self._change.ledger.append(PROOFS, self._actor, Attested(run, signature))
        return lookup.Attestation(event_id, "", run)


def _could_not_start(
    check: Check, ended: process.Ended, cases: Sequence[TestCase] | None, log: Path
) -> bool:
    if not ended.status:
        return False
    has_junit = check.gate.junit is not None
    return starting.could_not_start(ended.status, cases, process.end_of(log), has_junit=has_junit)


def _outcome(
    change: Change,
    check: Check,
    ended: process.Ended,
    counts: Counts | None,
    modified: Sequence[str],
) -> tuple[Outcome, str | None]:
    gate = check.gate
    if ended.flooded:
        return "error", f"wrote more than {process.MOST_LOG_BYTES >> 30} GiB of output"
    if ended.status is None:
        return "timeout", f"was stopped after {gate.timeout}"
    if ended.status in process.NOT_RUNNABLE:
        return "error", f"could not be run (exit status {ended.status})"
    if counts and not counts.tests and not modified and plan.adds_the_first_tests(change, check):
        return "passed", "there were no tests before this change"
    if ended.status:
        return "failed", f"exited with {ended.status}"
    if modified:
        reason = f"changed tracked files: {some(modified)}"
        if check.kind == "fails_first":
            return "error", reason  # it must not pass for the failure that is asked for
        return "failed", reason
    if gate.junit == OWN_OUTPUT and counts is None:
        return "failed", "printed no test results as `go test -v`, `cargo test` or `unittest -v` do"
    if gate.junit and counts is None:
        return "failed", f"left no readable test report at {gate.junit}"
    if counts and counts.tests == counts.skipped:
        return "failed", "ran no tests"
    if counts and counts.failures:
        return "failed", f"exited with 0, but its report has {count(counts.failures, 'failure')}"
    return "passed", None
