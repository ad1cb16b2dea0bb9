"""Working through a plan: look each check up, run what is missing, stop at the first failure."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from decapod_git.errors import Fault
from decapod_git.progress import Watch
from decapod_git.subsystems.proof import lookup
from decapod_git.subsystems.proof.change import Change
from decapod_git.subsystems.proof.checks import Check
from decapod_git.subsystems.proof.model import GateResult, Gates


class Prover(NamedTuple):
    """Whoever has the gates run. With a `key`, the results are signed."""

    name: str
    watch: Watch
    key: Path | None = None


def all_passed(results: Sequence[GateResult]) -> bool:
    return all(result.outcome == "passed" for result in results)


def _without_running(change: Change, check: Check, afresh: bool) -> GateResult | None:
    if hopeless := lookup.cannot_pass(check):
        return hopeless
    if afresh:
        return None
    known = lookup.result(change, check)
    if known.outcome == "passed":
        return known
    return None


def prove(
    change: Change,
    checks: Sequence[Check],
    prover: Prover,
    *,
    force: bool = False,
    so_far: Sequence[GateResult] = (),
) -> list[GateResult]:
    """`so_far` are the results of the first checks, where those have been worked through."""
    afresh = force or prover.key is not None
    results = list(so_far)
    runner = None
    with ExitStack() as stack:
        for check in checks[len(so_far) :]:
            if not all_passed(results):
                why = "an earlier gate failed"
                results.append(GateResult(check.name, "skipped", kind=check.kind, message=why))
                continue
            if known := _without_running(change, check, afresh):
                results.append(known)
                continue
            if runner is None:
                from decapod_git.subsystems.proof.runner import Runner

                runner = stack.enter_context(Runner(change, prover.name, prover.watch, prover.key))
            try:
                results.append(runner.run(check))
            except Fault as fault:
                failed = GateResult(check.name, "error", kind=check.kind, message=fault.message)
                fault.result = Gates([*results, failed], change.commit, change.tree)
                raise
    return results
