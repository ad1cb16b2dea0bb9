"""Laying a graph out in columns, each connected part on its own, with arrows that point right."""

from collections.abc import Mapping, Sequence
from graphlib import TopologicalSorter
from typing import NamedTuple

WIDTH, HEIGHT = 210, 44
_GAP_X, _GAP_Y = 70, 14


class Edge(NamedTuple):
    source: str
    target: str
    kind: str


class Picture(NamedTuple):
    """`left_out` counts the nodes that there was no room for."""

    places: dict[str, tuple[int, int]]
    curves: list[tuple[Edge, str]]
    width: int
    height: int
    left_out: int


def _parts(nodes: Sequence[str], neighbours: Mapping[str, list[str]], most: int) -> list[list[str]]:
    """Those of the first nodes first. One that is too large keeps what is nearest to its first."""
    parts: list[list[str]] = []
    seen: set[str] = set()
    for node in nodes:
        if node in seen or len(seen) >= most:
            continue
        seen.add(node)
        parts.append(part := [node])
        for reached in part:
            new = [other for other in dict.fromkeys(neighbours[reached]) if other not in seen][
                : most - len(seen)
            ]
            seen.update(new)
            part += new
    return parts


def _curve(start: tuple[int, int], end: tuple[int, int]) -> str:
    (x1, y1), (x2, y2) = ((x, y + HEIGHT // 2) for x, y in (start, end))
    x1, x2, bend = (x1 + WIDTH, x2, 1) if x1 < x2 else (x1, x2 + WIDTH * (x1 > x2), -1)
    return f"M{x1} {y1}C{x1 + bend * 45} {y1} {x2 - (45 if x1 == x2 else bend * 45)} {y2} {x2} {y2}"


def draw(nodes: Sequence[str], edges: Sequence[Edge], most: int, loose: str = "") -> Picture:
    """Edges of the kind `loose` have no direction. The others must form no cycle."""
    neighbours: dict[str, list[str]] = {node: [] for node in nodes}
    before: dict[str, list[str]] = {node: [] for node in nodes}
    edges = [edge for edge in edges if edge.source in before and edge.target in before]
    for source, target, kind in edges:
        neighbours[source].append(target)
        neighbours[target].append(source)
        before[target] += [source] * (kind != loose)
    places: dict[str, tuple[int, int]] = {}
    top = 0
    for part in _parts(nodes, neighbours, most):
        members = set(part)
        inside = {node: [other for other in before[node] if other in members] for node in part}
        column: dict[str, int] = {}
        for node in TopologicalSorter(inside).static_order():
            column[node] = max((column[other] + 1 for other in inside[node]), default=0)
        row: dict[str, int] = {}
        for number in range(max(column.values()) + 1):
            # Each as near as it can be to the middle of those that point to it.
            wanted = {
                n: sum(row[o] for o in inside[n]) // max(1, len(inside[n]))
                for n in part
                if column[n] == number
            }
            free = 0
            for node in sorted(wanted, key=wanted.__getitem__):
                row[node] = max(free, wanted[node])
                free = row[node] + 1
        places |= {
            n: (_GAP_X // 2 + column[n] * (WIDTH + _GAP_X), top + row[n] * (HEIGHT + _GAP_Y) + 4)
            for n in part
        }
        top += (max(row.values()) + 1) * (HEIGHT + _GAP_Y) + _GAP_Y
    drawn = [edge for edge in edges if edge.source in places and edge.target in places]
    curves = [(edge, _curve(places[edge.source], places[edge.target])) for edge in drawn]
    return Picture(
        places,
        curves,
        max((x for x, _ in places.values()), default=0) + WIDTH + 8,
        top,
        len(nodes) - len(places),
    )
