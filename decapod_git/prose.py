"""Cutting a document into headed passages, each a verbatim slice of it. It reads Markdown, reST and numbered text."""

import codecs
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from decapod_git.errors import BadInput

_RULE = re.compile(r"([=\-~^*+#\"])\1{2,}")
_NUMBERED = r"((?:\d+|Appendix [A-Z]|[A-Z](?=\.\d))(?:\.\d+)*)\.?\s+[A-Z\"].{0,90}[^.,:;]"


class Block(NamedTuple):
    """A heading has a `level`. `start` and `end` are offsets in the text, and `line` is the first one's number."""

    start: int
    end: int
    line: int
    level: int = 0
    title: str = ""
    is_code: bool = False


class Passage(NamedTuple):
    """`headings` lead to it, outermost first."""

    headings: tuple[str, ...]
    text: str
    first: int

    @property
    def last(self) -> int:
        return self.first + self.text.count("\n")

    @property
    def lines(self) -> str:
        return f"L{self.first}" + f"-L{self.last}" * (self.last > self.first)


def decoded(content: bytes, name: str) -> str:
    """The same text however the file was saved."""
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise BadInput("bad_file", f"{name} is binary, or not UTF-8 text. Save it as UTF-8 text.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def encoded(text: str, like: bytes) -> bytes:
    """With the line ends and the byte-order mark that the file had."""
    mark = "\ufeff" * like.startswith(codecs.BOM_UTF8)
    return (mark + (text.replace("\n", "\r\n") if b"\r\n" in like else text)).encode(
        errors="backslashreplace"
    )


def anchor(heading: str) -> str:
    return re.sub(r"[^\w\- ]", "", heading.lower()).strip().replace(" ", "-")


def blocks(text: str) -> list[Block]:
    """Headings, paragraphs and fenced code. Comments that begin a line are left out."""
    found: list[Block] = []
    underlines = ["=", "-"]
    closer, is_open, offset = "", False, 0
    for number, line in enumerate(text.split("\n"), 1):
        start, end, bare = offset, offset + len(line), line.strip()
        offset = end + 1
        if closer == "-->" or (not closer and bare.startswith("<!--")):
            closer, is_open = "" if "-->" in line else "-->", False
        elif closer:
            found[-1] = found[-1]._replace(end=end)
            closer = "" if bare.startswith(closer) and not bare.strip(closer[0]) else closer
        elif _RULE.fullmatch(line.rstrip()) and is_open and found[-1].line == number - 1:
            underlines += [bare[0]] * (bare[0] not in underlines)
            title = text[found[-1].start : found[-1].end].strip()
            found[-1] = found[-1]._replace(
                end=end, level=underlines.index(bare[0]) + 1, title=title
            )
            is_open = False
        elif fence := re.match(r"`{3,}(?=[^`]*$)|~~~(?!~)", bare):
            found.append(Block(start, end, number, is_code=True))
            closer, is_open = fence[0], False
        elif marks := re.match(r" {0,3}(#(?=\s)|#{2,6}(?=[^#]))", line.rstrip()):
            title = line[marks.end() :].strip()
            title = title.rstrip("#").rstrip() if title.rstrip("#").endswith(" ") else title
            found.append(Block(start, end, number, len(marks[1]), title))
            is_open = False
        elif not bare or _RULE.fullmatch(bare):
            is_open = False
        elif is_open:
            found[-1] = Block(found[-1].start, end, found[-1].line)
        else:
            found.append(Block(start, end, number))
            is_open = True
    return (
        found
        if any(block.level for block in found)
        else [_as_numbered_heading(text, block) for block in found]
    )


def _as_numbered_heading(text: str, block: Block) -> Block:
    numbered = block.end - block.start < 120 and re.fullmatch(
        _NUMBERED, text[block.start : block.end].rstrip()
    )
    return (
        block._replace(level=numbered[1].count(".") + 1, title=" ".join(numbered[0].split()))
        if numbered
        else block
    )


def shortened(text: str, most: int) -> str:
    """A beginning of the text, which ends at a list item, a sentence, a line or a word if one is near."""
    if len(text) <= most:
        return text
    for boundary in (r"\n(?=\s*(?:[-*+]|\d+[.)]) )", r"(?<=[.!?])\s|(?<=。)", r"\n", r"\s"):
        ends = [
            found.start()
            for found in re.finditer(boundary, text[: most + 4])
            if most / 3 < found.start() <= most
        ]
        if ends:
            return text[: ends[-1]]
    return text[:most]


def passages(
    text: str, parts: Sequence[Block], most: int, *, join: bool = True
) -> Iterator[Passage]:
    """None is longer than `most`. With `join`, neighbouring paragraphs of a section stay together while they fit."""
    merged: list[Block] = []
    for block in parts:
        last = merged[-1] if merged else None
        fits = last and not (last.level or block.level) and block.end - last.start <= most
        # What follows a colon is the list or the example that it announces.
        if (
            last
            and fits
            and (join or text[last.end - 1] == ":")
            and not text[last.end : block.start].strip()
        ):
            merged[-1] = last._replace(end=block.end)
        else:
            merged.append(block)
    trail: list[Block] = []
    for block in merged:
        if block.level:
            trail = [*(outer for outer in trail if outer.level < block.level), block]
            continue
        headings, start, line = tuple(heading.title for heading in trail), block.start, block.line
        while start < block.end:
            piece = shortened(text[start : min(block.end, start + most + 4)], most)
            if piece.strip():
                lead = piece[: len(piece) - len(piece.lstrip())]
                yield Passage(headings, piece.strip(), line + lead.count("\n"))
            start, line = start + len(piece), line + piece.count("\n")
