"""Keeping users' text as text: on a terminal, in a commit subject, in a branch name."""

import re
from collections.abc import Sequence

from decapod_git.errors import BadInput, Step

# Control characters, overrides that reorder a line on screen, and undecodable bytes of file names.
_UNSAFE = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"


def printable(text: str) -> str:
    """Spell out whatever a terminal would obey instead of showing."""
    # Most text needs nothing, and the pattern is slow to compile.
    if text.replace("\n", "").isprintable():
        return text
    return re.sub(_UNSAFE, _spelled_out, text.replace("\r\n", "\n"))


def _spelled_out(found: re.Match[str]) -> str:
    return found[0].encode("unicode_escape").decode()


def one_line(text: str, width: int = 100) -> str:
    """The text on one printable line, cut to `width`."""
    line = printable(" ".join(text.split()))
    if len(line) <= width:
        return line
    return line[: width - 1] + "…"


def indented(text: str) -> str:
    return "\n".join(f"    {line}" for line in text.splitlines())


def slug(text: str, width: int = 32) -> str:
    """A piece of a branch or folder name. Empty if the text has no ASCII letter or digit."""
    words = re.findall("[a-z0-9]+", text.lower())
    return "-".join(words)[:width].strip("-")


def some(items: Sequence[str], most: int = 8) -> str:
    """The first items with commas between them, and the number of the rest."""
    shown = ", ".join(one_line(item) for item in items[:most])
    if len(items) <= most:
        return shown
    return f"{shown} and {len(items) - most} more"


def count(number: int, noun: str) -> str:
    """As in "1 task" and "2 tasks"."""
    if number == 1:
        return f"{number} {noun}"
    return f"{number} {noun}s"


def suggestion(word: str, known: Sequence[str]) -> str:
    """A sentence to add to an error, which offers the nearest known word. Empty if none is near."""
    from difflib import get_close_matches

    by_lower_case = {one.lower(): one for one in known}
    nearest = get_close_matches(word.lower(), by_lower_case, n=1, cutoff=0.5)
    if not nearest:
        return ""
    return f" Did you mean `{by_lower_case[nearest[0]]}`?"


def required(text: str, what: str) -> str:
    """The text, unless it is blank."""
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
    """Encoded JSON, with escapes for the other characters that some readers split lines at."""
    if encoded.isascii():
        return encoded
    for separator in "\x85\u2028\u2029":
        encoded = encoded.replace(separator.encode(), b"\\u%04x" % ord(separator))
    return encoded


def listing(rows: Sequence[str], total: int, nothing: str) -> str:
    """The rows, then a line that says how many of the total they are; or `nothing`."""
    if not rows:
        return nothing
    footer = f"{len(rows)} of {total}"
    if total > len(rows):
        footer += f"; --limit 0 shows all {total}"
    return "\n".join([*rows, footer])


def without_colour(text: str) -> str:
    """The text without a terminal's codes for colours, cursor moves and links."""
    return re.sub(r"\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(\x07|\x1b\\)|\(B)", "", text)
