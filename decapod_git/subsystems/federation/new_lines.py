"""Which lines of a change are new. A line is not new for having been moved or indented."""

from collections import Counter
from collections.abc import Sequence

from msgspec import Struct

# As for git, a NUL in this many first bytes means that a file is not text.
_BYTES_SNIFFED = 8000

# A path, a line's number in that file, and its text.
Line = tuple[str, int, bytes]


class Versions(Struct, frozen=True):
    """A file's lines before and after a change."""

    path: str
    old: list[bytes]
    new: list[bytes]


def text_lines(content: bytes) -> list[bytes]:
    """A file's lines as git numbers them, in UTF-8. A binary file has none."""
    if not content or b"\0" in content[:_BYTES_SNIFFED]:
        return []
    text = content.decode("utf-8-sig", "replace").encode()
    return [line.removesuffix(b"\r") for line in text.split(b"\n")]


def _with_neighbours(lines: Sequence[bytes], index: int) -> tuple[bytes, ...]:
    return tuple(lines[max(0, index - 1) : index + 2])


def _candidates(file: Versions, surplus: Counter[bytes]) -> list[tuple[bool, bool, Line]]:
    """The lines that may be new, each after whether the file had its surroundings, and had it."""
    old_surroundings = set()
    for index, line in enumerate(file.old):
        if surplus[line.strip()] > 0:
            old_surroundings.add(_with_neighbours(file.old, index))
    old_lines = set(file.old)
    found = []
    for index, line in enumerate(file.new):
        if surplus[line.strip()] > 0:
            is_settled = _with_neighbours(file.new, index) in old_surroundings
            found.append((is_settled, line in old_lines, (file.path, index + 1, line)))
    return found


def new_lines(files: Sequence[Versions]) -> list[Line]:
    """The lines of which these files together have more than they had, by path and number."""
    surplus: Counter[bytes] = Counter()
    for file in files:
        surplus.update(line.strip() for line in file.new)
        surplus.subtract(line.strip() for line in file.old)
    candidates = []
    for file in files:
        candidates += _candidates(file, surplus)
    found = []
    # Of several equal lines, the new ones are those in new surroundings.
    for _, _, (path, number, line) in sorted(candidates):
        if surplus[line.strip()] > 0:
            surplus[line.strip()] -= 1
            found.append((path, number, line))
    return sorted(found)
