"""The wait operation: the answer of a detached `done` or `land`."""

import math
from typing import Annotated, Any

from decapod_git import clock
from decapod_git.commands.landing.land import Landing
from decapod_git.commands.runs import outcomes, records, steps, waiting
from decapod_git.commands.runs.records import Record
from decapod_git.commands.runs.waiting import OneRun
from decapod_git.commands.tasks.verifying import Finished
from decapod_git.errors import BadInput, Refusal, Step
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.declare import Reply, about
from decapod_git.subsystems.proof.model import Gates
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.todo import lookup
from decapod_git.subsystems.workspace import nameless
from decapod_git.text import one_line, some

_MOST_OFFERED = 5
_STATUS = Step("status", "See where things stand.")


def wait(
    session: Session,
    run: Annotated[
        str, about("The run's id, a prefix of it, or its task; by default your newest.", most=2000)
    ]
    | None = None,
    *,
    timeout: Annotated[
        str, about("Give up waiting after this long, such as 90s; 0 only looks.", most=100)
    ]
    | None = None,
    cancel: Annotated[bool, about("Stop the run, and the gate that it is in.")] = False,
) -> Reply[Finished | Landing | OneRun]:
    """Wait for a detached `done` or `land`, and answer as that command would have."""
    seconds = _seconds(timeout)
    if run is None:
        record = _own(session.caller)
    else:
        record = _named(session.caller, run)
    if cancel and record.is_live:
        _require_leave_to_cancel(session.caller, record)
        record.cancel()
    waiting.until_ended(session, record, seconds)
    if cancel and outcomes.was_interrupted(record):
        record.mark_seen()
        return Reply(OneRun(record.run), f"Cancelled {record.run.id}.", steps.again(record))
    if cancel:
        session.notes.add(f"{record.run.id} ended before it could be cancelled.")
    reply = outcomes.replay(session, record, Finished, Landing, Gates)
    if isinstance(reply.result, Finished):
        return _mindful_of_later_work(session, record, reply)
    return reply


def _mindful_of_later_work(session: Session, record: Record, reply: Reply[Any]) -> Reply[Any]:
    """Its holder may have committed more meanwhile, and must not take that for verified."""
    task = lookup.find(session.ledger, record.run.subject)
    if task.landed or task.branch is None:
        return reply
    tip = session.repo.commit_of(f"refs/heads/{task.branch}")
    if tip is None or session.repo.tree_of(tip) == record.order.tree:
        return reply
    session.notes.add(
        f"{record.run.id} proved {record.run.commit[:12]}. The branch has since moved on to "
        f"{tip[:12]}, about which that proof says nothing."
    )
    prove = Step("done", "Prove the later work.", {"id": task.id})
    offered = outcomes.where_it_ran(session, record, [prove])
    return Reply(reply.result, reply.text, offered, report=reply.report)


def _seconds(timeout: str | None) -> float:
    if timeout is None:
        return math.inf
    if timeout.strip().lower() in ("0", "0s"):
        return 0
    try:
        return clock.seconds(timeout)
    except ValueError as error:
        raise BadInput("bad_params", f"--timeout: {error}.") from None


def _ambiguous(candidates: list[Record]) -> BadInput:
    offered = []
    for record in candidates[:_MOST_OFFERED]:
        run = record.run
        offered.append(steps.wait(run)._replace(reason=f"The `{run.op}` of {run.subject}."))
    ids = [record.run.id for record in candidates]
    return BadInput("ambiguous_id", f"Say which run: {some(ids)}.", offered)


def _named(caller: Caller, given: str) -> Record:
    every = records.every(caller.clone.repo)
    typed = given.strip().lower()
    by_id = [record for record in every if record.run.id.startswith(typed)]
    if len(by_id) == 1 and typed:
        return by_id[0]
    if len(by_id) > 1:
        raise _ambiguous(by_id)
    newest_of = {record.run.subject: record for record in every}
    by_subject = [one for name, one in newest_of.items() if name.lower().startswith(typed)]
    if len(by_subject) == 1 and typed:
        return by_subject[0]
    if len(by_subject) > 1:
        raise _ambiguous(by_subject)
    message = f"There is no run `{one_line(given)}` in this clone."
    raise BadInput("unknown_run", message, [_STATUS])


def _own(caller: Caller) -> Record:
    every = records.every(caller.clone.repo)
    own = [record for record in every if record.run.agent == caller.name]
    if not caller.is_agent:  # `start` may have made up a name for this caller
        own = [one for one in every if one in own or nameless.is_minted(one.run.agent)] or every
    if caller.marker:
        own = [record for record in own if record.folder == caller.clone.repo.path] or own
    if not own:
        message = "You have no detached run in this clone. `done --detach` starts one."
        raise BadInput("unknown_run", message, [_STATUS])
    live = [record for record in own if record.is_live]
    if len({record.run.subject for record in live}) > 1:
        raise _ambiguous(live)
    return (live or own)[-1]


def _require_leave_to_cancel(caller: Caller, record: Record) -> None:
    run = record.run
    if run.agent == caller.name or not caller.is_agent:
        return
    raise Refusal(
        "claim_required",
        f"{run.id} was started by {one_line(run.agent)}, not by you ({one_line(caller.name)}).",
        "Only that agent, or a person, can cancel it.",
        [steps.wait(run)],
    )
