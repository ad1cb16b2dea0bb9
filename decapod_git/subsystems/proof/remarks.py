"""What deserves a second look in results that may all have passed."""

from collections.abc import Sequence

from decapod_git.subsystems.proof import lookup
from decapod_git.subsystems.proof.change import Change
from decapod_git.subsystems.proof.checks import Check
from decapod_git.subsystems.proof.model import Counts, GateResult


def _against_the_trunk(name: str, now: Counts, before: Counts) -> list[str]:
    found = []
    if now.tests < before.tests:
        found.append(
            f"{name} has fewer tests than on the trunk: {now.tests}, down from {before.tests}."
        )
    if now.skipped > before.skipped:
        found.append(
            f"{name} skips more tests than on the trunk: {now.skipped}, up from {before.skipped}."
        )
    return found


def flags(change: Change, checks: Sequence[Check], results: Sequence[GateResult]) -> list[str]:
    """Doubts, for the caller and for whoever later reads the commit's note."""
    with_old_tests = {}
    for check, result in zip(checks, results, strict=True):
        if check.kind == "pinned":
            with_old_tests[check.gate.name] = result.counts
    found = []
    for check, result in zip(checks, results, strict=True):
        if result.flaky:
            found.append(f"{check.name} is flaky: it has both passed and failed on this tree.")
        if check.kind != "plain" or result.counts is None:
            continue
        before = with_old_tests.get(check.gate.name)
        earlier = lookup.on_the_base(change, check)
        if earlier and earlier.counts:
            before = earlier.counts
        if before:
            found += _against_the_trunk(check.name, result.counts, before)
    return found


def reuses(results: Sequence[GateResult]) -> list[str]:
    """A sentence for each result that was earned on another tree."""
    found = []
    for result in results:
        if result.reused and result.tree:
            source = f"tree {result.tree[:12]}"
            found.append(
                f"The proof of {result.name} is reused from {source}: its inputs are unchanged."
            )
    return found
