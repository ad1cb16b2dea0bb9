"""Laying a graph out in columns, each connected part on its own, with arrows that point right."""

from collections.abc import Mapping, Sequence
from graphlib import TopologicalSorter
from typing import NamedTuple

# In pixels: a node's box, the gaps between boxes, and the picture's margins.
WIDTH = 210
HEIGHT = 44
_GAP_X = 70
_GAP_Y = 14
_MARGIN_LEFT = _GAP_X // 2
_MARGIN_TOP = 4
_MARGIN_RIGHT = 8
# How far a curve's control points are from its ends.
_BEND = 45

Point = tuple[int, int]
# For each node, some others.
Graph = Mapping[str, list[str]]


class Edge(NamedTuple):
    source: str
    target: str
    kind: str


class Picture(NamedTuple):
    """`left_out` counts the nodes that there was no room for."""

    places: dict[str, Point]
    curves: list[tuple[Edge, str]]
    width: int
    height: int
    left_out: int


def _parts(nodes: Sequence[str], neighbours: Graph, most: int) -> list[list[str]]:
    """The connected parts, in the order of their first nodes, with `most` nodes in all.

    A part that is too large keeps what is nearest to its first node.
    """
    parts = []
    seen: set[str] = set()
    for node in nodes:
        if node in seen or len(seen) >= most:
            continue
        seen.add(node)
        part = [node]
        for reached in part:  # it grows as it is walked, breadth first
            for other in neighbours[reached]:
                if other not in seen and len(seen) < most:
                    seen.add(other)
                    part.append(other)
        parts.append(part)
    return parts


def _columns(sources: Graph) -> dict[str, int]:
    """Put each node to the right of all that point to it."""
    columns: dict[str, int] = {}
    for node in TopologicalSorter(sources).static_order():
        columns[node] = max((columns[other] + 1 for other in sources[node]), default=0)
    return columns


def _rows(sources: Graph, columns: Mapping[str, int]) -> dict[str, int]:
    """Put each node as near as it can be to the middle of those that point to it."""
    rows: dict[str, int] = {}

    def wanted_row(node: str) -> int:
        if not sources[node]:
            return 0
        return sum(rows[other] for other in sources[node]) // len(sources[node])

    for column in range(max(columns.values()) + 1):
        nodes = [node for node in sources if columns[node] == column]
        first_free = 0
        for node in sorted(nodes, key=wanted_row):
            rows[node] = max(first_free, wanted_row(node))
            first_free = rows[node] + 1
    return rows


def _place_part(part: list[str], sources: Graph, top: int) -> tuple[dict[str, Point], int]:
    """Each box's top left corner, and the height that the part takes."""
    members = set(part)
    inside = {}
    for node in part:
        inside[node] = [other for other in sources[node] if other in members]
    columns = _columns(inside)
    rows = _rows(inside, columns)
    places = {}
    for node in part:
        x = _MARGIN_LEFT + columns[node] * (WIDTH + _GAP_X)
        y = _MARGIN_TOP + top + rows[node] * (HEIGHT + _GAP_Y)
        places[node] = (x, y)
    row_count = max(rows.values()) + 1
    return places, row_count * (HEIGHT + _GAP_Y) + _GAP_Y


def _curve(source: Point, target: Point) -> str:
    """The SVG path from the side of one box to the side of another."""
    x1, y1 = source
    x2, y2 = target
    y1 += HEIGHT // 2
    y2 += HEIGHT // 2
    if x1 < x2:
        x1 += WIDTH
        control1 = x1 + _BEND
        control2 = x2 - _BEND
    elif x1 > x2:
        x2 += WIDTH
        control1 = x1 - _BEND
        control2 = x2 + _BEND
    else:  # in one column, it loops out to the left
        control1 = control2 = x1 - _BEND
    return f"M{x1} {y1}C{control1} {y1} {control2} {y2} {x2} {y2}"


def draw(nodes: Sequence[str], edges: Sequence[Edge], most: int, loose: str = "") -> Picture:
    """Lay out at most `most` of the nodes.

    Edges of the kind `loose` have no direction. The others must form no cycle.
    """
    neighbours: dict[str, list[str]] = {node: [] for node in nodes}
    sources: dict[str, list[str]] = {node: [] for node in nodes}
    for source, target, kind in edges:
        if source not in neighbours or target not in neighbours:
            continue
        neighbours[source].append(target)
        neighbours[target].append(source)
        if kind != loose:
            sources[target].append(source)

    places: dict[str, Point] = {}
    height = 0
    for part in _parts(nodes, neighbours, most):
        part_places, part_height = _place_part(part, sources, top=height)
        places |= part_places
        height += part_height

    drawn = [edge for edge in edges if edge.source in places and edge.target in places]
    curves = [(edge, _curve(places[edge.source], places[edge.target])) for edge in drawn]
    rightmost = max((x for x, _ in places.values()), default=0)
    width = rightmost + WIDTH + _MARGIN_RIGHT
    return Picture(places, curves, width, height, left_out=len(nodes) - len(places))
