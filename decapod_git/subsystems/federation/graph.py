"""Drawing the graph."""

import re
from collections.abc import Sequence
from typing import Annotated, Literal

from msgspec import Struct

from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.declare import Limit, NodeId, Reply, about
from decapod_git.subsystems.federation import render, stores
from decapod_git.subsystems.federation.model import UNDIRECTED, Node
from decapod_git.subsystems.federation.reading import OnlyPersonal, links_of
from decapod_git.subsystems.federation.render import Link, SeenNode
from decapod_git.subsystems.federation.stores import Store
from decapod_git.subsystems.session import Session
from decapod_git.text import one_line

_COMMENT_MARKS = {"mermaid": "%% ", "dot": "// "}


class Graph(Struct):
    nodes: list[SeenNode]
    edges: list[Link]
    total: int
    diagram: str


def _label(node: SeenNode) -> str:
    return f"{node.id} {node.node_type} ({render.standing(node)}): {one_line(node.title, 60)}"


def _as_text(nodes: Sequence[SeenNode], edges: Sequence[Link]) -> list[str]:
    leaving: dict[str, list[str]] = {}
    for edge in edges:
        leaving.setdefault(edge.source, []).append(f"    {edge.type} {edge.target}")
    lines = []
    for node in nodes:
        lines.append(render.row(node))
        lines += leaving.get(node.id, [])
    return lines or ["No nodes."]


def _as_mermaid(nodes: Sequence[SeenNode], edges: Sequence[Link]) -> list[str]:
    def escaped(text: str) -> str:
        return re.sub(r"[^\w ,.()-]", lambda found: f"#{ord(found[0])};", text)

    lines = [f'    {node.id}["{escaped(_label(node))}"]' for node in nodes]
    for edge in edges:
        arrow = "---" if edge.type == UNDIRECTED else "-->"
        lines.append(f"    {edge.source} {arrow}|{edge.type}| {edge.target}")
    return ["flowchart LR", *lines]


def _as_dot(nodes: Sequence[SeenNode], edges: Sequence[Link]) -> list[str]:
    def escaped(text: str) -> str:
        return re.sub(r'(["\\])', r"\\\1", text).replace("&", "&amp;")

    lines = [f'    "{node.id}" [label="{escaped(_label(node))}"];' for node in nodes]
    for edge in edges:
        attributes = f'label="{edge.type}"'
        if edge.type == UNDIRECTED:
            attributes += ", dir=none"
        lines.append(f'    "{edge.source}" -> "{edge.target}" [{attributes}];')
    return ["digraph federation {", "    node [shape=box];", *lines, "}"]


def _around(store: Store, start: Node) -> list[str]:
    """All that is connected to a node, nearest first."""
    reached = [start.id]
    seen = {start.id}
    for node_id in reached:
        ends = set()
        for link in links_of(store, node_id):
            ends.update([link.source, link.target])
        reached += sorted(ends - seen)
        seen |= ends
    return reached


def _to_draw(
    caller: Caller, around: str | None, only_personal: bool, limit: int
) -> tuple[list[tuple[Store, Node]], int]:
    """The nodes within the limit, and how many there are in all."""
    if around is not None:
        store, start = stores.find(caller, around, only_personal)
        ids = _around(store, start)
        return [(store, node) for node in store.load(ids[: limit or None])], len(ids)
    found = []
    total = 0
    for store in stores.visible(caller, only_personal):
        found += [(store, node) for node in store.where("1", limit=limit)]
        total += store.count_where("1")
    return found[: limit or None], total


def _edges_among(nodes: Sequence[SeenNode]) -> list[Link]:
    drawn = {node.id for node in nodes}
    edges = []
    for node in nodes:
        for edge in node.edges:
            if edge.target in drawn:
                edges.append(Link(node.id, edge.type, edge.target))
    return edges


def graph(
    session: Session,
    id: NodeId | None = None,
    *,
    format: Annotated[
        Literal["text", "mermaid", "dot", "json"], about("How to draw it; json is --json.")
    ] = "text",
    user: OnlyPersonal = False,
    limit: Limit = 50,
) -> Reply[Graph]:
    """Draw the graph, or the part of it that is connected to one node."""
    found, total = _to_draw(session.caller, id, user, limit)
    nodes = render.seen(session.clone, found)
    edges = _edges_among(nodes)
    draw = {"mermaid": _as_mermaid, "dot": _as_dot}.get(format, _as_text)
    lines = draw(nodes, edges)
    if total > len(nodes):
        # As a comment, so that the output can still be piped to a renderer.
        mark = _COMMENT_MARKS.get(format, "")
        lines.append(f"{mark}{len(nodes)} of {total} nodes; --limit 0 draws all")
    diagram = "\n".join(lines)
    return Reply(Graph(nodes, edges, total, diagram), diagram)
