"""Keeping users' text as text: on a terminal, in a commit subject, in a branch name."""

import re
from collections.abc import Sequence

from decapod_git.errors import BadInput, Step

# Control characters, the overrides that reorder a line on screen, and the surrogates of undecodable file names.
_UNSAFE = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"


def printable(text: str) -> str:
    """Spell out whatever a terminal would obey instead of showing."""
    if text.replace(
        "\n", ""
    ).isprintable():  # and then the pattern, which is slow to compile, is not needed
        return text
    return re.sub(
        _UNSAFE,
        lambda found: found[0].encode("unicode_escape").decode(),
        text.replace("\r\n", "\n"),
    )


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


def the_one(
    ids: Sequence[str], typed: str, noun: str, steps: Sequence[Step], hint: str = ""
) -> str:
    """The only one of the ids that `typed` may mean."""
    if len(ids) > 1:
        raise BadInput("ambiguous_id", f"`{one_line(typed)}` is ambiguous: it matches {some(ids)}.")
    if not ids:
        raise BadInput("unknown_id", f"There is no {noun} `{one_line(typed)}`.{hint}", steps)
    return ids[0]


def json_line(encoded: bytes) -> bytes:
    """With escapes for the other characters that some readers split lines at."""
    for separator in "\x85\u2028\u2029":
        encoded = encoded.replace(separator.encode(), b"\\u%04x" % ord(separator))
    return encoded


def listing(rows: Sequence[str], total: int, nothing: str) -> str:
    more = f"; --limit 0 shows all {total}" if total > len(rows) else ""
    return "\n".join([*rows, f"{len(rows)} of {total}{more}"]) if rows else nothing
