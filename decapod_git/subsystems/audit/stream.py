"""The stream of overrides."""

from msgspec import Struct

from decapod_git.ledger.events import Event
from decapod_git.ledger.state import State
from decapod_git.ledger.stream import Grammar, Stream
from decapod_git.text import one_line

_README = """\
# Overrides

This ref is written by `git decapod`. It records each time that someone went past a local gate with
DECAPOD_OVERRIDE: who, when, what and why.

    git log --first-parent refs/decapod/audit
    git grep -h '"reason"' refs/decapod/audit -- overrides
"""
_REASON_WIDTH = 200


class Overridden(Event, tag="override", frozen=True):
    gate: str
    subject: str
    reason: str

    def sentence(self, event_id: str) -> str:
        reason = one_line(self.reason, _REASON_WIDTH)
        return f"Override {one_line(self.gate)}: {reason} ({one_line(self.subject)})"


class Override(Struct, frozen=True):
    actor: str
    at: str
    gate: str
    subject: str
    reason: str


def _apply(state: State, event_id: str, event: Overridden) -> None:
    record = Override(event.actor, event.at, event.gate, event.subject, event.reason)
    state.put(f"overrides/{event_id[:2]}/{event_id}.json", record)


AUDIT = Stream("audit", _README, lambda: Grammar((Overridden,), _apply))
