"""Which of a gate's failing tests fail on the trunk too, so that nobody chases those."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from decapod_git.errors import Fault
from decapod_git.git.repo import Repo
from decapod_git.subsystems.proof import lookup, plan, proving
from decapod_git.subsystems.proof.change import Change
from decapod_git.subsystems.proof.checks import Check
from decapod_git.subsystems.proof.model import GateResult
from decapod_git.subsystems.proof.proving import Prover
from decapod_git.subsystems.proof.results import kept


class Failures(NamedTuple):
    """The names of a run's failing tests, by whether they fail at the merge base."""

    on_trunk: list[str]
    new: list[str]


def failing_tests(repo: Repo, attestation: str | None) -> list[str] | None:
    """None if this clone does not know that run test by test."""
    if attestation is None:
        return None
    cases = kept.kept(repo, attestation)
    if cases is None:
        return None
    return list(dict.fromkeys(case.name for case in cases if case.outcome == "failed"))


def compare(change: Change, check: Check, result: GateResult) -> Failures | None:
    """From what is on record. None unless both runs are known well enough."""
    failing = failing_tests(change.repo, result.attestation)
    earlier = lookup.attestation_on_the_base(change, check)
    if not failing or earlier is None:
        return None
    if earlier.run.outcome == "passed":
        return Failures([], failing)
    failing_before = failing_tests(change.repo, earlier.id)
    if failing_before is None:
        return None
    before = set(failing_before)
    on_trunk = [name for name in failing if name in before]
    new = [name for name in failing if name not in before]
    return Failures(on_trunk, new)


def _would_a_run_tell(change: Change, check: Check, result: GateResult) -> bool:
    if check.kind != "plain" or result.outcome != "failed" or change.is_empty:
        return False
    if not failing_tests(change.repo, result.attestation) or compare(change, check, result):
        return False
    earlier = lookup.on_the_base(change, check)
    # A run that named no test would name none again. One made in another clone kept its names.
    return earlier is None or earlier.counts is not None


def run_the_base(
    change: Change, checks: Sequence[Check], results: Sequence[GateResult], prover: Prover
) -> None:
    """Run a gate that has failed on the merge base too, unless that is on record."""
    if change.base is None or prover.key:
        return
    for check, result in zip(checks, results, strict=True):
        if not _would_a_run_tell(change, check, result):
            continue
        base = Change(change.clone, change.base, change.base, change.rules)
        # An approved policy may set the checkout up otherwise than the base's does.
        if change.rules.problem or plan.check_for(base, check.gate) != check:
            continue
        prover.watch.say(f"Seeing which of those tests fail on the trunk, at {base.commit[:12]}")
        # Under another name, since it is no attempt of the caller's to pass the gate.
        on_their_behalf = Prover(f"{prover.name} (trunk)", prover.watch)
        with suppress(Fault):  # the caller's own failure is the one to report
            proving.prove(base, [check], on_their_behalf)
