"""Who has signed a check's result, and how many have to."""

import msgspec

from decapod_git.subsystems.proof import lookup, plan, signing
from decapod_git.subsystems.proof.change import Change
from decapod_git.subsystems.proof.checks import Check
from decapod_git.subsystems.proof.model import Envelope, Run, RunStatement
from decapod_git.subsystems.proof.stream import PROOFS


def _run_in(envelope: Envelope) -> Run | None:
    try:
        return msgspec.json.decode(envelope.payload, type=RunStatement).predicate.run
    except msgspec.DecodeError:
        return None


def of(change: Change, check: Check) -> list[str]:
    """The trunk's signers whose latest word on exactly this tree is a pass."""
    signers = change.rules.policy.signers("witness")
    if not signers:
        return []
    accepted = [check, *plan.stricter(change, check)]
    signed = []
    for attestation in lookup.attestations(change.ledger, change.tree):
        envelope = change.ledger.state(PROOFS).get(f"{attestation.stem}.dsse.json", Envelope)
        if envelope is None:
            continue
        run = _run_in(envelope)  # only what was signed is believed
        if run is None or run.tree != change.tree:
            continue
        if not any(lookup.is_run_of(run, one) for one in accepted):
            continue
        # A key that is listed twice is always found under its first name, so it counts once.
        if signer := signing.signer_of(envelope, signers):
            signed.append((run.finished_at, signer.name, run.outcome))
    # By the signed time, since anyone could append an old pass again after a failure.
    latest = {name: outcome for _, name, outcome in sorted(signed)}
    return sorted(name for name, outcome in latest.items() if outcome == "passed")


def needed(change: Change, check: Check) -> int:
    """A key that an approved policy adds cannot vouch for it, and one that it drops need not."""
    if change.policy is change.rules.policy:
        return check.gate.witnesses
    new_keys = {signer.public_key for signer in change.policy.signers("witness")}
    old_signers = change.rules.policy.signers("witness")
    staying = {signer.name for signer in old_signers if signer.public_key in new_keys}
    return min(check.gate.witnesses, len(staying))
