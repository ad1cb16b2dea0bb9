"""One file's patch, as numbered lines to colour."""

import re
from typing import Literal, NamedTuple

_HUNK_HEADER = re.compile(r"@@ -(\d+)\S* \+(\d+)\S* @@")
# The file's own heading on the page says what git's other header lines do.
_TOLD_HEADERS = ("old mode", "new mode", "new file mode", "deleted file mode")
_ORDINARY_FILE = "file mode 100644"


class Line(NamedTuple):
    """`number` is in the old file for a removed line, and else in the new one."""

    kind: Literal["added", "removed", "same", "remark"]
    number: int | None
    text: str


def of(patch: str) -> list[Line]:
    lines = []
    old = new = 0
    is_in_hunk = False
    for line in patch.removesuffix("\n").split("\n"):
        # Without the sign, a change of line endings would look like no change.
        text = line[1:].replace("\r", "␍")
        if hunk := _HUNK_HEADER.match(line):
            old, new = int(hunk[1]), int(hunk[2])
            is_in_hunk = True
            lines.append(Line("remark", None, line))
        elif line.startswith("diff --git "):
            is_in_hunk = False
        elif not is_in_hunk:
            if line.startswith(_TOLD_HEADERS) and not line.endswith(_ORDINARY_FILE):
                lines.append(Line("remark", None, line))
        elif line.startswith("+"):
            lines.append(Line("added", new, text))
            new += 1
        elif line.startswith("-"):
            lines.append(Line("removed", old, text))
            old += 1
        elif line.startswith("\\"):
            lines.append(Line("remark", None, line))
        else:
            lines.append(Line("same", new, text))
            old += 1
            new += 1
    return lines
