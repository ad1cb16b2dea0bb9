"""Calling one operation, and turning whatever comes of it into an envelope."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from blake3 import blake3

from decapod_git import clock
from decapod_git.errors import BadInput, DecapodError, Refusal, as_decapod_error
from decapod_git.operations import catalog, envelope, params, registry
from decapod_git.operations.envelope import Envelope
from decapod_git.subsystems.constitution import gates, sealed
from decapod_git.subsystems.declare import Reply
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.todo import heartbeat

if TYPE_CHECKING:
    from decapod_git.git.pool import Pool


class Answer(NamedTuple):
    """`text` is the result for people; empty after a failure."""

    envelope: Envelope
    text: str
    exit_status: int
    is_data: bool = False


class Caller(NamedTuple):
    """What a front end brings to every call: its defaults, and how it shows progress and learns of a stop."""

    agent: str | None = None
    cwd: str | None = None
    withheld: Sequence[str] = catalog.FOR_PEOPLE
    progress: Callable[[str], None] = lambda _: None
    track: Callable[[Sequence[Any], str], Iterable[Any]] = lambda items, _: items
    is_stopped: Callable[[], bool] = lambda: False
    pool: "Pool | None" = None


ANYONE = Caller()


def call(
    name: str, given: Mapping[str, object], caller: Caller = ANYONE, request_id: object = None
) -> Answer:
    session = Session(progress=caller.progress)
    session.track, session.is_stopped, session.pool = caller.track, caller.is_stopped, caller.pool
    outcome: Reply[Any] | DecapodError
    try:
        operation = registry.find(name)
        name = operation.name
        if name in caller.withheld:
            raise BadInput(
                "unknown_op",
                f"`{name}` is a person's act, and is not an operation that can be called.",
            )
        values = params.read(operation, given)
        cwd = values.pop("cwd") or caller.cwd
        session.agent_flag = (
            None if operation.is_about_an_agent else values.pop("agent")
        ) or caller.agent
        session.cwd = Path(cwd).absolute() if cwd else None
        heartbeat.record(session, name)
        outcome = operation.function(session, **values)
    except (Exception, KeyboardInterrupt) as error:
        if os.environ.get("DECAPOD_DEBUG") and not isinstance(error, DecapodError):
            raise
        outcome = as_decapod_error(error)
    finally:
        session.close()
    return answer(session, name, given, outcome, request_id)


def _hash(value: object) -> str:
    return blake3(envelope.encode(value, sort_keys=True)).hexdigest()


def answer(
    session: Session,
    name: str,
    given: object,
    outcome: Reply[Any] | DecapodError,
    request_id: object = None,
) -> Answer:
    now, used = clock.now(), vars(session)
    touched = [*session.touched, *(session.ledger.touched if "ledger" in used else ())]
    rules = vars(session.trunk).get("rules") if "trunk" in used else None
    anchors = [rules.anchor] if rules and rules.exists else []
    refusing = gates.behind(outcome) if isinstance(outcome, Refusal) else []
    anchors += [
        sealed.CLAUSES[gate] for gate in dict.fromkeys([*refusing, *gates.checked_by(name)])
    ]
    if refusing:
        from decapod_git.subsystems.constitution import documents

        session.fragments[:] = [clause for gate in refusing for clause in documents.clause(gate)]
    hashes = _hash(given), _hash(outcome.result)
    receipt = envelope.Receipt(
        name, now, _hash([name, now, *hashes]), *hashes, list(dict.fromkeys(touched)), anchors
    )
    reply = Envelope(
        id=os.urandom(8).hex() if request_id is None else request_id,
        success=isinstance(outcome, Reply),
        result=outcome.result,
        receipt=receipt,
        allowed_next_ops=[envelope.next_op(session, step) for step in outcome.steps],
        context_capsule=envelope.Capsule(session.fragments, session.standards),
        advisory=envelope.Advisory(
            envelope.Reconciliations(session.must, session.recommended),
            envelope.VerificationPlan(session.plan, session.checklist),
            session.notes,
        ),
    )
    if session.proof_outcome:
        reply.attestation = envelope.Attestation(
            _hash(session.evidence), name, now, session.proof_outcome, session.evidence
        )
    if isinstance(outcome, Reply):
        return Answer(reply, outcome.text, 0, outcome.is_data)
    if isinstance(outcome, Refusal):
        ops = list(dict.fromkeys(step.op for step in outcome.steps))
        reply.interlock = envelope.Interlock(outcome.code, outcome.message, ops, outcome.evidence)
        reply.blocked_by = [envelope.Blocker(outcome.kind, outcome.message, outcome.hint)]
    else:
        reply.error = envelope.Error(outcome.code, outcome.message)
    return Answer(reply, "", outcome.exit_status)


def reject(name: str, error: DecapodError, request_id: object = None) -> Answer:
    """The answer to a request that a front end could not even read."""
    return answer(Session(), name, None, error, request_id)
