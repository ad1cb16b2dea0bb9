"""Nodes as operations return them, and as text."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import asdict

from decapod_git import clock
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.federation.model import Node
from decapod_git.subsystems.federation.sources import Staleness
from decapod_git.subsystems.federation.stores import Store
from decapod_git.text import indented, listing, one_line


class SeenNode(Node, frozen=True, kw_only=True):
    """A node, with what is true of it only here and now."""

    personal: bool
    stale: bool
    stale_sources: list[str]


class OneNode(Struct):
    node: SeenNode


class Link(Struct, frozen=True):
    source: str
    type: str
    target: str


def seen(clone: Clone, found: Sequence[tuple[Store, Node]]) -> list[SeenNode]:
    staleness = Staleness(clone)
    nodes = []
    for store, node in found:
        gone = staleness.of(node)
        nodes.append(
            SeenNode(**asdict(node), personal=store.personal, stale=bool(gone), stale_sources=gone)
        )
    return nodes


def one(clone: Clone, store: Store, node_id: str) -> SeenNode:
    node = store.load([node_id])[0]
    return seen(clone, [(store, node)])[0]


def standing(node: SeenNode) -> str:
    words: list[str] = [node.status]
    if node.stale:
        words.append("stale")
    if node.personal:
        words.append("personal")
    return ", ".join(words)


def row(node: SeenNode) -> str:
    return f"{node.id}  {node.node_type:<11}  {standing(node):<10}  {one_line(node.title)}"


def table(nodes: Sequence[SeenNode], total: int, nothing: str) -> str:
    return listing(list(map(row, nodes)), total, nothing)


def _facts(node: SeenNode, links: Sequence[Link]) -> list[tuple[str, str]]:
    """Labels and values, some of them empty."""
    facts = [
        ("type", node.node_type),
        ("status", standing(node)),
        ("priority", node.priority),
        ("confidence", node.confidence),
        ("scope", ", ".join(node.scope)),
        ("tags", ", ".join(node.tags)),
    ]
    facts += [("forbids", pattern) for pattern in node.forbid]
    for source in node.sources:
        if source in node.stale_sources:
            facts.append(("source", f"{source} (stale)"))
        else:
            facts.append(("source", source))
    facts.append(("task", node.task or ""))
    facts += [("link", f"{link.source} {link.type} {link.target}") for link in links]
    if node.retirement:
        facts.append(("retired", f"by {node.retirement.actor}. {node.retirement.reason}"))
    facts.append(("created", f"{clock.brief(node.created_at)} by {node.created_by}"))
    return facts


def detail(node: SeenNode, links: Sequence[Link]) -> str:
    lines = [f"{node.id}  {one_line(node.title, 1000)}"]
    for label, value in _facts(node, links):
        if value:
            lines.append(f"  {label + ':':<12}{one_line(value, 2000)}")
    return "\n".join([*lines, "", indented(node.body)]).rstrip()
