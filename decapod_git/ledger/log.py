"""Reading a stream's log: the events of a tip's first-parent chain."""

from collections.abc import Iterator, Sequence

import msgspec

from decapod_git.git import history
from decapod_git.git.repo import Repo
from decapod_git.ledger.events import Entry, decode_log
from decapod_git.ledger.state import DamagedStream
from decapod_git.ledger.stream import ABRIDGED, LOG_FILE, Stream


def entries(repo: Repo, stream: Stream, commits: Sequence[str]) -> Iterator[Entry]:
    """The events that these commits add, in that order."""
    contents = repo.objects.read_many([f"{commit}:{LOG_FILE}" for commit in commits])
    for commit, content in zip(commits, contents, strict=True):
        if content is None:
            raise DamagedStream(stream.name, commit, f"it has no {LOG_FILE}")
        try:
            yield from decode_log(content)
        except msgspec.DecodeError as error:
            problem = f"its {LOG_FILE} is malformed ({error})"
            raise DamagedStream(stream.name, commit, problem) from None


def whole(
    repo: Repo, stream: Stream, tip: str | None, mentioning: str | None = None
) -> Iterator[Entry]:
    """Every event, oldest first. `mentioning` skips the commits whose message lacks that text."""
    if not tip:
        return iter(())
    texts = []
    if mentioning:
        texts = [mentioning, ABRIDGED]
    newest_first = history.first_parents(repo, tip, texts)
    return entries(repo, stream, newest_first[::-1])


def fork(repo: Repo, left: str | None, right: str | None) -> tuple[list[str], list[str]]:
    """The commits of each first-parent chain since the two parted, oldest first.

    The chains are walked in step: git's own range walks trust commit dates, and clocks differ.
    """
    # Dicts, as sets that keep their order.
    left_chain: dict[str, None] = {}
    right_chain: dict[str, None] = {}
    shared = None
    while left or right:
        if left:
            if left in right_chain:
                shared = left
                break
            left_chain[left] = None
            left = repo.objects.first_parent(left)
        if right:
            if right in left_chain:
                shared = right
                break
            right_chain[right] = None
            right = repo.objects.first_parent(right)
    return _since(shared, list(left_chain)), _since(shared, list(right_chain))


def _since(shared: str | None, newest_first: list[str]) -> list[str]:
    """The commits that are newer than `shared`, oldest first."""
    if shared in newest_first:
        newest_first = newest_first[: newest_first.index(shared)]
    return newest_first[::-1]
