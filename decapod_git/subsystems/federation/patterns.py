"""A decision's forbidden patterns. RE2 matches in linear time, so that no pattern can hang a hook."""

import re
from collections.abc import Callable

from decapod_git.errors import BadInput
from decapod_git.text import one_line

# Linear, but in the size of the pattern too.
_MOST_INSTRUCTIONS = 1000
# A plain character, a simple escape, a set or a group with nothing nested in it; and what repeats it.
_PIECE = r"(\\\W|\\[bBsSdDwW]|\[\^?(?:\\\W|\\[sdw]|[^\[\]\\])+\]|\((?!\?)(?:\\\W|[^()\[\\])*\)|[^\\()\[\]{}*+?])([*+?]*)"


def compiled(pattern: str) -> Callable[[bytes], object]:
    import re2

    options = re2.Options()
    options.log_errors = False
    try:
        program = re2.compile(pattern.encode(), options)
    except re2.error as error:
        reason = error.args[0].decode(errors="replace")
        message = f"`{one_line(pattern)}` cannot be used: {reason}. Patterns are RE2's: no lookaround, no backreference."
        raise BadInput("bad_pattern", message) from None
    if program.programsize > _MOST_INSTRUCTIONS:
        raise BadInput(
            "bad_pattern",
            f"`{one_line(pattern)}` is too large. Repeat less, or split it into several.",
        )
    search: Callable[[bytes], object] = program.search
    return search


def telltales(pattern: str) -> list[str]:
    """Words of which every matching line has one, for git to search for. Empty if the pattern is not that simple."""
    pieces = re.findall(_PIECE, pattern, re.ASCII)
    if "".join(piece + repeat for piece, repeat in pieces) != pattern:
        return []
    plain = "".join(
        piece if re.fullmatch(r"[\w|]", piece + repeat, re.ASCII) else " "
        for piece, repeat in pieces
    )
    words = [max(branch.split(), key=len, default="") for branch in plain.split("|")]
    return (
        words if all(words) and not any(piece == "|" and repeat for piece, repeat in pieces) else []
    )
