"""What a subsystem supplies to own a stream, and how a batch of its events becomes a commit."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import msgspec

from decapod_git.errors import BadInput, Fault
from decapod_git.git.repo import Repo
from decapod_git.ledger.events import Entry, Event, Rejected, encode_log
from decapod_git.ledger.state import DamagedStream, State
from decapod_git.text import count

if TYPE_CHECKING:
    from sqlite3 import Connection

FORMAT = 1
PREFIX = "refs/decapod/"
LOG_FILE = "events.jsonl"
MIB = 1024 * 1024
MOST_RECORD_BYTES = 8 * MIB
MOST_LOG_BYTES = 128 * MIB
ABRIDGED = f"more events are in {LOG_FILE}."
_MOST_SENTENCES = 50
_MOST_FORMAT_DIGITS = 9
# A merge cannot be refused for its size, so a write gets half the room that a fetched record has.
_MOST_WRITTEN_BYTES = MOST_RECORD_BYTES // 2
# A record that is over that limit already can still take a small change.
_SMALL_GROWTH_BYTES = 4096

Files = Mapping[str, bytes | None]


class UnknownEvent(msgspec.ValidationError):
    """The event has a type that this release does not know."""


class Indexer(msgspec.Struct, frozen=True):
    """How to index a folder. `update` is given path -> content, or None for a removed file.

    `build` is for an index that has a quicker way to begin than `schema`, then `update` for each
    batch of files. It must come to the same.
    """

    name: str
    folder: str
    schema: Sequence[str]
    update: Callable[["Connection", Files], None]
    build: Callable[["Connection", Iterable[Files]], None] | None = None


class Grammar(msgspec.Struct, frozen=True):
    """A stream's events, and the pure function that applies one.

    `apply` raises Rejected before changing anything, or returns the values it wrote over unseen.
    `newer_fields` are those of its records that an older release of this format never sets.
    """

    events: Sequence[type[Event]]
    apply: Callable[[State, str, Any], dict[str, Any] | None]
    newer_fields: Sequence[str] = ()


class Stream(msgspec.Struct, frozen=True):
    """One subject's log. `grammar` is a function, so that a read need not import the events."""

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
        tag = entry.body.get("type")
        for kind in self.grammar().events:
            if kind.__struct_config__.tag == tag:
                return msgspec.convert(entry.body, kind)
        raise UnknownEvent(f"the event type {tag!r} is unknown; a newer release may know it")

    def sentence(self, entry: Entry) -> str:
        try:
            sentence = self.event(entry).sentence(entry.id)
        except msgspec.ValidationError:
            sentence = f"An event of the type {entry.body.get('type')!r}"
        if entry.rejected:
            return f"Rejected: {sentence}"
        return sentence

    def judge(self, state: State, entry: Entry) -> Entry:
        """Apply an event from another log. One that was rejected there stays rejected."""
        event = self.event(entry)
        if entry.rejected:
            return entry
        try:
            replaced = self.grammar().apply(state, entry.id, event)
        except Rejected as rejection:
            return Entry(entry.id, entry.body, rejected=rejection.message)
        return Entry(entry.id, entry.body, replaced=replaced)


def require_writable(state: State) -> None:
    """Raise unless this release knows the stream's format."""
    if state.commit is None:
        return
    stated = (state.stored("FORMAT") or b"").strip()
    if not stated.isdigit() or len(stated) > _MOST_FORMAT_DIGITS:
        raise DamagedStream(state.stream, state.commit, "it has no readable FORMAT file")
    if int(stated) > FORMAT:
        raise Fault(
            "newer_format",
            f"The {state.stream} stream is in format {int(stated)} (commit {state.commit}), "
            f"and this release writes format {FORMAT}. Upgrade git-decapod.",
        )


def write_commit(
    repo: Repo,
    stream: Stream,
    state: State,
    entries: Sequence[Entry],
    author: str,
    merged: str | None = None,
) -> str:
    """Commit `entries` and the state after them on top of `state.commit`. No ref moves."""
    from decapod_git.git.writer import ObjectWriter

    files = state.take_files()
    if not merged:
        _require_small_records(state, files)
    files[LOG_FILE] = _log_within_limit(entries)
    if state.commit is None:
        files |= {"FORMAT": b"%d\n" % FORMAT, "README.md": stream.readme.encode()}
        base = None
    else:
        base = repo.tree_of(state.commit)
    message = _commit_message(stream, entries, is_merge=bool(merged))
    parents = [oid for oid in (state.commit, merged) if oid]
    writer = ObjectWriter(repo)
    tree = writer.tree(base, files)
    assert tree
    commit = writer.commit(tree, parents, message, author, int(time.time()))
    writer.flush()
    return commit


def _require_small_records(state: State, files: Files) -> None:
    for path, content in files.items():
        size = len(content or b"")
        size_before = len(state.stored(path) or b"")
        if size > _MOST_WRITTEN_BYTES and size > size_before + _SMALL_GROWTH_BYTES:
            limit = f"{_MOST_WRITTEN_BYTES // MIB} MiB"
            raise BadInput("too_large", f"{path} would pass the limit of {limit} for one record.")


def _log_within_limit(entries: Sequence[Entry]) -> bytes:
    log = encode_log(entries)
    if len(log) > MOST_LOG_BYTES:
        limit = f"{MOST_LOG_BYTES // MIB} MiB"
        raise BadInput("too_large", f"These events pass the limit of {limit} for one transaction.")
    return log


def _commit_message(stream: Stream, entries: Sequence[Entry], *, is_merge: bool) -> str:
    sentences = [stream.sentence(entry) for entry in entries]
    dated = [entry for entry in entries if "at" in entry.body]
    if is_merge:
        subject = f"Merge {count(len(entries), 'event')} written elsewhere"
    elif dated == [entries[-1]]:
        # Repeatable events are summed up by the dated one after them.
        subject = sentences.pop()
    else:
        subject = sentences.pop(0)
    # The message is kept short, since git inflates the whole commit for each file read from it.
    body = sentences[: _MOST_SENTENCES - 1]
    if len(body) < len(sentences):
        body.append(f"{len(sentences) - len(body)} {ABRIDGED}")
    return "\n".join([subject, "", *body]).strip()
