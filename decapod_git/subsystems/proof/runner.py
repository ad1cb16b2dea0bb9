"""Running checks and attesting what happened. Nothing else writes an attestation."""

import hashlib
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from blake3 import blake3
from msgspec.structs import replace

from decapod_git import clock
from decapod_git.errors import Fault
from decapod_git.subsystems.proof import checkout, container, junit, lookup, process, signing
from decapod_git.subsystems.proof.change import Change, Check
from decapod_git.subsystems.proof.model import Counts, GateResult, Outcome, Run, statement_of_run
from decapod_git.subsystems.proof.stream import PROOFS, Attested
from decapod_git.subsystems.todo import heartbeat
from decapod_git.text import count, some


class Runner(ExitStack):
    """With a `key`, results are signed, and so nothing that an earlier run left is used."""

    def __init__(self, change: Change, key: Path | None) -> None:
        super().__init__()
        self._change = change
        self._key = key
        self._checkouts: dict[str | None, checkout.Checkout] = {}

    def run(self, check: Check) -> GateResult:
        change, session, gate = self._change, self._change.session, check.gate
        if gate.image not in self._checkouts:
            self._checkouts[gate.image] = self.enter_context(
                checkout.borrowed(session, gate.image, fresh=bool(self._key))
            )
        place = self._checkouts[gate.image]
        tested = place.prepare(change.commit, check.overlay, change.policy.workspace)
        report = _report_path(place, check)
        if report:
            report.unlink(missing_ok=True)  # one that was committed or kept is not this run's
        session.progress(f"Running {check.name}")
        log = process.new_log(session.repo)
        command, seconds = place.command(gate.run, gate.env), clock.seconds(gate.timeout)
        ended = process.run(
            command, place.files.path, log, seconds, heartbeat.ticker(session), [place.lock]
        )
        if place.image and ended.status == container.ENGINE_FAILED:
            raise Fault(
                "container_failed",
                f"The container for {gate.name} did not start: {process.tail(log)}",
            )
        counts = junit.counts(report) if (report := _report_path(place, check)) else None
        modified = [name for name in place.files.modified() if name != gate.junit]
        outcome, reason = _verdict(change, check, ended, counts, modified)
        with log.open("rb") as file:
            log_digest = hashlib.file_digest(file, blake3).hexdigest()  # type: ignore[type-var]
        log = log.replace(lookup.log_path(session, log_digest))
        run = Run(
            gate=gate.name,
            command=gate.run,
            definition=check.definition,
            kind=check.kind,
            commit=change.commit,
            tree=change.tree,
            tested=tested,
            outcome=outcome,
            runner=session.actor,
            finished_at=clock.now(),
            milliseconds=round(ended.seconds * 1000),
            overlay=check.overlay_digest,
            inputs=change.inputs_key(check),
            exit_status=ended.status,
            reason=reason,
            counts=counts,
            image=gate.image,
            image_digest=place.image.digest if place.image else None,
            log=log_digest,
        )
        signature = signing.sign(self._key, statement_of_run(run)) if self._key else None
        event_id = session.ledger.append(PROOFS, session.actor, Attested(run, signature))
        result = lookup.describe(change, check, lookup.Attestation(event_id, "", run))
        return result if result.outcome == "passed" else replace(result, log_tail=process.tail(log))


def _report_path(place: checkout.Checkout, check: Check) -> Path | None:
    """None too if a link in the tree leads out of the checkout."""
    path = place.files.path / check.gate.junit if check.gate.junit else None
    return path if path and path.resolve().is_relative_to(place.files.path.resolve()) else None


def _verdict(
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
    if counts and not counts.tests and not modified and change.adds_the_first_tests(check):
        return "passed", "there were no tests before this change"
    if ended.status:
        return "failed", f"exited with {ended.status}"
    if modified:
        # On the old code this must not pass for the failure that fails-first asks for.
        return (
            "error" if check.kind == "fails_first" else "failed",
            f"changed tracked files: {some(modified)}",
        )
    if gate.junit and counts is None:
        return "failed", f"left no readable test report at {gate.junit}"
    if counts and counts.tests == counts.skipped:
        return "failed", "ran no tests"
    if counts and counts.failures:
        return "failed", f"exited with 0, but its report has {count(counts.failures, 'failure')}"
    return "passed", None
