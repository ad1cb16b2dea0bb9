"""Cutting a document into headed passages, each a verbatim slice of it.

It reads Markdown, reST, and plain text with numbered headings.
"""

import codecs
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct

from decapod_git.errors import BadInput

_RULE = re.compile(r"([=\-~^*+#\"])\1{2,}")
_NUMBERED = r"((?:\d+|Appendix [A-Z]|[A-Z](?=\.\d))(?:\.\d+)*)\.?\s+[A-Z\"].{0,90}[^.,:;]"
_LONGEST_NUMBERED_HEADING = 120
_FENCE = r"`{3,}(?=[^`]*$)|~~~(?!~)"
_HASH_MARKS = r" {0,3}(#(?=\s)|#{2,6}(?=[^#]))"
# Where to cut a text, best first: before a list item, after a sentence, a line or a word.
_BOUNDARIES = (r"\n(?=\s*(?:[-*+]|\d+[.)]) )", r"(?<=[.!?])\s|(?<=。)", r"\n", r"\s")
# How many characters past a cut it takes to recognise one of those.
_LOOKAHEAD = 4


class Block(NamedTuple):
    """A paragraph, a fenced piece of code, or a heading, which has a `level`.

    `start` and `end` are offsets in the text, and `line` is the number of its first line.
    """

    start: int
    end: int
    line: int
    level: int = 0
    title: str = ""
    is_code: bool = False


class Passage(Struct, frozen=True):
    """Text that begins on line `first`, with the headings that lead to it, outermost first."""

    headings: tuple[str, ...]
    text: str
    first: int

    @property
    def last(self) -> int:
        return self.first + self.text.count("\n")

    @property
    def lines(self) -> str:
        if self.last > self.first:
            return f"L{self.first}-L{self.last}"
        return f"L{self.first}"


