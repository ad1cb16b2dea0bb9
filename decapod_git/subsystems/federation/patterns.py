"""A decision's forbidden patterns. RE2 matches in linear time, so none can hang a hook."""

import re
from collections.abc import Callable

from decapod_git.errors import BadInput
from decapod_git.text import one_line

# Linear, but in the size of the pattern too.
_MOST_INSTRUCTIONS = 1000
_ATOM = "|".join(
    [
        r"\\\W",  # escaped punctuation
        r"\\[bBsSdDwW]",  # a boundary or a class
        r"\[\^?(?:\\\W|\\[sdw]|[^\[\]\\])+\]",  # a set, with nothing nested in it
        r"\((?!\?)(?:\\\W|[^()\[\\])*\)",  # a group, with no flags and nothing nested in it
        r"[^\\()\[\]{}*+?]",  # a plain character
    ]
)
_ATOM_AND_REPEAT = f"({_ATOM})([*+?]*)"


def compiled(pattern: str) -> Callable[[bytes], object]:
    """The pattern's search function. Raises BadInput for a pattern that cannot be used."""
    import re2

    options = re2.Options()
    options.log_errors = False
    try:
        program = re2.compile(pattern.encode(), options)
    except re2.error as error:
        reason = error.args[0].decode(errors="replace")
        raise BadInput(
            "bad_pattern",
            f"`{one_line(pattern)}` cannot be used: {reason}. "
            "Patterns are RE2's: no lookaround, no backreference.",
        ) from None
    if program.programsize > _MOST_INSTRUCTIONS:
        raise BadInput(
            "bad_pattern",
            f"`{one_line(pattern)}` is too large. Repeat less, or split it into several.",
        )
    search: Callable[[bytes], object] = program.search
    return search


def telltales(pattern: str) -> list[str]:
    """Words for git to search for: every matching line has one of them.

    Empty if the pattern is not simple enough to tell.
    """
    pieces = re.findall(_ATOM_AND_REPEAT, pattern, re.ASCII)
    if "".join(atom + repeat for atom, repeat in pieces) != pattern:
        return []
    # The pattern with a blank for all that a matching line need not have literally.
    literal = ""
    for atom, repeat in pieces:
        if atom == "|" and repeat:
            return []
        if not repeat and re.fullmatch(r"[\w|]", atom, re.ASCII):
            literal += atom
        else:
            literal += " "
    longest = []
    for alternative in literal.split("|"):
        words = alternative.split()
        if not words:
            return []
        longest.append(max(words, key=len))
    return longest
