"""Keeping users' text as text: on a terminal, in a commit subject, in a branch name."""

import re
from collections.abc import Sequence

from decapod_git.errors import BadInput

# Control characters, the overrides that reorder a line on screen, and the surrogates of undecodable file names.
_UNSAFE = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"


def printable(text: str) -> str:
    """Spell out whatever a terminal would obey instead of showing."""
    return re.sub(_UNSAFE, lambda found: found[0].encode("unicode_escape").decode(), text.replace("\r\n", "\n"))


def one_line(text: str, width: int = 100) -> str:
    line = printable(" ".join(text.split()))
    return line if len(line) <= width else line[: width - 1] + "…"


def indented(text: str) -> str:
    return "\n".join(f"    {line}" for line in text.splitlines())


def slug(text: str, width: int = 32) -> str:
    """A piece of a branch or folder name. Empty if the text has no ASCII letter or digit."""
    return "-".join(re.findall("[a-z0-9]+", text.lower()))[:width].strip("-")


def some(items: Sequence[str], most: int = 8) -> str:
    shown = ", ".join(one_line(item) for item in items[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most} more"


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def suggestion(word: str, known: Sequence[str]) -> str:
    from difflib import get_close_matches

    by_lower_case = {one.lower(): one for one in known}
    nearest = get_close_matches(word.lower(), by_lower_case, n=1, cutoff=0.5)
    return f" Did you mean `{by_lower_case[nearest[0]]}`?" if nearest else ""


def required(text: str, what: str) -> str:
    if not text.strip():
        raise BadInput("bad_params", f"{what} is empty.")
    return text
