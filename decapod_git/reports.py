"""What an operation reports besides its result. It goes into the envelope."""

from collections.abc import Iterable, Iterator
from typing import Any

from blake3 import blake3
from msgspec import Struct

MOST_FRAGMENT = 900
_MOST_TITLE = 200


class Fragment(Struct):
    """A verbatim piece of context for the envelope's capsule. `hash` is the BLAKE3 of `excerpt`."""

    kind: str
    ref: str
    title: str
    excerpt: str
    hash: str
    binding: bool = False


def fragment(kind: str, ref: str, title: str, excerpt: str, binding: bool = False) -> Fragment:
    digest = blake3(excerpt.encode()).hexdigest()
    return Fragment(kind, ref, title[:_MOST_TITLE], excerpt, digest, binding)


class Obligation(Struct):
    """Something that the caller has to square a change with, since no gate can."""

    ref: str
    kind: str
    title: str
    paths: list[str] = []
    forbid: list[str] = []


class Report(Struct, kw_only=True):
    """An operation returns one in its Reply, or attaches it to the error that it raises."""

    notes: list[str] = []
    # The files and refs that it changed, apart from the ledger's.
    touched: list[str] = []
    # The gates that have to pass, a line each, and what else there is to do.
    plan: list[str] = []
    checklist: list[str] = []
    must: list[Obligation] = []
    recommended: list[Obligation] = []
    fragments: list[Fragment] = []
    standards: dict[str, Any] | None = None
    # The runs that the answer rests on, and whether they add up to a pass.
    attestations: list[str] = []
    outcome: str | None = None


class Notes:
    """Remarks about what happened on the way, such as a remote that did not answer.

    They concern no operation's result, so the front end collects them whatever the outcome.
    """

    def __init__(self) -> None:
        self._texts: dict[str, None] = {}

    def add(self, text: str) -> None:
        self._texts[text] = None

    def extend(self, texts: Iterable[str]) -> None:
        for text in texts:
            self.add(text)

    def discard(self, text: str) -> None:
        self._texts.pop(text, None)

    def __iter__(self) -> Iterator[str]:
        return iter(self._texts)
