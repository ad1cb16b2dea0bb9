"""The audit operation."""

from typing import Annotated, Any, Literal

from msgspec import Struct

from decapod_git import clock
from decapod_git.subsystems.audit.stream import AUDIT
from decapod_git.subsystems.declare import Limit, Reply, about
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.streams import STREAMS
from decapod_git.text import count, one_line


class Audit(Struct):
    events: list[dict[str, Any]]
    total: int
    overrides: int


def audit(
    session: Session,
    *,
    stream: Annotated[
        Literal["todo", "proofs", "federation", "audit"], about("Only this stream; `audit` holds the overrides.")
    ]
    | None = None,
    limit: Limit = 50,
) -> Reply[Audit]:
    """Show who did what, newest first: tasks, proofs, decisions, approvals and overrides."""
    found = [(one, entry) for one in STREAMS if stream in (None, one.name) for entry in session.ledger.log(one)]
    found.sort(key=lambda pair: str(pair[1].body.get("at")), reverse=True)
    events = [
        {**entry.flat(), "stream": one.name, "summary": one.sentence(entry)} for one, entry in found[: limit or None]
    ]
    overrides = sum(one is AUDIT for one, _ in found)
    lines = [f"{clock.brief(e.get('at', ''))}  {one_line(e.get('actor', ''), 40)}  {e['summary']}" for e in events]
    lines.append(f"{len(events)} of {count(len(found), 'event')}; {count(overrides, 'override')} in all")
    return Reply(Audit(events, len(found), overrides), "\n".join(lines))
