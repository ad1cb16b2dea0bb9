"""Finding the old assertions that a change deletes, alters or loosens."""

import re
from collections import Counter
from collections.abc import Sequence

_ASSERTING = re.compile(rb"assert|expect|t\.(Error|Fatal)", re.IGNORECASE)


def _lines(content: bytes) -> list[tuple[int, bytes]]:
    numbered = enumerate(content.split(b"\n"), 1)
    return [
        (number, b"".join(line.split())) for number, line in numbered if _ASSERTING.search(line)
    ]


def weakened(sources: Sequence[tuple[str, bytes, bytes]]) -> list[tuple[str, int]]:
    """The path and old line of each."""
    left = Counter(line for _, _, new in sources for _, line in _lines(new))
    found = []
    for path, old, _ in sources:
        for number, line in _lines(old):
            left[line] -= 1
            if left[line] < 0:
                found.append((path, number))
    return found
