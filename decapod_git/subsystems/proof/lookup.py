"""What the proofs stream says about a check. Nothing here runs a gate."""

from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from decapod_git.git.repo import Repo
from decapod_git.ledger.store import Ledger
from decapod_git.subsystems.policy.model import Gate
from decapod_git.subsystems.proof import plan
from decapod_git.subsystems.proof.change import Change
from decapod_git.subsystems.proof.checks import Check
from decapod_git.subsystems.proof.model import (
    GateResult,
    Outcome,
    Pointer,
    ProvenCommit,
    Run,
    RunStatement,
)
from decapod_git.subsystems.proof.stream import (
    PROOFS,
    commit_path,
    inputs_path,
    run_names,
    tree_folder,
)


class Attestation(NamedTuple):
    """`stem` is its path in the stream, without `.json`."""

    id: str
    stem: str
    run: Run


def attestations(ledger: Ledger, tree: str) -> list[Attestation]:
    """Oldest first."""
    state = ledger.state(PROOFS)
    stems = [f"{tree_folder(tree)}/{name}" for name in run_names(state, tree)]
    state.preload([f"{stem}.json" for stem in stems])
    found = []
    for stem in stems:
        statement = state.get(f"{stem}.json", RunStatement)
        if statement and statement.predicate.run.tree == tree:
            found.append(Attestation(stem.rpartition("-")[2], stem, statement.predicate.run))
    return found


def is_run_of(run: Run, check: Check) -> bool:
    return (
        run.definition == check.definition
        and run.kind == check.kind
        and run.overlay == check.overlay_digest
    )


def runs_of(ledger: Ledger, tree: str, check: Check) -> list[Attestation]:
    return [one for one in attestations(ledger, tree) if is_run_of(one.run, check)]


def proven_commit(ledger: Ledger, commit: str) -> ProvenCommit | None:
    return ledger.state(PROOFS).get(commit_path(commit), ProvenCommit)


def log_path(repo: Repo, log: str) -> Path:
    return repo.private_dir / "logs" / f"{log[:16]}.log"


def _on_the_same_inputs(
    change: Change, check: Check, *, at_base: bool = False
) -> list[Attestation]:
    key = plan.inputs_key(change, check, at_base=at_base)
    if key is None:
        return []
    pointer = change.ledger.state(PROOFS).get(inputs_path(key), Pointer)
    if pointer is None:
        return []
    return [one for one in runs_of(change.ledger, pointer.tree, check) if one.run.inputs == key]


def on_the_same_content(change: Change, check: Check) -> list[Attestation]:
    """The runs that say how the check fares on this tree, oldest first, whatever their outcome."""
    return runs_of(change.ledger, change.tree, check) or _on_the_same_inputs(change, check)


def deciding(change: Change, check: Check) -> Attestation | None:
    """The run that decides the check, if there is one."""
    if runs := runs_of(change.ledger, change.tree, check):
        return runs[-1]
    for stricter in plan.stricter(change, check):
        runs = on_the_same_content(change, stricter)
        if runs and runs[-1].run.outcome == "passed":
            return runs[-1]
    runs = _on_the_same_inputs(change, check)
    if runs and runs[-1].run.outcome == check.wanted:
        return runs[-1]
    return None


def cannot_pass(check: Check) -> GateResult | None:
    """The result of a check that no run could pass."""
    if check.kind == "fails_first" and not check.overlay:
        why = "the change is only tests, so the code before it is the same and cannot fail first"
        return GateResult(check.name, "failed", kind=check.kind, message=why)
    return None


def result(change: Change, check: Check) -> GateResult:
    """`skipped` if the check has never been run."""
    if hopeless := cannot_pass(check):
        return hopeless
    found = deciding(change, check)
    if found is None:
        return GateResult(check.name, "skipped", kind=check.kind, message="not run on this tree")
    return replace(describe(change, check, found), cached=True)


def _outcome(check: Check, run: Run) -> tuple[Outcome, str | None]:
    if check.kind == "fails_first" and run.outcome == "failed":
        return "passed", "fails on the code from before the change, as it must"
    if check.kind == "fails_first" and run.outcome == "passed":
        return "failed", "passes on the code from before the change too, so it shows nothing"
    return run.outcome, run.reason


def _kept_log(repo: Repo, run: Run) -> str | None:
    if run.log is None or not log_path(repo, run.log).exists():
        return None
    return str(log_path(repo, run.log))


def as_result(check: Check, found: Attestation) -> GateResult:
    """What the run alone says."""
    run = found.run
    outcome, message = _outcome(check, run)
    return GateResult(
        check.name,
        outcome,
        kind=check.kind,
        message=message,
        attestation=found.id,
        tree=run.tree,
        counts=run.counts,
        image_digest=run.image_digest,
        seconds=run.milliseconds / 1000,
    )


def describe(change: Change, check: Check, found: Attestation) -> GateResult:
    run = found.run
    runs = [one.run for one in runs_of(change.ledger, run.tree, check)]
    outcomes = {one.outcome for one in runs if not one.could_not_start}
    return replace(
        as_result(check, found),
        reused=run.tree != change.tree,
        flaky={"passed", "failed"} <= outcomes,
        log_path=_kept_log(change.repo, run),
    )


def attestation_on_the_base(change: Change, check: Check) -> Attestation | None:
    """The newest plain run of this gate where the change began, or on the same inputs."""
    if change.base is None or change.is_empty:
        return None
    plain = Check(check.gate, check.definition)
    runs = runs_of(change.ledger, change.base_tree, plain)
    if not runs:
        # The change's own run must not pass for the trunk's: a flaky test would be blamed on it.
        same = _on_the_same_inputs(change, plain, at_base=True)
        runs = [one for one in same if one.run.tree != change.tree]
    if not runs:
        return None
    return runs[-1]


def on_the_base(change: Change, check: Check) -> Run | None:
    found = attestation_on_the_base(change, check)
    if found is None:
        return None
    return found.run


def check_of(run: Run) -> Check:
    """Enough of the check that a run answered to describe it."""
    return Check(Gate(run.gate, run.command), run.definition, run.kind)
