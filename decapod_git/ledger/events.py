"""Events, their canonical form and their ids."""

from collections.abc import Iterable
from typing import Annotated, Any

import msgspec
from blake3 import blake3

from decapod_git.errors import BadInput

Timestamp = Annotated[str, msgspec.Meta(pattern=r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}Z\Z")]
# These reach git's command line and paths in a tree, so a fetched stream cannot be left free
# to put any text in them.
ObjectId = Annotated[str, msgspec.Meta(pattern=r"^([0-9a-f]{40}|[0-9a-f]{64})\Z")]
Digest = Annotated[str, msgspec.Meta(pattern=r"^[0-9a-f]{64}\Z")]


class Event(msgspec.Struct, tag_field="type", kw_only=True, omit_defaults=True, frozen=True):
    """What a subsystem's events have in common. The transaction fills these in."""

    actor: str = ""
    at: Timestamp = ""
    nonce: str = ""

    def sentence(self, event_id: str) -> str:
        """The line that `git log` shows. It must name the record's id: events are found by it."""
        raise NotImplementedError


class Rejected(BadInput):
    """The event does not apply to this state."""

    def __init__(self, message: str, code: str = "not_applicable") -> None:
        super().__init__(code, message)


class Entry(msgspec.Struct, frozen=True):
    """An event in a log. `body` is kept as it was read, so a newer release's fields survive.

    The verdict (`rejected`, `replaced`) belongs to the log and is no part of the id.
    """

    id: str
    body: dict[str, Any]
    rejected: str | None = None
    replaced: dict[str, Any] | None = None

    def flat(self) -> dict[str, Any]:
        """The event as one line of the log has it."""
        fields = {**self.body, "id": self.id}
        if self.rejected:
            fields["rejected"] = self.rejected
        if self.replaced:
            fields["replaced"] = self.replaced
        return fields


def canonical(value: object) -> bytes:
    """JSON with sorted keys, no spaces, and UTF-8 left unescaped."""
    return msgspec.json.encode(value, order="sorted")


def digest(value: object) -> str:
    return blake3(canonical(value)).hexdigest()


def entry_for(event: Event) -> Entry:
    body = msgspec.json.decode(canonical(event))
    return Entry(digest(body), body)


def encode_log(entries: Iterable[Entry]) -> bytes:
    return b"".join(canonical(entry.flat()) + b"\n" for entry in entries)


def decode_log(content: bytes) -> list[Entry]:
    """Raises msgspec.DecodeError for anything but lines of objects with an id."""
    entries = []
    for body in msgspec.json.Decoder(dict[str, Any]).decode_lines(content):
        fields: dict[str, Any] = {"body": body}
        for key in ("id", "rejected", "replaced"):
            if key in body:
                fields[key] = body.pop(key)
        entries.append(msgspec.convert(fields, Entry))
    return entries
