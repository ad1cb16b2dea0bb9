"""The audit operation: one timeline over all streams."""

import json
import re
from collections.abc import Callable
from typing import Annotated, Any, Literal, NamedTuple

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
from decapod_git.subsystems.todo.model import id_from
from decapod_git.subsystems.todo.stream import TODO
from decapod_git.text import count, one_line

Moment = Annotated[
    str, about("A time such as 2030-01-31T12:00Z, a date, or a duration ago such as 2h.", most=100)
]
_DEFAULT_LIMIT = 50
# Sorts after every time.
_END_OF_TIME = "~"
# For each stream, the operation that usually writes each type of event.
_OPS = {
    "todo": {
        "added": "todo.add",
        "edited": "todo.edit",
        "commented": "todo.comment",
        "claimed": "todo.claim",
        "started": "start",
        "renewed": "todo.heartbeat",
        "released": "todo.release",
        "handed_off": "todo.handoff",
        "done": "done",
        "verified": "done",
        "landed": "land",
        "approved": "approve",
        "escalated": "todo.escalate",
        "closed": "todo.close",
        "reopened": "todo.reopen",
        "imported": "import",
        "import_ended": "import",
        "sharing_began": "sync",
    },
    "proofs": {"attested": "proof.run", "summarised": "proof.run", "approved": "approve"},
    "evidence": {"graded": "done"},
    "federation": {
        "added": "federation.add",
        "edited": "federation.edit",
        "linked": "federation.link",
        "superseded": "federation.supersede",
    },
    "interview": {"answered": "scaffold.apply_answer"},
    "internalize": {
        "created": "internalize.create",
        "attached": "internalize.attach",
        "detached": "internalize.detach",
    },
    "health": {"claimed": "health.claim", "removed": "health.remove"},
}
# `reject` writes released types of event, each with one of these fields.
_MARKS_OF_REJECT = ("request", "withdrawn", "returned")
_STATUS_OPS = {
    "active": "federation.reinstate",
    "deprecated": "federation.deprecate",
    "disputed": "federation.dispute",
}


class Audit(Struct):
    events: list[dict[str, Any]]
    total: int
    overrides: int


class _Row(NamedTuple):
    """An event's place in the timeline."""

    at: str
    stream: Stream
    entry: Entry

    @property
    def op(self) -> str:
        kind = str(self.entry.body.get("type"))
        if self.stream is TODO and any(map(self.entry.body.get, _MARKS_OF_REJECT)):
            return "reject"
        if kind == "status_set":
            return _STATUS_OPS[self.entry.body["status"]]
        return _OPS.get(self.stream.name, {}).get(kind, kind)

    def as_event(self) -> dict[str, Any]:
        return {
            **self.entry.flat(),
            "at": self.at,
            "stream": self.stream.name,
            "op": self.op,
            "summary": self.stream.sentence(self.entry),
        }


def _streams_named(given: str | None) -> list[Stream]:
    if not given:
        return list(STREAMS)
    for stream in STREAMS:
        if stream.name == given.strip().lower():
            return [stream]
    known = ", ".join(stream.name for stream in STREAMS)
    raise BadInput("bad_params", f"There is no stream `{one_line(given)}`. There are: {known}.")


def _timeline(ledger: Ledger, streams: list[Stream]) -> list[_Row]:
    """Every event of the streams, newest first."""
    rows = []
    for stream in streams:
        at = ""
        for entry in reversed(list(ledger.log(stream))):
            # A repeatable event has no time, and stands with the one that follows it.
            at = entry.body.get("at") or at
            rows.append(_Row(at, stream, entry))
    return sorted(rows, key=lambda row: row.at, reverse=True)


def _commits_of(ledger: Ledger, task_id: str) -> set[str]:
    """The commits that a task's events name."""
    commits = set()
    for entry in ledger.log(TODO, task_id):
        body = entry.body
        if body.get("task") != task_id:
            continue
        if body["type"] == "done":
            commits.add(body["work"]["commit"])
        elif body.get("commit"):
            commits.add(body["commit"])
    return commits


def _about_task(ledger: Ledger, given: str) -> Callable[[Entry], bool]:
    """A test for the events that name a task, and for its commits' runs, grades and approvals."""
    task_id = lookup.find(ledger, given).id
    commits = _commits_of(ledger, task_id)

    def is_about_it(entry: Entry) -> bool:
        for field in ("run", "approval", "grading"):
            if entry.body.get(field, {}).get("commit") in commits:
                return True
        return id_from(entry.id) == task_id or task_id.encode() in canonical(entry.body)

    return is_about_it


def _is_op(row: _Row, given: str) -> bool:
    """Whether the event's operation or type is that one, or in that group."""
    glob = given.strip().lower().replace(" ", ".")
    for name in (row.op, row.entry.body["type"]):
        if globs.matches_name(glob, name) or globs.matches_name(f"{glob}.*", name):
            return True
    return False


def _moment(given: str, flag: str) -> str:
    try:
        return clock.moment(given)
    except (ValueError, OverflowError):
        message = f"--{flag} takes a time, a date or a duration, not `{one_line(given)}`."
        raise BadInput("bad_params", message) from None


def _period(since: str | None, until: str | None) -> tuple[str, str]:
    """The first and last times to show. A date given for `until` includes all of that day."""
    first = ""
    if since:
        first = _moment(since, "since")
    last = _END_OF_TIME
    if until:
        if re.fullmatch(r"[\d-]{10}", until):
            until += "T23:59:59.999999"
        last = _moment(until, "until")
    return first, last


def _listing(result: Audit) -> str:
    lines = []
    for event in result.events:
        actor = one_line(event.get("actor", "-"), 40)
        lines.append(f"{clock.brief(event['at'])}  {actor}  {event['op']}  {event['summary']}")
        for action in event.get("actions", ()):
            lines.append(f"    -> {one_line(action['summary'], 200)}")
    shown = f"{len(result.events)} of {count(result.total, 'event')}"
    lines.append(f"{shown}; {count(result.overrides, 'override')} in all")
    return "\n".join(lines)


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
    streams = _streams_named(stream)
    first, last = _period(since, until)
    rows = [row for row in _timeline(session.ledger, streams) if first <= row.at <= last]
    if agent is not None:
        rows = [row for row in rows if row.entry.body.get("actor") == agent]
    if op:
        rows = [row for row in rows if _is_op(row, op)]
    if task:
        is_about_task = _about_task(session.ledger, task)
        rows = [row for row in rows if is_about_task(row.entry)]

    is_export = format == "jsonl" or output is not None
    if limit is None and not is_export:
        limit = _DEFAULT_LIMIT
    shown = rows[:limit] if limit else rows
    overrides = [row for row in rows if row.stream.name == "audit"]
    result = Audit([row.as_event() for row in shown], len(rows), len(overrides))
    if not is_export:
        return Reply(result, _listing(result))
    exported = "".join(json.dumps(event) + "\n" for event in result.events)
    if not output:
        return Reply(result, exported.rstrip(), is_data=True)
    files.write_output(session.caller.path(output), exported.encode())
    return Reply(result, f"Wrote {count(len(shown), 'event')} to {one_line(output, 500)}.")
