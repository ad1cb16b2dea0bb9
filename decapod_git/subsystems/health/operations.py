"""The health operations."""

import re
from typing import Annotated, get_args

from msgspec import Struct

from decapod_git.errors import BadInput, Refusal, Step, reporting
from decapod_git.ledger.store import Ledger
from decapod_git.reports import Report
from decapod_git.subsystems.declare import Reply, about
from decapod_git.subsystems.health import standing
from decapod_git.subsystems.health.standing import DEGRADED, HealthState, SeenClaim
from decapod_git.subsystems.health.stream import HEALTH, ID_PATTERN, Claim, Claimed, Removed
from decapod_git.subsystems.policy.model import Policy
from decapod_git.subsystems.proof import proving, remarks, render
from decapod_git.subsystems.proof.checks import Check
from decapod_git.subsystems.proof.model import GateResult
from decapod_git.subsystems.proof.proving import Prover
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.todo import heartbeat
from decapod_git.text import one_line, required, some, suggestion, the_one

ClaimId = Annotated[
    str, about("The claim's name: letters, digits, `.`, `_`, `:` and `-`.", most=100)
]
_ADD = Step("health.claim", "Make a claim about the trunk.", required=["id", "subject", "gate"])
_SUMMARY = Step("health.summary", "See the claims.")


class OneClaim(Struct):
    claim: SeenClaim


class Summary(Struct):
    claims: list[SeenClaim]
    counts: dict[str, int]
    healthy: bool


class Checked(Struct):
    """`claim` is set when just one was checked."""

    claim: SeenClaim | None
    claims: list[SeenClaim]
    gates: list[GateResult]


def _find(ledger: Ledger, given: str) -> Claim:
    """The claim with that name, or the only one whose name begins so."""
    by_name = {claim.id.lower(): claim for claim in standing.claims(ledger)}
    typed = given.strip().lower()
    if typed in by_name:
        return by_name[typed]
    names = [name for name in by_name if typed and name.startswith(typed)]
    hint = suggestion(given, list(by_name))
    return by_name[the_one(names, given, "health claim", [_SUMMARY], hint)]


def _asked(ledger: Ledger, given: str | None) -> list[Claim]:
    if given is None:
        return standing.claims(ledger)
    return [_find(ledger, given)]


def _gate_named(policy: Policy, given: str) -> str:
    names = [gate.name for gate in policy.gate]
    if given in names:
        return given
    for name in names:
        if name.lower() == given.strip().lower():
            return name
    listed = some(names) or "none"
    message = f"The trunk's policy has no gate `{one_line(given)}`. It has: {listed}."
    raise BadInput("bad_params", message)


def get(session: Session, id: ClaimId) -> Reply[OneClaim]:
    """Show a health claim, its state, and the run that the state rests on."""
    trunk = standing.trunk_as_it_is(session.clone)
    seen = standing.episode(trunk, _find(session.ledger, id)).claim
    steps = []
    if seen.state != "VERIFIED":
        steps.append(Step("health.check", "Run its gate on the trunk.", {"id": seen.id}))
    return Reply(OneClaim(seen), standing.row(seen), steps)


def claim(
    session: Session,
    id: ClaimId,
    *,
    subject: Annotated[str, about("What is said to be true of the trunk.", most=900)],
    gate: Annotated[str, about("The name of the policy's gate that shows it.", most=200)],
) -> Reply[OneClaim]:
    """State something about the trunk that a gate can show. Its state is computed, and cannot be
    set.
    """
    if not re.match(ID_PATTERN, id):
        message = f"A claim's id is letters, digits, `.`, `_`, `:` and `-`; not `{one_line(id)}`."
        raise BadInput("bad_params", message)
    gate_name = _gate_named(session.trunk.policy, gate)
    session.trunk.newest()  # refuses a trunk that has no commit
    event = Claimed(id, required(subject, "The subject"), gate_name)
    claimed = [(one.id, one.subject, one.gate) for one in standing.claims(session.ledger)]
    if (id, subject, gate_name) not in claimed:
        session.ledger.append(HEALTH, session.actor, event)
    return get(session, id)


def remove(session: Session, id: ClaimId) -> Reply[OneClaim]:
    """Withdraw a health claim."""
    result = get(session, id).result
    session.ledger.append(HEALTH, session.actor, Removed(result.claim.id))
    return Reply(result, f"Removed the claim {result.claim.id}.")


def summary(session: Session) -> Reply[Summary]:
    """Show every health claim and its state. Runs nothing."""
    seen = [episode.claim for episode in standing.episodes(session.clone)]
    states = [one.state for one in seen]
    counts = {state: states.count(state) for state in get_args(HealthState)}
    healthy = not any(state in DEGRADED for state in states)
    result = Summary(seen, counts, healthy)
    if not seen:
        return Reply(result, "No health claims.", [_ADD])
    steps = []
    if counts["VERIFIED"] < len(seen):
        steps.append(Step("health.check", "Run the gates on the trunk."))
    return Reply(result, _table(seen), steps)


def _table(claims: list[SeenClaim]) -> str:
    return "\n".join(map(standing.row, claims))


def check(session: Session, id: ClaimId | None = None) -> Reply[Checked]:
    """Run the gates of the health claims on the trunk, afresh. Exits 1 if one fails."""
    session.home.pull(trunk=True)
    asked = _asked(session.ledger, id)
    if not asked:
        return Reply(Checked(None, [], []), "No health claims.", [_ADD])
    trunk = standing.trunk_as_it_is(session.clone)
    checks = {one.gate: standing.check_for(trunk, one) for one in asked}
    # Each on its own, so that one failure does not hide the others' state.
    runnable = [one for one in checks.values() if one]
    prover = Prover(session.actor, heartbeat.watch(session))
    results = [proving.prove(trunk, [one], prover, force=True)[0] for one in runnable]
    report = Report(notes=remarks.flags(trunk, runnable, results))
    render.add_results(report, results)
    with reporting(report):
        session.home.push()
        seen = [standing.episode(trunk, one).claim for one in asked]
        only = seen[0] if len(seen) == 1 else None
        result = Checked(only, seen, results)
        _require_passed(result)
        _require_gates(checks, result)
    return Reply(result, _table(seen), report=report)


def _require_passed(result: Checked) -> None:
    failures = [one for one in result.gates if one.outcome != "passed"]
    if not failures:
        return
    failed = failures[0]
    steps = [
        Step(
            "reflex.run", "Let the health reflexes queue the repair.", {"trigger": "health_state"}
        ),
        Step("reflex.add-health-trigger", "If there is none: add one."),
    ]
    raise Refusal(
        "verification_required",
        f"The trunk is not healthy.\n{_table(result.claims)}",
        f"Mend it in a task. Log: {failed.log_path}",
        steps,
        kind="validation_failed",
        evidence={"gate": failed.name, "log_path": failed.log_path, "log_tail": failed.log_tail},
        result=result,
    )


def _require_gates(checks: dict[str, Check | None], result: Checked) -> None:
    missing = [gate for gate, one in checks.items() if one is None]
    if missing:
        message = f"The policy no longer has the gate {some(missing)}."
        hint = "Claim it anew with another gate, or remove it."
        raise Refusal("no_gates", message, hint, [_SUMMARY], result=result)
