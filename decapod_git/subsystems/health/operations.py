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
from decapod_git.subsystems.proof import proving, remarks, render
from decapod_git.subsystems.proof.change import Change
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
    known, typed = (
        {claim.id.lower(): claim for claim in standing.claims(ledger)},
        given.strip().lower(),
    )
    names = (
        [typed] if typed in known else [name for name in known if typed and name.startswith(typed)]
    )
    steps = [Step("health.summary", "See the claims.")]
    return known[the_one(names, given, "health claim", steps, suggestion(given, list(known)))]


def get(session: Session, id: ClaimId) -> Reply[OneClaim]:
    """Show a health claim, its state, and the run that the state rests on."""
    seen = standing.episode(standing.trunk_as_it_is(session.clone), _find(session.ledger, id)).claim
    steps = [Step("health.check", "Run its gate on the trunk.", {"id": seen.id})] * (
        seen.state != "VERIFIED"
    )
    return Reply(OneClaim(seen), standing.row(seen), steps)


def claim(
    session: Session,
    id: ClaimId,
    *,
    subject: Annotated[str, about("What is said to be true of the trunk.", most=900)],
    gate: Annotated[str, about("The name of the policy's gate that shows it.", most=200)],
) -> Reply[OneClaim]:
    """State something about the trunk that a gate can show. Its state is computed, and cannot be set."""
    if not re.match(ID_PATTERN, id):
        raise BadInput(
            "bad_params",
            f"A claim's id is letters, digits, `.`, `_`, `:` and `-`; not `{one_line(id)}`.",
        )
    names = [one.name for one in session.trunk.policy.gate]
    if not (
        matching := [gate] * (gate in names)
        or [name for name in names if name.lower() == gate.strip().lower()]
    ):
        raise BadInput(
            "bad_params",
            f"The trunk's policy has no gate `{one_line(gate)}`. It has: {some(names) or 'none'}.",
        )
    session.trunk.newest()
    event = Claimed(id, required(subject, "The subject"), matching[0])
    if (id, subject, event.gate) not in [
        (one.id, one.subject, one.gate) for one in standing.claims(session.ledger)
    ]:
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
    counts = {state: sum(one.state == state for one in seen) for state in get_args(HealthState)}
    steps = (
        [Step("health.check", "Run the gates on the trunk.")] * (counts["VERIFIED"] < len(seen))
        if seen
        else [_ADD]
    )
    result = Summary(seen, counts, not any(counts[state] for state in DEGRADED))
    return Reply(result, "\n".join(map(standing.row, seen)) or "No health claims.", steps)


def check(session: Session, id: ClaimId | None = None) -> Reply[Checked]:
    """Run the gates of the health claims on the trunk, afresh. Exits 1 if one fails."""
    session.home.pull(trunk=True)
    asked = standing.claims(session.ledger) if id is None else [_find(session.ledger, id)]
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
        return _checked(session, trunk, asked, checks, results, report)


def _checked(
    session: Session,
    trunk: Change,
    asked: list[Claim],
    checks: dict[str, Check | None],
    results: list[GateResult],
    report: Report,
) -> Reply[Checked]:
    session.home.push()
    seen = [standing.episode(trunk, one).claim for one in asked]
    result, text = (
        Checked(seen[0] if len(seen) == 1 else None, seen, results),
        "\n".join(map(standing.row, seen)),
    )
    if failed := next((one for one in results if one.outcome != "passed"), None):
        raise Refusal(
            "verification_required",
            f"The trunk is not healthy.\n{text}",
            f"Mend it in a task. Log: {failed.log_path}",
            [
                Step(
                    "reflex.run",
                    "Let the health reflexes queue the repair.",
                    {"trigger": "health_state"},
                ),
                Step("reflex.add-health-trigger", "If there is none: add one."),
            ],
            kind="validation_failed",
            evidence={
                "gate": failed.name,
                "log_path": failed.log_path,
                "log_tail": failed.log_tail,
            },
            result=result,
        )
    if missing := [gate for gate, one in checks.items() if one is None]:
        steps = [Step("health.summary", "See the claims.")]
        message, hint = (
            f"The policy no longer has the gate {some(missing)}.",
            "Claim it anew with another gate, or remove it.",
        )
        raise Refusal("no_gates", message, hint, steps, result=result)
    return Reply(result, text, report=report)
