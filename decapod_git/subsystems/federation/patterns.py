"""A decision's forbidden patterns. RE2 matches in linear time, so that no pattern can hang a hook."""

from collections.abc import Callable

from decapod_git.errors import BadInput
from decapod_git.text import one_line


def compiled(pattern: str) -> Callable[[bytes], object]:
    import re2

    options = re2.Options()
    options.log_errors = False
    try:
        search: Callable[[bytes], object] = re2.compile(pattern.encode(), options).search
    except re2.error as error:
        reason = error.args[0].decode(errors="replace")
        message = (
            f"`{one_line(pattern)}` cannot be used: {reason}. Patterns are RE2's: no lookaround, no backreference."
        )
        raise BadInput("bad_pattern", message) from None
    return search