def decoded(content: bytes, name: str) -> str:
    """A file's text, the same whatever line ends and byte-order mark it was saved with."""
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = None
    if text is None or "\0" in text:
        raise BadInput("bad_file", f"{name} is binary, or not UTF-8 text. Save it as UTF-8 text.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def encoded(text: str, like: bytes) -> bytes:
    """The text as a file, with the line ends and the byte-order mark that `like` has."""
    if b"\r\n" in like:
        text = text.replace("\n", "\r\n")
    content = text.encode(errors="backslashreplace")
    if like.startswith(codecs.BOM_UTF8):
        return codecs.BOM_UTF8 + content
    return content


def anchor(heading: str) -> str:
    """What follows the `#` in a link to that heading."""
    return re.sub(r"[^\w\- ]", "", heading.lower()).strip().replace(" ", "-")


def blocks(text: str) -> list[Block]:
    """Headings, paragraphs and fenced code. Comments that begin a line are left out."""
    reader = _BlockReader(text)
    start = 0
    for number, line in enumerate(text.split("\n"), 1):
        end = start + len(line)
        reader.read(line, Block(start, end, number))
        start = end + 1
    if any(block.level for block in reader.blocks):
        return reader.blocks
    return [_as_numbered_heading(text, block) for block in reader.blocks]


class _BlockReader:
    """Gathers blocks from a text's lines, given in order."""

    def __init__(self, text: str) -> None:
        self.blocks: list[Block] = []
        self._text = text
        # In reST, a heading's level is the order in which its kind of underline was first seen.
        self._underlines = ["=", "-"]
        self._open_fence = ""
        self._in_comment = False
        self._in_paragraph = False

    def read(self, line: str, place: Block) -> None:
        """`place` is the line as a block of its own."""
        bare = line.strip()
        follows_paragraph = self._in_paragraph
        self._in_paragraph = False
        if self._open_fence:
            self._extend_to(place.end)
            if bare.startswith(self._open_fence) and not bare.strip(self._open_fence[0]):
                self._open_fence = ""
        elif self._in_comment or bare.startswith("<!--"):
            self._in_comment = "-->" not in line
        elif follows_paragraph and self._is_underline(line, place):
            self._make_heading(bare[0], place.end)
        elif fence := re.match(_FENCE, bare):
            self.blocks.append(place._replace(is_code=True))
            self._open_fence = fence[0]
        elif marks := re.match(_HASH_MARKS, line.rstrip()):
            title = _without_closing_marks(line[marks.end() :].strip())
            self.blocks.append(place._replace(level=len(marks[1]), title=title))
        elif bare and not _RULE.fullmatch(bare):
            self._in_paragraph = True
            if follows_paragraph:
                self._extend_to(place.end)
            else:
                self.blocks.append(place)

    def _extend_to(self, end: int) -> None:
        last = self.blocks[-1]
        self.blocks[-1] = Block(last.start, end, last.line, is_code=last.is_code)

    def _is_underline(self, line: str, place: Block) -> bool:
        """Only a paragraph of one line can be underlined."""
        return self.blocks[-1].line == place.line - 1 and bool(_RULE.fullmatch(line.rstrip()))

    def _make_heading(self, underline: str, end: int) -> None:
        if underline not in self._underlines:
            self._underlines.append(underline)
        level = self._underlines.index(underline) + 1
        paragraph = self.blocks[-1]
        title = self._text[paragraph.start : paragraph.end].strip()
        self.blocks[-1] = paragraph._replace(end=end, level=level, title=title)


def _without_closing_marks(title: str) -> str:
    """`Title ##` is `Title`, but `C#` stays."""
    unmarked = title.rstrip("#")
    if unmarked.endswith(" "):
        return unmarked.rstrip()
    return title


def _as_numbered_heading(text: str, block: Block) -> Block:
    """The block as a heading if it reads like `2.1 Title`, or else as it is."""
    if block.end - block.start >= _LONGEST_NUMBERED_HEADING:
        return block
    numbered = re.fullmatch(_NUMBERED, text[block.start : block.end].rstrip())
    if not numbered:
        return block
    level = numbered[1].count(".") + 1
    return block._replace(level=level, title=" ".join(numbered[0].split()))


def shortened(text: str, most: int) -> str:
    """The start of the text. It ends at a list item, sentence, line or word if one is near."""
    if len(text) <= most:
        return text
    least = most / 3
    for boundary in _BOUNDARIES:
        cuts = [found.start() for found in re.finditer(boundary, text[: most + _LOOKAHEAD])]
        near = [cut for cut in cuts if least < cut <= most]
        if near:
            return text[: near[-1]]
    return text[:most]


def passages(
    text: str, parts: Sequence[Block], most: int, *, join: bool = True
) -> Iterator[Passage]:
    """The blocks as passages, none longer than `most`.

    With `join`, neighbouring paragraphs of a section stay together while they fit.
    """
    merged: list[Block] = []
    for block in parts:
        if merged and _belong_together(text, merged[-1], block, most, join):
            merged[-1] = merged[-1]._replace(end=block.end)
        else:
            merged.append(block)
    trail: list[Block] = []
    for block in merged:
        if block.level:
            trail = [outer for outer in trail if outer.level < block.level]
            trail.append(block)
        else:
            headings = tuple(heading.title for heading in trail)
            yield from _cut_up(text, block, headings, most)


def _belong_together(text: str, first: Block, second: Block, most: int, join: bool) -> bool:
    if first.level or second.level or second.end - first.start > most:
        return False
    if text[first.end : second.start].strip():
        return False
    # What follows a colon is the list or the example that it announces.
    return join or text[first.end - 1] == ":"


def _cut_up(text: str, block: Block, headings: tuple[str, ...], most: int) -> Iterator[Passage]:
    start = block.start
    line = block.line
    while start < block.end:
        end = min(block.end, start + most + _LOOKAHEAD)
        piece = shortened(text[start:end], most)
        if piece.strip():
            leading_space = piece.removesuffix(piece.lstrip())
            yield Passage(headings, piece.strip(), line + leading_space.count("\n"))
        start += len(piece)
        line += piece.count("\n")
