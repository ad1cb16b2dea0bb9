"""Joining two logs of one stream.

No clock takes part: the base's events come first, and its verdicts stand.
"""

from collections.abc import Iterator
from typing import Any

import msgspec

from decapod_git.ledger import log
from decapod_git.ledger.events import Entry
from decapod_git.ledger.state import DamagedStream
from decapod_git.ledger.store import Ledger
from decapod_git.ledger.stream import Stream, require_writable, write_commit


class Conflict(msgspec.Struct, frozen=True):
    # This text is in the published schema, where it is one line.
    __doc__ = (
        "An event that lost (`reason`), "
        "or that won over a value which its author had not seen (`replaced`)."
    )

    stream: str
    event: str
    type: str
    actor: str
    summary: str
    reason: str | None
    replaced: dict[str, Any] | None


def combine(ledger: Ledger, stream: Stream, base: str | None, other: str | None) -> str | None:
    """A tip with the base's events, then those that only `other` has. Call under the lock."""
    if base is None:
        return other
    if other is None or other == base:
        return base
    repo = ledger.repo
    only_base, only_other = log.fork(repo, base, other)
    known = {entry.id for entry in log.entries(repo, stream, only_base)}
    new = [entry for entry in log.entries(repo, stream, only_other) if entry.id not in known]
    if not new:
        return base
    if not only_base:
        return other
    state = ledger.state_at(stream, base)
    require_writable(state)
    require_writable(ledger.state_at(stream, other))
    try:
        judged = [stream.judge(state, entry) for entry in new]
    except msgspec.ValidationError as error:
        raise DamagedStream(stream.name, other, f"an event is malformed ({error})") from None
    return write_commit(repo, stream, state, judged, "git-decapod", merged=other)


def conflicts(ledger: Ledger, stream: Stream, before: str | None, after: str) -> Iterator[Conflict]:
    """What someone who knew the log at `before` should be told about the one at `after`."""
    if before is None:
        return
    left, arrived = log.fork(ledger.repo, before, after)
    was = {entry.id: entry for entry in log.entries(ledger.repo, stream, left)}
    for entry in log.entries(ledger.repo, stream, arrived):
        if _is_news(entry, was.get(entry.id)):
            yield Conflict(
                stream=stream.name,
                event=entry.id,
                type=entry.body["type"],
                actor=entry.body.get("actor", ""),
                summary=stream.event(entry).sentence(entry.id),
                reason=entry.rejected,
                replaced=entry.replaced,
            )


def _is_news(entry: Entry, before: Entry | None) -> bool:
    """Whether the event has just lost, or has just written over something."""
    if before is None:
        return bool(entry.replaced)
    if entry.rejected and not before.rejected:
        return True
    return bool(entry.replaced) and entry.replaced != before.replaced
