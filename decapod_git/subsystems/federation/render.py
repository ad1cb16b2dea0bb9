"""Nodes as operations return them, and as text."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import asdict

from decapod_git import clock
from decapod_git.subsystems.federation.model import Node
from decapod_git.subsystems.federation.sources import Staleness
from decapod_git.subsystems.federation.stores import Store
from decapod_git.subsystems.session import Session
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


def seen(session: Session, found: Sequence[tuple[Store, Node]]) -> list[SeenNode]:
    staleness = Staleness(session)
    checked = [(store, node, staleness.of(node)) for store, node in found]
    return [
        SeenNode(**asdict(n), personal=s.personal, stale=bool(gone), stale_sources=gone)
        for s, n, gone in checked
    ]


def one(session: Session, store: Store, node_id: str) -> SeenNode:
    return seen(session, [(store, store.load([node_id])[0])])[0]


def standing(node: SeenNode) -> str:
    return ", ".join([node.status, *["stale"] * node.stale, *["personal"] * node.personal])


def row(node: SeenNode) -> str:
    return f"{node.id}  {node.node_type:<11}  {standing(node):<10}  {one_line(node.title)}"


def table(nodes: Sequence[SeenNode], total: int, nothing: str) -> str:
    return listing(list(map(row, nodes)), total, nothing)


def detail(node: SeenNode, links: Sequence[Link]) -> str:
    retired = node.retirement
    facts = [("type", node.node_type), ("status", standing(node)), ("priority", node.priority)]
    facts += [
        ("confidence", node.confidence),
        ("scope", ", ".join(node.scope)),
        ("tags", ", ".join(node.tags)),
    ]
    facts += [("forbids", pattern) for pattern in node.forbid]
    facts += [
        ("source", source + " (stale)" * (source in node.stale_sources)) for source in node.sources
    ]
    facts += [
        ("task", node.task or ""),
        *(("link", f"{link.source} {link.type} {link.target}") for link in links),
    ]
    facts += [("retired", f"by {retired.actor}. {retired.reason}")] if retired else []
    facts.append(("created", f"{clock.brief(node.created_at)} by {node.created_by}"))
    lines = [f"{node.id}  {one_line(node.title, 1000)}"]
    lines += [f"  {name + ':':<12}{one_line(value, 2000)}" for name, value in facts if value]
    return "\n".join([*lines, "", indented(node.body)]).rstrip()
