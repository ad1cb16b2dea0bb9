"""The audit operation: one timeline over all streams."""

import json
import re
from collections.abc import Callable
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from decapod_git import clock, files, globs
from decapod_git.errors import BadInput
from decapod_git.ledger.events import Entry, canonical
from decapod_git.ledger.store import Ledger
from decapod_git.ledger.stream import Stream
from decapod_git.subsystems.declare import Reply, TaskId, about
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.streams import STREAMS
from decapod_git.subsystems.todo import lookup
from decapod_git.subsystems.todo.stream import TODO
from decapod_git.text import count, one_line

Moment = Annotated[
    str, about("A time such as 2030-01-31T12:00Z, a date, or a duration ago such as 2h.", most=100)
]
# The operation that usually writes each type of event.
_OPS = {
    "todo": "added:todo.add edited:todo.edit commented:todo.comment claimed:todo.claim started:start "
    "renewed:todo.heartbeat released:todo.release handed_off:todo.handoff done:done verified:done landed:land "
    "approved:approve escalated:todo.escalate closed:todo.close reopened:todo.reopen "
    "imported:import import_ended:import sharing_began:sync",
    "proofs": "attested:proof.run summarised:proof.run approved:approve",
    "federation": "added:federation.add edited:federation.edit linked:federation.link superseded:federation.supersede",
    "interview": "answered:scaffold.apply_answer",
    "internalize": "created:internalize.create attached:internalize.attach detached:internalize.detach",
    "health": "claimed:health.claim removed:health.remove",
}
_OP_OF = {
    (stream, pair.partition(":")[0]): pair.partition(":")[2]
    for stream, pairs in _OPS.items()
    for pair in pairs.split()
}
_STATUS_OPS = {
    "active": "federation.reinstate",
    "deprecated": "federation.deprecate",
    "disputed": "federation.dispute",
}


class Audit(Struct):
    events: list[dict[str, Any]]
    total: int
    overrides: int


def _op_of(stream: Stream, entry: Entry) -> str:
    kind = str(entry.body.get("type"))
    return (
        _STATUS_OPS[entry.body["status"]]
        if kind == "status_set"
        else _OP_OF.get((stream.name, kind), kind)
    )


def _timeline(ledger: Ledger, stream: Stream) -> list[tuple[str, Stream, Entry]]:
    """A repeatable event has no time, and stands with the one that follows it."""
    found, at = [], ""
    for entry in reversed(list(ledger.log(stream))):
        at = entry.body.get("at") or at
        found.append((at, stream, entry))
    return found


def _about_task(ledger: Ledger, given: str) -> Callable[[Entry], bool]:
    """Those that name it, and the runs and approvals of the commits that it was said to be done at."""
    task_id = lookup.find(ledger, given).id
    own = [entry.body for entry in ledger.log(TODO, task_id) if entry.body.get("task") == task_id]
    commits = {
        body["work"]["commit"] if body["type"] == "done" else body.get("commit") for body in own
    } - {None}

    def test(entry: Entry) -> bool:
        commit = (entry.body.get("run") or entry.body.get("approval") or {}).get("commit")
        return (
            commit in commits
            or task_id[2:] == entry.id[:12]
            or task_id.encode() in canonical(entry.body)
        )

    return test


def _moment(given: str | None, flag: str) -> str | None:
    try:
        return given and clock.moment(given)
    except (ValueError, OverflowError):
        raise BadInput(
            "bad_params",
            f"--{flag} takes a time, a date or a duration, not `{one_line(given or '')}`.",
        ) from None


def _lines(event: dict[str, Any]) -> list[str]:
    line = f"{clock.brief(event['at'])}  {one_line(event.get('actor', '-'), 40)}  {event['op']}  {event['summary']}"
    return [
        line,
        *(f"    -> {one_line(action['summary'], 200)}" for action in event.get("actions", ())),
    ]


def audit(
    session: Session,
    *,
    agent: Annotated[str, about("Only what this agent did.", most=200)] | None = None,
    task: TaskId | None = None,
    op: Annotated[
        str,
        about("Only this operation or group, such as todo.claim, reflex or override.", most=200),
    ]
    | None = None,
    since: Moment | None = None,
    until: Moment | None = None,
    stream: Annotated[str, about("Only this stream; `audit` holds the overrides.", most=100)]
    | None = None,
    limit: Annotated[
        int, Meta(description="How many to show: 50, or all for an export; 0 shows all.", ge=0)
    ]
    | None = None,
    format: Annotated[
        Literal["text", "json", "jsonl"], about("jsonl exports one event a line; json is --json.")
    ] = "text",
    output: Annotated[str, about("Export JSON Lines to this file.", most=4096)] | None = None,
) -> Reply[Audit]:
    """Show who did what, newest first, across every stream."""
    if not (
        streams := [one for one in STREAMS if not stream or stream.strip().lower() == one.name]
    ):
        known = ", ".join(one.name for one in STREAMS)
        raise BadInput(
            "bad_params", f"There is no stream `{one_line(stream or '')}`. There are: {known}."
        )
    first, last, concerns = (
        _moment(since, "since") or "",
        _moment(until and re.sub(r"^[\d-]{10}$", r"\g<0>T23:59:59.999999", until), "until") or "~",
        task and _about_task(session.ledger, task),
    )
    wanted = (op or "*").strip().lower().replace(" ", ".")
    found = [
        (at, one, entry)
        for each in streams
        for at, one, entry in _timeline(session.ledger, each)
        if first <= at <= last
        and agent in (None, entry.body.get("actor"))
        and any(
            globs.matches_name(glob, name)
            for name in (_op_of(one, entry), entry.body["type"])
            for glob in (wanted, f"{wanted}.*")
        )
        and (not concerns or concerns(entry))
    ]
    found.sort(key=lambda item: item[0], reverse=True)
    exports = format == "jsonl" or output is not None
    events = [
        {
            **entry.flat(),
            "at": at,
            "stream": one.name,
            "op": _op_of(one, entry),
            "summary": one.sentence(entry),
        }
        for at, one, entry in found[: (50 if limit is None and not exports else limit) or None]
    ]
    result = Audit(events, len(found), sum(one.name == "audit" for _, one, _ in found))
    exported = "".join(json.dumps(event) + "\n" for event in events) if exports else ""
    if output:
        files.write_output(session.caller.path(output), exported.encode())
        return Reply(result, f"Wrote {count(len(events), 'event')} to {one_line(output, 500)}.")
    footer = f"{len(events)} of {count(len(found), 'event')}; {count(result.overrides, 'override')} in all"
    text = (
        exported.rstrip()
        if exports
        else "\n".join([*(line for event in events for line in _lines(event)), footer])
    )
    return Reply(result, text, is_data=exports)
