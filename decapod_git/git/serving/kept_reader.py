"""A reader that does not ask twice for the same file of the same commit."""

import re
from collections.abc import Iterator, Sequence

from decapod_git.git.process import Worktree
from decapod_git.git.reader import ObjectReader

_FILE_OF_A_COMMIT = re.compile(r"([0-9a-f]{40}|[0-9a-f]{64}):")
_MOST_BYTES = 4 << 20
# Reading more than this at once is no query but a pass over the ledger, as for its index.
_MOST_AT_ONCE = 256


class KeptReader(ObjectReader):
    """An object asked for by its own id is always read, so `fsck` sees what is on the disk."""

    def __init__(self, worktree: Worktree) -> None:
        super().__init__(worktree)
        self._files: dict[str, bytes] = {}
        self._bytes = 0

    def read_many(self, names: Sequence[str]) -> Iterator[bytes | None]:
        if len(names) > _MOST_AT_ONCE or not all(map(_FILE_OF_A_COMMIT.match, names)):
            return super().read_many(names)
        found: dict[str, bytes | None] = {name: self._files.get(name) for name in names}
        unknown = [name for name, content in found.items() if content is None]
        for name, content in zip(unknown, super().read_many(unknown), strict=True):
            found[name] = content
            if content is not None:
                self._keep(name, content)
        return (found[name] for name in names)

    def _keep(self, name: str, content: bytes) -> None:
        self._files[name] = content
        self._bytes += len(name) + len(content)
        if self._bytes > _MOST_BYTES:
            self._files.clear()
            self._bytes = 0
