"""The built-in profile.

Whatever changes its output needs a new VERSION, with the old one kept for `replay`.
"""

import re
from collections import Counter
from collections.abc import Sequence

from decapod_git import prose, ranking
from decapod_git.prose import Block, Passage
from decapod_git.subsystems.internalize.stream import Part
from decapod_git.text import one_line

VERSION = 1
_MOST_PASSAGE = 600
_SHARE_FOR_OUTLINE = 0.3
_SHARE_FOR_QUERY = 0.75
# An outline with more headings than this is not worth a part of a further level.
_FEW_HEADINGS = 5
_LEAST_SPACES_IN_PROSE = 4
_WEIGHT_OF_PROSE = 0.1
_CROWDING_BY_CHAPTER = 0.25
_CROWDING_BY_REPEAT = 10
_NORMATIVE = (
    (4, r"\b(MUST|SHALL|REQUIRED|NEVER)\b"),
    (2, r"\b(SHOULD|RECOMMENDED|WARNING|Warning|IMPORTANT|Important|CAUTION)\b"),
    (
        2,
        r"(?i)\b(must|shall|never|forbidden|prohibited|mandatory"
        r"|do not|don't|may not|not allowed)\b",
    ),
    (1, r"(?i)\b(should|always|required|cannot|at most|at least|deprecated)\b"),
)


def _outline(blocks: Sequence[Block], room: float) -> str:
    """Whole levels of headings, as deep as fit. Of a level that does not, evenly spaced ones."""
    headings = [block for block in blocks if block.level]
    lines = [f"L{one.line} {'#' * one.level} {one_line(one.title, 80)}" for one in headings]
    costs = [len(line) + 1 for line in lines]
    kept: set[int] = set()
    for level in sorted({one.level for one in headings}):
        indexes = [index for index, one in enumerate(headings) if one.level == level]
        need = sum(costs[index] for index in indexes)
        if need > room and len(kept) > _FEW_HEADINGS:
            break
        stride = int(need // max(room, 1)) + 1
        for index in indexes[::stride]:
            if costs[index] <= room:
                kept.add(index)
                room -= costs[index]
    return "\n".join(lines[index] for index in sorted(kept))


def _force(passage: Passage) -> int:
    """How much a passage reads like a rule."""
    return sum(weight for weight, words in _NORMATIVE if re.search(words, passage.text))


def _by_weight(passages: Sequence[Passage]) -> list[int]:
    """The passages' indexes: rules, the plainest and rarest first, then each section's opening."""
    forces = [_force(one) for one in passages]
    sections: Counter[object] = Counter()
    chapters: Counter[object] = Counter()
    wordings: Counter[str] = Counter()
    weights = {}
    for index in sorted(range(len(passages)), key=lambda index: -forces[index]):
        one = passages[index]
        chapter = one.headings[:2]
        wording = re.sub(r"\d+", "", one.text)
        # Each further passage of a chapter or section, and each repeat of a text, counts for less.
        crowding: float = 1 + sections[one.headings]
        crowding += _CROWDING_BY_CHAPTER * chapters[chapter]
        crowding += _CROWDING_BY_REPEAT * wordings[wording]
        weight: float = forces[index]
        if one.text.count(" ") >= _LEAST_SPACES_IN_PROSE:
            weight += _WEIGHT_OF_PROSE
        weights[index] = weight / crowding
        sections[one.headings] += 1
        chapters[chapter] += 1
        wordings[wording] += 1
    return sorted(weights, key=lambda index: (-weights[index], index))


def _chosen(passages: Sequence[Passage], query: str, room: int) -> list[Passage]:
    """Those that fit, in the source's order. What answers the query has the first pick."""
    texts = [(" ".join(one.headings[-3:]), one.text) for one in passages]
    relevant = list(ranking.scores(texts, ranking.words_of(query)))
    kept_for_rules = room * (1 - _SHARE_FOR_QUERY)
    rounds = [(relevant, kept_for_rules), (_by_weight(passages), 0)]
    index_by_text: dict[str, int] = {}
    for order, reserve in rounds:
        for index in order:
            one = passages[index]
            cost = len(f"\n\n[{one.lines}] {one.text}")
            # The first passage may take all the room.
            available = room - reserve if index_by_text else room
            if one.text not in index_by_text and cost <= available:
                index_by_text[one.text] = index
                room -= cost
    return [passages[index] for index in sorted(index_by_text.values())]


def distil(text: str, budget: int, query: str) -> tuple[str, list[Part]]:
    """The outline, then verbatim passages in the source's order, each after its line numbers."""
    blocks = prose.blocks(text)
    content = _outline(blocks, budget * _SHARE_FOR_OUTLINE)
    parts = []
    if content:
        parts.append(Part(0, len(content), "Outline", ""))
    longest = min(_MOST_PASSAGE, budget // 2)
    passages = list(prose.passages(text, blocks, longest, join=False))
    for one in _chosen(passages, query, budget - len(content)):
        if content:
            content += "\n\n"
        content += f"[{one.lines}] {one.text}"
        title = one_line(" > ".join(one.headings[-3:])) or one.lines
        parts.append(Part(len(content) - len(one.text), len(content), title, one.lines))
    return content, parts
