"""A decision's forbidden patterns. RE2 matches in linear time, so that no pattern can hang a hook."""

from collections.abc import Callable

from decapod_git.errors import BadInput
from decapod_git.text import one_line

# Linear, but in the size of the pattern too.
_MOST_INSTRUCTIONS = 1000


def compiled(pattern: str) -> Callable[[bytes], object]:
    import re2

    options = re2.Options()
    options.log_errors = False
    try:
        program = re2.compile(pattern.encode(), options)
    except re2.error as error:
        reason = error.args[0].decode(errors="replace")
        message = (
            f"`{one_line(pattern)}` cannot be used: {reason}. Patterns are RE2's: no lookaround, no backreference."
        )
        raise BadInput("bad_pattern", message) from None
    if program.programsize > _MOST_INSTRUCTIONS:
        raise BadInput("bad_pattern", f"`{one_line(pattern)}` is too large. Repeat less, or split it into several.")
    search: Callable[[bytes], object] = program.search
    return search
