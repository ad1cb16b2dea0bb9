"""The built-in profile. Whatever changes its output needs a new VERSION, with the old one kept for `replay`."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from decapod_git import prose, ranking
from decapod_git.prose import Block, Passage
from decapod_git.subsystems.internalize.stream import Part
from decapod_git.text import one_line

VERSION = 1
_MOST_PASSAGE = 600
_SHARE_FOR_OUTLINE, _SHARE_FOR_QUERY = 0.3, 0.75
_NORMATIVE = (
    (4, r"\b(MUST|SHALL|REQUIRED|NEVER)\b"),
    (2, r"\b(SHOULD|RECOMMENDED|WARNING|Warning|IMPORTANT|Important|CAUTION)\b"),
    (
        2,
        r"(?i)\b(must|shall|never|forbidden|prohibited|mandatory|do not|don't|may not|not allowed)\b",
    ),
    (1, r"(?i)\b(should|always|required|cannot|at most|at least|deprecated)\b"),
)


def _outline(blocks: Sequence[Block], room: float) -> str:
    """Whole levels of headings, as deep as fit. Of a level that does not, evenly spaced ones."""
    entries = [
        (block.level, f"L{block.line} {'#' * block.level} {one_line(block.title, 80)}")
        for block in blocks
        if block.level
    ]
    kept: set[int] = set()
    for level in sorted({level for level, _ in entries}):
        places = [place for place, entry in enumerate(entries) if entry[0] == level]
        need = sum(len(entries[place][1]) + 1 for place in places)
        if need > room and len(kept) > 5:
            break
        for place in places[:: int(need // max(room, 1)) + 1]:
            if (cost := len(entries[place][1]) + 1) <= room:
                kept.add(place)
                room -= cost
    return "\n".join(entries[place][1] for place in sorted(kept))


def _by_weight(passages: Sequence[Passage]) -> Iterator[int]:
    """Rules first, the plainest and rarest of them before the rest; then the opening of each section."""
    found = [
        sum(weight for weight, words in _NORMATIVE if re.search(words, one.text))
        for one in passages
    ]
    seen: Counter[object] = Counter()
    weights = {}
    for place in sorted(range(len(passages)), key=lambda place: -found[place]):
        one = passages[place]
        wording = re.sub(r"\d+", "", one.text)
        # Each further passage of a chapter or section, and each repeat of a text, counts for less.
        crowding = 1 + seen[one.headings] + seen[one.headings[:2], None] / 4 + 10 * seen[wording]
        is_prose = one.text.count(" ") >= 4
        weights[place] = (found[place] + 0.1 * is_prose) / crowding
        seen.update([one.headings, (one.headings[:2], None), wording])
    return iter(sorted(weights, key=lambda place: (-weights[place], place)))


def distil(text: str, budget: int, query: str) -> tuple[str, list[Part]]:
    """The outline, then verbatim passages in the source's order, each after its line numbers."""
    blocks = prose.blocks(text)
    content = _outline(blocks, budget * _SHARE_FOR_OUTLINE)
    passages = list(prose.passages(text, blocks, min(_MOST_PASSAGE, budget // 2), join=False))
    relevant = ranking.scores(
        ((" ".join(one.headings[-3:]), one.text) for one in passages), ranking.words_of(query)
    )
    room = budget - len(content)
    chosen: dict[int, None] = {}
    taken: set[str] = set()
    for order, reserve in (
        (iter(relevant), room * (1 - _SHARE_FOR_QUERY)),
        (_by_weight(passages), 0),
    ):
        for place in order:
            one = passages[place]
            cost = len(f"\n\n[{one.lines}] {one.text}")
            if one.text not in taken and cost <= room - (reserve if chosen else 0):
                chosen[place] = None
                taken.add(one.text)
                room -= cost
    parts = [Part(0, len(content), "Outline", "")] if content else []
    for one in (passages[place] for place in sorted(chosen)):
        content += "\n\n" * bool(content) + f"[{one.lines}] {one.text}"
        title = one_line(" > ".join(one.headings[-3:])) or one.lines
        parts.append(Part(len(content) - len(one.text), len(content), title, one.lines))
    return content, parts
