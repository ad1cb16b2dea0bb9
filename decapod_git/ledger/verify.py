"""Checking a stream by replaying it: every id, every verdict, and every file of every commit."""

from collections.abc import Mapping, Sequence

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
    MOST_LOG_BYTES,
    MOST_RECORD_BYTES,
    Stream,
    UnknownEvent,
    require_writable,
)

_COMMITS_AT_A_TIME = 200
_MOST_COMMIT_BYTES = 1 << 30
_BESIDE_THE_STATE = {LOG_FILE, "FORMAT", "README.md"}


class _Wrong(Exception):
    """What is wrong with the commit being replayed."""


def verify(repo: Repo, stream: Stream, tip: str, trusted: str | None = None) -> int:
    """Raise DamagedStream unless all that `tip` adds to `trusted` follows from its events. Gives their number."""
    if tip == trusted:
        return 0
    if not repo.objects.has_commit(tip):
        raise DamagedStream(stream.name, tip, "it is not a commit")
    commits = log.fork(repo, trusted, tip)[1] if trusted else history.first_parents(repo, tip)[::-1]
    if not commits:
        return 0
    if (stated := repo.objects.info(f"{tip}:FORMAT")) and stated.size > MOST_RECORD_BYTES:
        raise DamagedStream(stream.name, tip, "its FORMAT file is oversized")
    require_writable(State(repo.objects, stream.name, tip))
    start = next(iter(repo.objects.commit(commits[0]).parents), None)
    state = State(repo.objects, stream.name, start)
    seen: set[str] = set()
    older: set[str] = set()
    latest = max(
        (
            str(entry.body.get("at", ""))
            for entry in log.entries(repo, stream, [start] if start else [])
        ),
        default="",
    )
    pairs = list(zip(commits, [start, *commits], strict=False))
    for first in range(0, len(pairs), _COMMITS_AT_A_TIME):
        for commit, changes in history.changes_by_commit(
            repo, pairs[first : first + _COMMITS_AT_A_TIME]
        ).items():
            try:
                files = _read(repo, changes)
                entries = decode_log(files.get(LOG_FILE) or b"")
                # Only an event that is older than the one before it can be a repeat from the trusted part of the log.
                times = [str(entry.body["at"]) for entry in entries if "at" in entry.body]
                if (
                    start
                    and not older
                    and times
                    and min(times) <= latest
                    and len(repo.objects.commit(commit).parents) < 2
                ):
                    older = {entry.id for entry in log.whole(repo, stream, start)}
                    seen |= older
                latest = max([latest, *times])
                _replay(stream, state, entries, seen)
                _compare(state, files)
            except UnknownEvent as unknown:
                message = f"Commit {commit} of the {stream.name} stream is refused: {unknown}. Upgrade git-decapod."
                raise Fault("newer_format", message) from None
            except (_Wrong, msgspec.DecodeError, UnicodeError, RecursionError) as wrong:
                raise DamagedStream(stream.name, commit, str(wrong)) from None
    return len(seen) - len(older)


def _read(repo: Repo, changes: Sequence[FileChange]) -> dict[str, bytes | None]:
    """Sizes are checked first, so that an oversized file is never held in memory."""
    blobs = {change.path: change.blob for change in changes if change.blob}
    if odd := [
        change.path for change in changes if change.new and not change.new.startswith("100644 ")
    ]:
        raise _Wrong(f"{odd[0]} is not a plain file")
    total = 0
    for path, info in zip(blobs, repo.objects.info_many(list(blobs.values())), strict=True):
        if info is None:
            raise _Wrong(f"{path} is missing")
        limit = MOST_LOG_BYTES if path == LOG_FILE else MOST_RECORD_BYTES
        total += info.size
        if info.size > limit or total > _MOST_COMMIT_BYTES:
            raise _Wrong(
                f"{path} is oversized ({info.size} bytes; the limit is {limit >> 20} MiB, 1 GiB a commit)"
            )
    contents = dict(zip(blobs, repo.objects.read_many(list(blobs.values())), strict=True))
    return {change.path: contents.get(change.path) for change in changes}


def _replay(stream: Stream, state: State, entries: Sequence[Entry], seen: set[str]) -> None:
    if not entries:
        raise _Wrong(f"it adds no events in {LOG_FILE}")
    for entry in entries:
        if digest(entry.body) != entry.id:
            raise _Wrong(f"the event {entry.id[:12]} does not have the hash that it states")
        if entry.id in seen:
            raise _Wrong(f"the event {entry.id[:12]} is in the log twice")
        seen.add(entry.id)
        if (reason := stream.judge(state, entry).rejected) and not entry.rejected:
            raise _Wrong(
                f"the event {entry.id[:12]} is given as accepted but does not apply ({reason})"
            )


def _compare(state: State, files: Mapping[str, bytes | None]) -> None:
    expected = state.take_changes()
    for path in sorted((files.keys() - _BESIDE_THE_STATE) | expected.keys()):
        content = files[path] if path in files else state.stored(path)
        record = expected.get(path)
        # Records are compared in the fields that this release knows, so that a newer one may add more.
        found = (
            msgspec.json.decode(content, type=type(record))
            if content and isinstance(record, msgspec.Struct)
            else content
        )
        if path not in expected or found != record:
            raise _Wrong(f"{path} does not follow from its events")
        state.committed(path, content)
