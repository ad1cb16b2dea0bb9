"""Keeping secrets out of the ledger, from which nothing can be taken back.

`Ledger.write` has every text of every new event searched, so a new stream or field needs no code
here. Events from other clones are not screened: they are written already.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar

import msgspec

from decapod_git import secret_formats
from decapod_git.errors import Refusal, Step
from decapod_git.secret_formats import MARKER, mask
from decapod_git.text import one_line, some

Record = TypeVar("Record", bound=msgspec.Struct)

_MOST_LISTED = 100
WAY_ON = (
    "Take it out and run the command again, and revoke it if it was real. If it is a false alarm, "
    f"put `{MARKER}` in the same text, on that line or the one before."
)


class Secret(NamedTuple):
    """Where one is. `line` is counted within the field's text."""

    field: str
    line: int
    kind: str

    def __str__(self) -> str:
        if self.line == 1:
            return f"`{self.field}` ({self.kind})"
        return f"line {self.line} of `{self.field}` ({self.kind})"


class SecretRefused(Refusal):
    """`message` is for a caller that can say better where the secrets are."""

    def __init__(self, found: Sequence[Secret], message: str | None = None) -> None:
        super().__init__(
            "verification_required",
            message or explanation(found),
            WAY_ON,
            [Step("status", "See where things stand.")],
            kind="validation_failed",
            evidence={"secrets": [one._asdict() for one in found[:_MOST_LISTED]]},
        )


def explanation(found: Sequence[Secret]) -> str:
    return (
        f"There is what looks like a secret in {some([str(one) for one in found])}. "
        "The ledger keeps every text for good, so this was not recorded."
    )


def _texts(value: object, field: str) -> Iterator[tuple[str, str]]:
    """Each text at any depth, keys too, after the name of its field."""
    if isinstance(value, str):
        yield field, value
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _texts(item, field)
    elif isinstance(value, Mapping):
        for key, item in value.items():
            yield field or str(key), str(key)
            yield from _texts(item, f"{field}.{key}".removeprefix("."))


def _stored_texts(records: Iterable[bytes]) -> set[str]:
    texts: set[str] = set()
    for record in records:
        with suppress(msgspec.DecodeError):  # such as a note, which is plain text
            texts.update(text for _, text in _texts(msgspec.json.decode(record), ""))
    return texts


def secrets_in(fields: object, records: Iterable[bytes] = ()) -> list[Secret]:
    """The unmarked secrets in a mapping of fields, or in a list of such mappings.

    A text that one of the stored `records` has already is passed over. An event repeats parts of
    the record that it changes, such as the title that it replaces, so a task that got a secret from
    an earlier release could otherwise never be mended or finished.
    """
    if not secret_formats.possible_kinds(repr(fields)):  # far quicker than text by text
        return []
    found = []
    for field, text in _texts(fields, ""):
        for line, kind in secret_formats.unmarked(text):
            found.append((text, Secret(one_line(mask(field)), line, kind)))
    if not found:
        return []  # without going through the records, which may be long
    stored = _stored_texts(records)
    return list(dict.fromkeys(secret for text, secret in found if text not in stored))


def require_no_secret(fields: object, records: Iterable[bytes] = ()) -> None:
    if found := secrets_in(fields, records):
        raise SecretRefused(found)


def masked(record: Record) -> Record:
    """An event that we composed ourselves, or a part of one, with `mask` applied to every text."""
    fields = msgspec.to_builtins(record)
    if not secret_formats.possible_kinds(repr(fields)):
        return record
    return msgspec.convert(_with_masks(fields), type(record))


def _with_masks(value: Any) -> Any:
    if isinstance(value, str):
        return mask(value)
    if isinstance(value, list | tuple):
        return [_with_masks(item) for item in value]
    if isinstance(value, dict):
        return {_with_masks(key): _with_masks(item) for key, item in value.items()}
    return value
