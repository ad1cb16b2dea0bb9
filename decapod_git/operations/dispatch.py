"""Calling one operation, and turning whatever comes of it into an envelope."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from blake3 import blake3
from msgspec import Struct

from decapod_git import clock
from decapod_git.commands import by_pull_request
from decapod_git.commands.sessions import open_session
from decapod_git.commands.tasks import follow_up
from decapod_git.errors import BadInput, DecapodError, Interrupted, Refusal, as_decapod_error
from decapod_git.operations import catalog, envelope, params, registry
from decapod_git.operations.envelope import Envelope
from decapod_git.progress import SILENT, Progress
from decapod_git.reports import Fragment, Notes, Report
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.constitution import gates, sealed
from decapod_git.subsystems.declare import Reply
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.todo import heartbeat

if TYPE_CHECKING:
    from decapod_git.git.serving.pool import Pool

Outcome = Reply[Any] | DecapodError


class Answer(Struct, frozen=True):
    """`text` is the result for people; empty after most failures."""

    envelope: Envelope
    text: str
    exit_status: int
    is_data: bool = False
    is_paged: bool = False


class Client(NamedTuple):
    """What a front end brings to every call."""

    agent: str | None = None
    cwd: str | None = None
    withheld: Sequence[str] = catalog.FOR_PEOPLE
    progress: Progress = SILENT
    pool: "Pool | None" = None
    # Called after Ctrl-C. The exit status does not tell that from waiting for a cancelled run.
    on_interrupt: Callable[[], None] = lambda: None


ANYONE = Client()


def _session_for(operation: registry.Operation, values: dict[str, Any], client: Client) -> Session:
    """Open the session that `cwd` and `agent` ask for, and take those out of `values`."""
    folder = None
    if cwd := values.pop("cwd") or client.cwd:
        folder = Path(cwd).absolute()
    agent = client.agent
    if not operation.is_about_an_agent:
        agent = values.pop("agent") or agent
    return open_session(folder, agent, client.progress, client.pool)


def _shows_life(name: str, values: Mapping[str, Any]) -> bool:
    """A heartbeat may renew leases on the remote, which a purge and its dry run leave alone."""
    if name == "uninstall":
        return not values.get("purge") and not values.get("dry_run")
    return True


def _failure(session: Session, error: BaseException) -> DecapodError:
    if os.environ.get("DECAPOD_DEBUG") and not isinstance(error, DecapodError):
        raise error
    from decapod_git.subsystems.workspace import moved

    failure = as_decapod_error(error)
    moved.explain(session.clone, failure)
    return failure


def carry_out(
    session: Session, name: str, work: Callable[[], Reply[Any]], *, shows_life: bool = True
) -> Outcome:
    """Do an operation's work, with what comes before and after every call."""
    try:
        if shows_life:
            heartbeat.record(session, name)
        with follow_up.afterwards(session, name):
            return work()
    except (Exception, KeyboardInterrupt) as error:
        return _failure(session, error)


def _require_offered(name: str, client: Client) -> None:
    if name in client.withheld:
        message = f"`{name}` is a person's act, and is not an operation that can be called."
        raise BadInput("unknown_op", message)


def call(
    name: str, given: Mapping[str, object], client: Client = ANYONE, request_id: object = None
) -> Answer:
    session = open_session()
    outcome: Outcome
    # Making the answer may read the repository, which once closed can be another thread's.
    with ExitStack() as stack:
        try:
            operation = registry.find(name)
            name = operation.name
            _require_offered(name, client)
            values = params.read(operation, given)
            session = _session_for(operation, values, client)
            stack.callback(session.close)
            work = partial(operation.function, session, **values)
            outcome = carry_out(session, name, work, shows_life=_shows_life(name, values))
        except (Exception, KeyboardInterrupt) as error:
            outcome = _failure(session, error)
        if isinstance(outcome, Interrupted):
            client.on_interrupt()
        return answer(session, name, given, outcome, request_id)


def _hash(value: object) -> str:
    return blake3(envelope.encode(value, sort_keys=True)).hexdigest()


def _refusing_gates(outcome: Outcome) -> list[str]:
    if isinstance(outcome, Refusal):
        return gates.behind(outcome)
    return []


def _anchors(clone: Clone, name: str, outcome: Outcome) -> list[str]:
    """The policy and the clauses of the constitution that the answer was given under."""
    anchors = []
    rules = clone.rules_read()
    if rules and rules.exists:
        anchors.append(rules.anchor)
    for gate in dict.fromkeys([*_refusing_gates(outcome), *gates.checked_by(name)]):
        anchors.append(sealed.CLAUSES[gate])
    return anchors


def _receipt(
    clone: Clone, name: str, given: object, outcome: Outcome, report: Report
) -> envelope.Receipt:
    now = clock.now()
    inputs = _hash(given)
    outputs = _hash(outcome.result)
    whole = _hash([name, now, inputs, outputs])
    touched = list(dict.fromkeys([*report.touched, *clone.refs_written()]))
    anchors = _anchors(clone, name, outcome)
    return envelope.Receipt(name, now, whole, inputs, outputs, touched, anchors)


def _fragments(outcome: Outcome, report: Report) -> list[Fragment]:
    """A refusal cites the clause that it enforces, and nothing else."""
    refusing = _refusing_gates(outcome)
    if not refusing:
        return report.fragments
    from decapod_git.subsystems.constitution import documents

    return [clause for gate in refusing for clause in documents.clause(gate)]


def _advisory(notes: Notes, report: Report) -> envelope.Advisory:
    return envelope.Advisory(
        envelope.Reconciliations(report.must, report.recommended),
        envelope.VerificationPlan(report.plan, report.checklist),
        list(dict.fromkeys([*notes, *report.notes])),
    )


def answer(
    session: Session, name: str, given: object, outcome: Outcome, request_id: object = None
) -> Answer:
    report = outcome.report or Report()
    # Whoever chose to run `land` may still be told how to try it again.
    if name != "land" or isinstance(outcome, Reply):
        steps = by_pull_request.without_land(session.clone, outcome.steps)
    else:
        steps = list(outcome.steps)
    if request_id is None:
        request_id = os.urandom(8).hex()
    reply = Envelope(
        id=request_id,
        success=isinstance(outcome, Reply),
        result=outcome.result,
        receipt=_receipt(session.clone, name, given, outcome, report),
        allowed_next_ops=[envelope.next_op(session.caller, step) for step in steps],
        context_capsule=envelope.Capsule(_fragments(outcome, report), report.standards),
        advisory=_advisory(session.notes, report),
    )
    if report.outcome:
        cited = report.attestations
        reply.attestation = envelope.Attestation(
            _hash(cited), name, reply.receipt.timestamp, report.outcome, cited
        )
    if isinstance(outcome, Reply):
        return Answer(reply, outcome.text, 0, outcome.is_data, outcome.is_paged)
    if isinstance(outcome, Refusal):
        ops = list(dict.fromkeys(step.op for step in steps))
        reply.interlock = envelope.Interlock(outcome.code, outcome.message, ops, outcome.evidence)
        reply.blocked_by = [envelope.Blocker(outcome.kind, outcome.message, outcome.hint)]
        return Answer(reply, outcome.text, outcome.exit_status)
    reply.error = envelope.Error(outcome.code, outcome.message)
    return Answer(reply, "", outcome.exit_status)


def reject(name: str, error: DecapodError, request_id: object = None) -> Answer:
    """The answer to a request that a front end could not even read."""
    return answer(open_session(), name, None, error, request_id)
