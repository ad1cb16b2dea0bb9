"""What a subsystem supplies to own a stream, and how a batch of its events becomes a commit."""

import time
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec

from decapod_git.errors import BadInput, Fault
from decapod_git.git.repo import Repo
from decapod_git.ledger.events import Entry, Event, Rejected, encode_log
from decapod_git.ledger.state import DamagedStream, State

if TYPE_CHECKING:
    from sqlite3 import Connection

FORMAT = 1
PREFIX = "refs/decapod/"
LOG_FILE = "events.jsonl"
MOST_RECORD_BYTES = 8 << 20
MOST_LOG_BYTES = 128 << 20
ABRIDGED = f"more events are in {LOG_FILE}."
_MOST_SENTENCES = 50


class UnknownEvent(msgspec.ValidationError):
    pass


class Indexer(NamedTuple):
    """`update` is given path -> content (None for a removed file) for files under `folder`."""

    name: str
    folder: str
    schema: Sequence[str]
    update: Callable[["Connection", Mapping[str, bytes | None]], None]


class Grammar(NamedTuple):
    """`apply` is pure. It raises Rejected before changing anything, or returns the values it wrote over unseen."""

    events: Sequence[type[Event]]
    apply: Callable[[State, str, Any], dict[str, Any] | None]


class Stream(NamedTuple):
    """`grammar` is a function, so that a read of the state need not import the events."""

    name: str
    readme: str
    grammar: Callable[[], Grammar]
    indexers: Sequence[Indexer] = ()
    # A folder of the state that is published as git notes.
    notes: str | None = None

    @property
    def ref(self) -> str:
        return PREFIX + self.name

    def event(self, entry: Entry) -> Event:
        for kind in self.grammar().events:
            if kind.__struct_config__.tag == entry.body.get("type"):
                return msgspec.convert(entry.body, kind)
        raise UnknownEvent(
            f"the event type {entry.body.get('type')!r} is unknown; a newer release may know it"
        )

    def sentence(self, entry: Entry) -> str:
        try:
            sentence = self.event(entry).sentence(entry.id)
        except msgspec.ValidationError:
            sentence = f"An event of the type {entry.body.get('type')!r}"
        return f"Rejected: {sentence}" if entry.rejected else sentence

    def judge(self, state: State, entry: Entry) -> Entry:
        """Apply an event that came from another log. One that was rejected there stays rejected."""
        event = self.event(entry)
        if entry.rejected:
            return entry
        try:
            return Entry(
                entry.id, entry.body, replaced=self.grammar().apply(state, entry.id, event)
            )
        except Rejected as rejection:
            return Entry(entry.id, entry.body, rejected=rejection.message)


def require_writable(state: State) -> None:
    if state.commit is None:
        return
    stated = (state.stored("FORMAT") or b"").strip()
    if not stated.isdigit() or len(stated) > 9:
        raise DamagedStream(state.stream, state.commit, "it has no readable FORMAT file")
    if int(stated) > FORMAT:
        raise Fault(
            "newer_format",
            f"The {state.stream} stream is in format {int(stated)} (commit {state.commit}), and this release writes "
            f"format {FORMAT}. Upgrade git-decapod.",
        )


def write_commit(
    repo: Repo,
    stream: Stream,
    state: State,
    entries: Sequence[Entry],
    author: str,
    merged: str | None = None,
) -> str:
    """Flush a commit of `entries` and the state after them, on top of `state.commit`. No ref moves."""
    from decapod_git.git.writer import ObjectWriter

    files = {path: state.render(path, content) for path, content in state.take_changes().items()}
    # A merge cannot be refused for its size, so a record gets only half the room that a fetched one may take.
    for path, content in files.items():
        if not merged and len(content or b"") > max(
            MOST_RECORD_BYTES // 2, len(state.stored(path) or b"") + 4096
        ):
            raise BadInput(
                "too_large",
                f"{path} would pass the limit of {MOST_RECORD_BYTES >> 21} MiB for one record.",
            )
    files[LOG_FILE] = log = encode_log(entries)
    if len(log) > MOST_LOG_BYTES:
        raise BadInput(
            "too_large",
            f"These events pass the limit of {MOST_LOG_BYTES >> 20} MiB for one transaction.",
        )
    if state.commit is None:
        files |= {"FORMAT": b"%d\n" % FORMAT, "README.md": stream.readme.encode()}
    sentences = [stream.sentence(entry) for entry in entries]
    if merged:
        sentences.insert(
            0, f"Merge {len(entries)} event{'s' * (len(entries) > 1)} written elsewhere"
        )
    elif [entry for entry in entries if "at" in entry.body] == [entries[-1]]:
        sentences.insert(
            0, sentences.pop()
        )  # repeatable events are summed up by the dated one after them
    # Git inflates the whole commit for every file that is read from it.
    more = [f"{len(sentences) - _MOST_SENTENCES} {ABRIDGED}"] * (len(sentences) > _MOST_SENTENCES)
    message = "\n".join([sentences[0], "", *sentences[1:_MOST_SENTENCES], *more]).strip()
    writer = ObjectWriter(repo)
    tree = writer.tree(state.commit and repo.tree_of(state.commit), files)
    assert tree
    commit = writer.commit(
        tree, [oid for oid in (state.commit, merged) if oid], message, author, int(time.time())
    )
    writer.flush()
    return commit
