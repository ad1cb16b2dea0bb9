"""Fragments as text."""

from collections.abc import Sequence

from decapod_git.reports import Fragment
from decapod_git.text import indented, one_line

_MOST_POINTED_AT = 6


def whole(one: Fragment) -> str:
    kind = one.kind
    if one.binding:
        kind += ", binding"
    citation = f"{kind}: {one_line(one.ref, 300)}"
    return f"{one_line(one.title)}  [{citation}]\n{indented(one.excerpt)}"


def pointers(fragments: Sequence[Fragment]) -> list[str]:
    """The project's own fragments, a line each, for an answer that has more to say."""
    own = [one for one in fragments if one.kind != "constitution"][:_MOST_POINTED_AT]
    if not own:
        return []
    lines = [f"  {one_line(one.ref, 60)}  {one_line(one.title, 80)}" for one in own]
    return ["Bear in mind (`git decapod context` gives the text):", *lines]
