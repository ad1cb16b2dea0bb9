"""Reading a stream's log: the events of a tip's first-parent chain."""

from collections.abc import Iterator, Sequence

import msgspec

from decapod_git.git import history
from decapod_git.git.repo import Repo
from decapod_git.ledger.events import Entry, decode_log
from decapod_git.ledger.state import DamagedStream
from decapod_git.ledger.stream import ABRIDGED, LOG_FILE, Stream


def entries(repo: Repo, stream: Stream, commits: Sequence[str]) -> Iterator[Entry]:
    for commit, content in zip(
        commits, repo.objects.read_many([f"{c}:{LOG_FILE}" for c in commits]), strict=True
    ):
        if content is None:
            raise DamagedStream(stream.name, commit, f"it has no {LOG_FILE}")
        try:
            yield from decode_log(content)
        except msgspec.DecodeError as error:
            raise DamagedStream(
                stream.name, commit, f"its {LOG_FILE} is malformed ({error})"
            ) from None


def whole(
    repo: Repo, stream: Stream, tip: str | None, mentioning: str | None = None
) -> Iterator[Entry]:
    """Oldest first. `mentioning` skips the commits whose message lacks that text."""
    texts = [mentioning, ABRIDGED] if mentioning else []
    return entries(repo, stream, history.first_parents(repo, tip, texts)[::-1] if tip else [])


def fork(repo: Repo, left: str | None, right: str | None) -> tuple[list[str], list[str]]:
    """The commits of each first-parent chain since the two parted, oldest first.

    The chains are walked in step, because git's own range walks trust commit dates and clones' clocks differ.
    """
    chains: tuple[dict[str, None], dict[str, None]] = ({}, {})
    heads = [left, right]
    while any(heads):
        for side, commit in enumerate(heads):
            if commit is None:
                continue
            if commit in chains[1 - side]:
                other = list(chains[1 - side])
                parts = list(chains[side])[::-1], other[: other.index(commit)][::-1]
                return (parts[1], parts[0]) if side else parts
            chains[side][commit] = None
            heads[side] = next(iter(repo.objects.commit(commit).parents), None)
    return list(chains[0])[::-1], list(chains[1])[::-1]
