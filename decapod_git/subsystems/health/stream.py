"""The stream of health claims. It holds what is claimed, and never whether that is true."""

from typing import Annotated

from msgspec import Meta, Struct

from decapod_git.ledger.events import Event
from decapod_git.ledger.state import State
from decapod_git.ledger.stream import Grammar, Stream
from decapod_git.text import one_line

_README = """\
# Health claims

This ref is written by `git decapod`. Each file under `claims/` is a statement about the trunk, \
and the gate that backs
it. Whether it holds is not stored: the newest run of that gate in refs/decapod/proofs says so.

    git grep -h -e '"subject"' -e '"gate"' refs/decapod/health -- claims
"""

ID_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9._:-]{0,99}\Z"
Id = Annotated[str, Meta(pattern=ID_PATTERN)]


class Claim(Struct, frozen=True):
    id: str
    subject: str
    gate: str
    created_by: str
    created_at: str


class Claimed(Event, tag="claimed", frozen=True):
    claim: Id
    subject: str
    gate: str

    def sentence(self, event_id: str) -> str:
        return f"Claim {self.claim}, by the gate {one_line(self.gate)}: {one_line(self.subject)}"


class Removed(Event, tag="removed", frozen=True):
    claim: Id

    def sentence(self, event_id: str) -> str:
        return f"Remove the claim {self.claim}"


def path_of(claim_id: str) -> str:
    return f"claims/{claim_id.lower().replace(':', '+')}.json"


def _apply(state: State, _event_id: str, event: Claimed | Removed) -> None:
    path = path_of(event.claim)
    if isinstance(event, Claimed):
        state.put(path, Claim(event.claim, event.subject, event.gate, event.actor, event.at))
    else:
        state.put(path, None)


HEALTH = Stream("health", _README, lambda: Grammar((Claimed, Removed), _apply))
