"""What the proofs stream says about a check. Nothing here runs a gate."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from decapod_git.subsystems.policy.model import Gate
from decapod_git.subsystems.proof import signing
from decapod_git.subsystems.proof.change import Change, Check
from decapod_git.subsystems.proof.model import (
    Envelope,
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
from decapod_git.subsystems.session import Session


class Attestation(NamedTuple):
    id: str
    stem: str
    run: Run


def attestations(session: Session, tree: str) -> list[Attestation]:
    """Oldest first."""
    state = session.ledger.state(PROOFS)
    stems = [f"{tree_folder(tree)}/{name}" for name in run_names(state, tree)]
    state.preload([f"{stem}.json" for stem in stems])
    statements = [(stem, state.get(f"{stem}.json", RunStatement)) for stem in stems]
    found = [
        Attestation(stem.rpartition("-")[2], stem, one.predicate.run)
        for stem, one in statements
        if one
    ]
    return [one for one in found if one.run.tree == tree]


def _answers(run: Run, check: Check) -> bool:
    return (run.definition, run.kind, run.overlay) == (
        check.definition,
        check.kind,
        check.overlay_digest,
    )


def runs_of(session: Session, tree: str, check: Check) -> list[Attestation]:
    return [one for one in attestations(session, tree) if _answers(one.run, check)]


def proven_commit(session: Session, commit: str) -> ProvenCommit | None:
    return session.ledger.state(PROOFS).get(commit_path(commit), ProvenCommit)


def log_path(session: Session, log: str) -> Path:
    return session.repo.private_dir / "logs" / f"{log[:16]}.log"


def _deciding(change: Change, check: Check) -> Attestation | None:
    session = change.session
    if runs := runs_of(session, change.tree, check):
        return runs[-1]
    if check.kind == "pinned":
        runs = runs_of(session, change.tree, change.with_all_restored(check))
        if runs and runs[-1].run.outcome == "passed":
            return runs[-1]
    runs = _on_the_same_inputs(change, check)
    return runs[-1] if runs and runs[-1].run.outcome == check.wanted else None


def _on_the_same_inputs(change: Change, check: Check) -> list[Attestation]:
    key = change.inputs_key(check)
    pointer = change.session.ledger.state(PROOFS).get(inputs_path(key), Pointer) if key else None
    return (
        [one for one in runs_of(change.session, pointer.tree, check) if one.run.inputs == key]
        if pointer
        else []
    )


def on_the_same_content(change: Change, check: Check) -> list[Attestation]:
    """The runs that say how the check fares on this tree, oldest first, whatever their outcome."""
    return runs_of(change.session, change.tree, check) or _on_the_same_inputs(change, check)


def result(change: Change, check: Check) -> GateResult:
    """`skipped` if the check has never been run."""
    found = _deciding(change, check)
    if found is None:
        return GateResult(check.name, "skipped", kind=check.kind, message="not run on this tree")
    return replace(describe(change, check, found), cached=True)


def describe(change: Change, check: Check, found: Attestation) -> GateResult:
    run = found.run
    outcome: Outcome = run.outcome
    message = run.reason
    if check.kind == "fails_first" and outcome == "failed":
        outcome, message = "passed", "fails on the code from before the change, as it must"
    elif check.kind == "fails_first" and outcome == "passed":
        outcome, message = (
            "failed",
            "passes on the code from before the change too, so it shows nothing",
        )
    log = log_path(change.session, run.log) if run.log else None
    return GateResult(
        check.name,
        outcome,
        kind=check.kind,
        message=message,
        attestation=found.id,
        tree=run.tree,
        reused=run.tree != change.tree,
        flaky={"passed", "failed"}
        <= {one.run.outcome for one in runs_of(change.session, run.tree, check)},
        counts=run.counts,
        image_digest=run.image_digest,
        seconds=run.milliseconds / 1000,
        log_path=str(log) if log and log.exists() else None,
    )


def witnesses(change: Change, check: Check) -> list[str]:
    """The trunk's signers whose latest word on exactly this tree is a pass. Only what they signed is read."""
    signers = change.rules.policy.signers("witness")
    state = change.session.ledger.state(PROOFS)
    accepted = [check, change.with_all_restored(check)] if check.kind == "pinned" else [check]
    signed = []
    for one in attestations(change.session, change.tree) if signers else ():
        if envelope := state.get(f"{one.stem}.dsse.json", Envelope):
            with suppress(msgspec.DecodeError):
                run = msgspec.json.decode(envelope.payload, type=RunStatement).predicate.run
                fits = run.tree == change.tree and any(_answers(run, wanted) for wanted in accepted)
                # A key that is listed twice is always found under its first name, so it counts once.
                if fits and (signer := signing.signer_of(envelope, signers)):
                    signed.append((run.finished_at, signer.name, run.outcome))
    # By the signed time, since anyone could append an old pass again after a failure.
    latest = {name: outcome for _, name, outcome in sorted(signed)}
    return sorted(name for name, outcome in latest.items() if outcome == "passed")


def witnesses_needed(change: Change, check: Check) -> int:
    """A key that an approved policy adds cannot vouch for it, and one that it drops, as when lost, need not."""
    if change.policy is change.rules.policy:
        return check.gate.witnesses
    keys = {signer.public_key for signer in change.policy.signers("witness")}
    return min(
        check.gate.witnesses,
        len({s.name for s in change.rules.policy.signers("witness") if s.public_key in keys}),
    )


def on_the_base(change: Change, check: Check) -> Run | None:
    """The newest run of this gate where the change began."""
    plain = Check(check.gate, check.definition)
    runs = (
        runs_of(change.session, change.repo.tree_of(change.base), plain)
        if change.base and not change.is_empty
        else []
    )
    return runs[-1].run if runs else None


def check_of(run: Run) -> Check:
    """Enough of the check that a run answered to describe it."""
    return Check(Gate(run.gate, run.command), run.definition, run.kind)
