"""Checking a stream by replaying it: every id, every verdict, and every file of every commit."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

import msgspec

from decapod_git.errors import Fault
from decapod_git.git import history
from decapod_git.git.history import FileChange
from decapod_git.git.repo import Repo
from decapod_git.ledger import log
from decapod_git.ledger.events import Entry, decode_log, digest
from decapod_git.ledger.state import DamagedStream, State
from decapod_git.ledger.stream import (
    LOG_FILE,
    MIB,
    MOST_LOG_BYTES,
    MOST_RECORD_BYTES,
    Stream,
    UnknownEvent,
    require_writable,
)

_COMMITS_AT_A_TIME = 200
_MOST_COMMIT_BYTES = 1024 * MIB
_BESIDE_THE_STATE = {LOG_FILE, "FORMAT", "README.md"}


class _Wrong(Exception):
    """What is wrong with the commit being replayed."""


def verify(repo: Repo, stream: Stream, tip: str, trusted: str | None = None) -> int:
    """Raise DamagedStream unless all that `tip` adds to `trusted` follows from its events.

    Gives the number of those events.
    """
    if tip == trusted:
        return 0
    if not repo.objects.has_commit(tip):
        raise DamagedStream(stream.name, tip, "it is not a commit")
    if trusted:
        _, commits = log.fork(repo, trusted, tip)
    else:
        commits = history.first_parents(repo, tip)[::-1]
    if not commits:
        return 0
    _require_known_format(repo, stream, tip)
    start = repo.objects.first_parent(commits[0])
    replay = _Replay(repo, stream, start)
    for commit, changes in _with_changes(repo, start, commits):
        try:
            replay.check(commit, changes)
        except UnknownEvent as unknown:
            refusal = f"Commit {commit} of the {stream.name} stream is refused: {unknown}."
            raise Fault("newer_format", f"{refusal} Upgrade git-decapod.") from None
        except (_Wrong, msgspec.DecodeError, UnicodeError, RecursionError) as wrong:
            raise DamagedStream(stream.name, commit, str(wrong)) from None
    return replay.events


def _require_known_format(repo: Repo, stream: Stream, tip: str) -> None:
    stated = repo.objects.info(f"{tip}:FORMAT")
    if stated and stated.size > MOST_RECORD_BYTES:
        raise DamagedStream(stream.name, tip, "its FORMAT file is oversized")
    require_writable(State(repo.objects, stream.name, tip))


def _with_changes(
    repo: Repo, start: str | None, commits: Sequence[str]
) -> Iterator[tuple[str, list[FileChange]]]:
    pairs = list(zip(commits, [start, *commits], strict=False))
    for first in range(0, len(pairs), _COMMITS_AT_A_TIME):
        batch = pairs[first : first + _COMMITS_AT_A_TIME]
        yield from history.changes_by_commit(repo, batch).items()


class _Replay:
    """Checks, in order, the commits that follow the trusted commit `start`."""

    def __init__(self, repo: Repo, stream: Stream, start: str | None) -> None:
        self.events = 0
        self._repo = repo
        self._stream = stream
        self._state = State(repo.objects, stream.name, start)
        self._seen: set[str] = set()
        # The trusted log is long, so its ids are read only if an event may repeat one of them.
        self._unread_tip = start
        self._latest = ""
        if start:
            self._latest = max(_times(log.entries(repo, stream, [start])), default="")

    def check(self, commit: str, changes: Sequence[FileChange]) -> None:
        _require_plain_and_small(self._repo, changes)
        files = history.new_contents(self._repo, changes)
        entries = decode_log(files.get(LOG_FILE) or b"")
        times = _times(entries)
        if self._unread_tip and self._may_repeat(commit, times):
            trusted = log.whole(self._repo, self._stream, self._unread_tip)
            self._seen.update(entry.id for entry in trusted)
            self._unread_tip = None
        self._latest = max([self._latest, *times])
        _apply(self._stream, self._state, entries, self._seen)
        newer_fields = self._stream.grammar().newer_fields
        if newer_fields and self._is_merge(commit):
            _take_as_written(self._state, files, newer_fields)
        _compare(self._state, files)
        self.events += len(entries)

    def _is_merge(self, commit: str) -> bool:
        return len(self._repo.objects.commit(commit).parents) > 1

    def _may_repeat(self, commit: str, times: Sequence[str]) -> bool:
        """Only an event that is no newer than those before it can be a repeat."""
        if not times or min(times) > self._latest:
            return False
        return not self._is_merge(commit)


def _times(entries: Iterable[Entry]) -> list[str]:
    return [str(entry.body["at"]) for entry in entries if "at" in entry.body]


def _require_plain_and_small(repo: Repo, changes: Sequence[FileChange]) -> None:
    """This comes before reading, so that an oversized file is never held in memory."""
    for change in changes:
        if change.new and not change.new.startswith("100644 "):
            raise _Wrong(f"{change.path} is not a plain file")
    blobs = {change.path: change.blob for change in changes if change.blob}
    total = 0
    for path, info in zip(blobs, repo.objects.info_many(list(blobs.values())), strict=True):
        if info is None:
            raise _Wrong(f"{path} is missing")
        limit = MOST_LOG_BYTES if path == LOG_FILE else MOST_RECORD_BYTES
        total += info.size
        if info.size > limit or total > _MOST_COMMIT_BYTES:
            limits = f"the limit is {limit // MIB} MiB, 1 GiB a commit"
            raise _Wrong(f"{path} is oversized ({info.size} bytes; {limits})")


def _apply(stream: Stream, state: State, entries: Sequence[Entry], seen: set[str]) -> None:
    if not entries:
        raise _Wrong(f"it adds no events in {LOG_FILE}")
    for entry in entries:
        if digest(entry.body) != entry.id:
            raise _Wrong(f"the event {entry.id[:12]} does not have the hash that it states")
        if entry.id in seen:
            raise _Wrong(f"the event {entry.id[:12]} is in the log twice")
        seen.add(entry.id)
        reason = stream.judge(state, entry).rejected
        if reason and not entry.rejected:
            raise _Wrong(
                f"the event {entry.id[:12]} is given as accepted but does not apply ({reason})"
            )


def _take_as_written(
    state: State, files: Mapping[str, bytes | None], fields: Sequence[str]
) -> None:
    """An older release may have made this merge, and replayed our events without those fields."""
    for path, record in state.take_changes().items():
        content = files.get(path) or state.stored(path)
        if content and isinstance(record, msgspec.Struct):
            written = msgspec.json.decode(content, type=type(record))
            values = {name: getattr(written, name) for name in fields}
            record = msgspec.structs.replace(record, **values)
        state.put(path, record)


def _compare(state: State, files: Mapping[str, bytes | None]) -> None:
    """Check that the files which a commit changes are just those that its events change."""
    expected = state.take_changes()
    paths = (files.keys() - _BESIDE_THE_STATE) | expected.keys()
    for path in sorted(paths):
        content = files[path] if path in files else state.stored(path)
        if path not in expected or not _holds(content, expected[path]):
            raise _Wrong(f"{path} does not follow from its events")
        state.committed(path, content)


def _holds(content: bytes | None, record: msgspec.Struct | bytes | None) -> bool:
    if content and isinstance(record, msgspec.Struct):
        # Only the fields that this release knows are compared, so that a newer one may add more.
        return msgspec.json.decode(content, type=type(record)) == record
    return content == record
