"""Translating git's glob syntax into regular expressions. `globs` is the module to use."""

import re
from collections.abc import Iterable, Sequence

NEVER = "(?!)"
STAR = "*"
SLASH = "/"

_NAMED_CLASSES = {
    "alnum": "0-9A-Za-z",
    "alpha": "A-Za-z",
    "blank": r" \t",
    "cntrl": r"\x00-\x1f\x7f",
    "digit": "0-9",
    "graph": "!-~",
    "lower": "a-z",
    "print": " -~",
    "punct": r"!-/:-@\[-`{-~",
    "space": r" \t\n\r",
    "upper": "A-Z",
    "xdigit": "0-9A-Fa-f",
}
_CLASS_MEMBER = r"(?s)\[:(?P<name>[^\]]*):\]|(?P<low>\\.|[^\\])(?:-(?P<high>\\.|[^\]\\]))?"


def tokens(glob: str) -> list[str]:
    """Split a glob into STAR, SLASH, and regular expressions that each match one character.

    A malformed glob ends in NEVER, since git matches nothing with it.
    """
    found = []
    position = 0
    while position < len(glob):
        token, position = _token_at(glob, position)
        found.append(token)
    return found


def _token_at(glob: str, position: int) -> tuple[str, int]:
    """The token that begins there, and the position after it."""
    character = glob[position]
    if character == "*":
        return STAR, position + 1
    if character == "?":
        return ".", position + 1
    if character == "[":
        return _class_at(glob, position + 1)
    if character != "\\":
        return re.escape(character), position + 1
    if position + 1 == len(glob):
        return NEVER, len(glob)
    return re.escape(glob[position + 1]), position + 2


def _class_at(glob: str, position: int) -> tuple[str, int]:
    """The class whose `[` is just before `position`, and the position after its `]`."""
    opening = "["
    if glob.startswith(("!", "^"), position):
        opening = "[^"
        position += 1
    member_pattern = re.compile(_CLASS_MEMBER)
    members: list[str] = []
    # A `]` that comes first is a member.
    while not members or not glob.startswith("]", position):
        member = member_pattern.match(glob, position)
        if member is None or member["name"] not in (None, *_NAMED_CLASSES):
            return NEVER, len(glob)
        members.append(_class_member(member))
        position = member.end()
    return opening + "".join(members) + "]", position + 1


def _class_member(member: re.Match[str]) -> str:
    if member["name"]:
        return _NAMED_CLASSES[member["name"]]
    low = member["low"][-1]
    high = low
    if member["high"]:
        # Of a range that runs backwards, git matches the first character.
        high = max(low, member["high"][-1])
    return f"{re.escape(low)}-{re.escape(high)}"


def split(items: Iterable[str], separator: str) -> list[list[str]]:
    """Like `str.split`, for a list."""
    groups: list[list[str]] = [[]]
    for item in items:
        if item == separator:
            groups.append([])
        else:
            groups[-1].append(item)
    return groups


def with_gaps(items: Iterable[str], gap: str, filler: str) -> str:
    """Join regular expressions, with any number of `filler` wherever an item is `gap`.

    What lies between two gaps is matched at its first place and never tried again. No match is
    lost by that, and it keeps a glob of many stars from taking exponential time.
    """
    first, *others = ["".join(group) for group in split(items, gap)]
    if not others:
        return first
    *middle, last = others
    settled = "".join(f"(?>{filler}*?{piece})" for piece in middle if piece)
    return f"{first}{settled}{filler}*{last}"


def file_name_regex(name: Sequence[str]) -> str:
    """What matches one name in a path, given the tokens between two slashes."""
    return with_gaps([_without_slash(token) for token in name], STAR, "[^/]")


def _without_slash(token: str) -> str:
    if token == ".":
        return "[^/]"
    if token.startswith("["):
        return f"(?!/){token}"
    return token
