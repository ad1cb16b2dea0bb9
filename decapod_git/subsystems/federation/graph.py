"""Drawing the graph."""

import re
from collections.abc import Sequence
from typing import Annotated, Literal

from msgspec import Struct

from decapod_git.subsystems.declare import Limit, NodeId, Reply, about
from decapod_git.subsystems.federation import render, stores
from decapod_git.subsystems.federation.model import UNDIRECTED, Node
from decapod_git.subsystems.federation.reading import OnlyPersonal, links_of
from decapod_git.subsystems.federation.render import Link, SeenNode
from decapod_git.subsystems.federation.stores import Store
from decapod_git.subsystems.session import Session
from decapod_git.text import one_line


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
    return [line for node in nodes for line in (render.row(node), *leaving.get(node.id, ()))] or [
        "No nodes."
    ]


def _as_mermaid(nodes: Sequence[SeenNode], edges: Sequence[Link]) -> list[str]:
    def escaped(text: str) -> str:
        return re.sub(r"[^\w ,.()-]", lambda found: f"#{ord(found[0])};", text)

    lines = [f'    {node.id}["{escaped(_label(node))}"]' for node in nodes]
    lines += [
        f"    {e.source} {'---' if e.type == UNDIRECTED else '-->'}|{e.type}| {e.target}"
        for e in edges
    ]
    return ["flowchart LR", *lines]


def _as_dot(nodes: Sequence[SeenNode], edges: Sequence[Link]) -> list[str]:
    def escaped(text: str) -> str:
        return re.sub(r'(["\\])', r"\\\1", text).replace("&", "&amp;")

    lines = [f'    "{node.id}" [label="{escaped(_label(node))}"];' for node in nodes]
    lines += [
        f'    "{e.source}" -> "{e.target}" [label="{e.type}"{", dir=none" * (e.type == UNDIRECTED)}];'
        for e in edges
    ]
    return ["digraph federation {", "    node [shape=box];", *lines, "}"]


def _around(store: Store, start: Node) -> list[str]:
    """All that is connected to a node, nearest first."""
    reached, known = [start.id], {start.id}
    for node_id in reached:
        new = sorted(
            {end for link in links_of(store, node_id) for end in (link.source, link.target)} - known
        )
        reached += new
        known.update(new)
    return reached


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
    if id is None:
        visible = stores.visible(session.caller, user)
        found = [(store, node) for store in visible for node in store.where("1", limit=limit)][
            : limit or None
        ]
        total = sum(
            number for store in visible for (number,) in store.rows("SELECT count(*) FROM nodes")
        )
    else:
        store, start = stores.find(session.caller, id, user)
        ids = _around(store, start)
        found, total = [(store, node) for node in store.load(ids[: limit or None])], len(ids)
    nodes = render.seen(session, found)
    drawn = {node.id for node in nodes}
    edges = [
        Link(node.id, edge.type, edge.target)
        for node in nodes
        for edge in node.edges
        if edge.target in drawn
    ]
    lines = {"mermaid": _as_mermaid, "dot": _as_dot}.get(format, _as_text)(nodes, edges)
    if total > len(nodes):  # as a comment, so that the output can still be piped to a renderer
        comment = {"mermaid": "%% ", "dot": "// "}.get(format, "")
        lines.append(f"{comment}{len(nodes)} of {total} nodes; --limit 0 draws all")
    return Reply(Graph(nodes, edges, total, "\n".join(lines)), "\n".join(lines))
