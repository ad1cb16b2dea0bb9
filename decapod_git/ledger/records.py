"""The records that an index is made of, from git or from what this call already holds."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from typing import TypeVar

from decapod_git import globs
from decapod_git.errors import Fault
from decapod_git.git import history
from decapod_git.git.repo import Repo
from decapod_git.ledger.state import State
from decapod_git.ledger.stream import MIB, Files

_RECORDS_AT_A_TIME = 5000
# A first command often builds two indexes of one folder. Up to this size it is read only once.
_MOST_KEPT_BYTES = 16 * MIB

T = TypeVar("T")


class Gone(Exception):
    """Git no longer has the older commit, or its files."""


def every(repo: Repo, state: State, folder: str) -> Generator[Files, None, None]:
    """All the files under the folder, in batches."""
    if state.commit is None:
        return
    if folder in state.whole_folders:
        yield from state.whole_folders[folder]
        return
    from decapod_git.git import folders

    kept: list[Files] = []
    size = 0
    with closing(folders.files_under(repo, state.commit, folder)) as batches:
        for batch in batches:
            size += sum(len(content) for content in batch.values() if content)
            kept.append(batch)
            if size > _MOST_KEPT_BYTES:
                kept.clear()
            yield batch
    if size <= _MOST_KEPT_BYTES:
        state.whole_folders[folder] = kept


def changed(repo: Repo, state: State, folder: str, since: str | None) -> Iterator[Files]:
    """The files under the folder that differ from those at `since`, in batches."""
    write = state.write
    if write and write.parent == since:
        for paths in _batches(sorted(globs.select([folder], write.files))):
            yield {path: write.files[path] for path in paths}
        return
    if not since or not str(since).isalnum() or not repo.objects.has_commit(since):
        raise Gone
    try:
        changes = history.changes(repo, since, state.commit, [folder])
    except Fault:
        raise Gone from None
    for batch in _batches(changes):
        yield history.new_contents(repo, batch)


def _batches(items: Sequence[T]) -> Iterator[Sequence[T]]:
    for start in range(0, len(items), _RECORDS_AT_A_TIME):
        yield items[start : start + _RECORDS_AT_A_TIME]
