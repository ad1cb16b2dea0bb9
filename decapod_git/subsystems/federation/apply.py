"""Applying an event to the graph. It reads the state and the event, and nothing else."""

from collections.abc import Iterator
from typing import Any

from msgspec.structs import asdict, replace

from decapod_git.ledger import cycles
from decapod_git.ledger.events import Event, Rejected
from decapod_git.ledger.state import State
from decapod_git.subsystems.federation import events
from decapod_git.subsystems.federation.model import (
    UNDIRECTED,
    Edge,
    Node,
    Retirement,
    id_from,
    is_fixed,
    path_of,
)

_EDITABLE = ("title", "body", "priority", "tags", "scope", "sources")


def apply(
    state: State, event_id: str, event: events.Added | events.NodeEvent
) -> dict[str, Any] | None:
    """Change the state, or raise Rejected. Gives the values that an edit overwrote unseen."""
    if isinstance(event, events.Added):
        _add(state, event_id, event)
        return None
    node = _existing(state, event.node)
    match event:
        case events.Edited():
            return _edit(state, node, event)
        case events.Linked():
            _put(state, _linked(state, node, event.as_edge), event)
        case events.Superseded() if node.superseded_by != event.by:
            _supersede(state, node, event_id, event)
        case events.StatusSet() if node.status != event.status:
            _set_status(state, node, event_id, event)
        case events.Superseded() | events.StatusSet():
            _repeat_retirement(state, node, event_id, event)
    return None


def _add(state: State, event_id: str, event: events.Added) -> None:
    node_id = id_from(event_id)
    if state.get(path_of(node_id), Node):
        raise Rejected(f"There is already a node {node_id}.")
    fields = asdict(event)
    for name in Event.__struct_fields__:
        del fields[name]
    node = Node(id=node_id, event=event_id, created_by=event.actor, created_at=event.at, **fields)
    _require_well_formed(node)
    _put(state, node, event)


def _edit(state: State, node: Node, event: events.Edited) -> dict[str, Any] | None:
    if is_fixed(node.node_type, node.priority):
        raise Rejected(f"{node.id} cannot be edited; it can only be superseded.")
    values = {}
    unseen = {}
    for name in _EDITABLE:
        new = getattr(event, name)
        if new is None:
            continue
        values[name] = new
        old = getattr(node, name)
        if old not in (new, event.was.get(name)):
            unseen[name] = old
    if event.sources is not None:
        values["pins"] = event.pins
    edited = replace(node, **values)
    _require_well_formed(edited)
    _put(state, edited, event)
    return unseen or None


def _supersede(state: State, node: Node, event_id: str, event: events.Superseded) -> None:
    _require_current(node)
    successor = _linked(state, _existing(state, event.by), Edge("supersedes", node.id))
    if successor.status != "active":
        raise Rejected(
            f"{successor.id} is {successor.status}, so it cannot take another node's place."
        )
    retirement = _retirement(node, event_id, event)
    superseded = replace(node, status="superseded", superseded_by=event.by, retirement=retirement)
    _put(state, successor, event)
    _put(state, superseded, event)


def _set_status(state: State, node: Node, event_id: str, event: events.StatusSet) -> None:
    _require_current(node)
    retirement = None
    if event.status != "active":
        retirement = _retirement(node, event_id, event)
    _put(state, replace(node, status=event.status, retirement=retirement), event)


def _repeat_retirement(
    state: State, node: Node, event_id: str, event: events.Superseded | events.StatusSet
) -> None:
    """The node is as the event asks already. A person who repeats an agent's act confirms it."""
    if node.retirement and node.retirement.by_agent:
        _put(state, replace(node, retirement=_retirement(node, event_id, event)), event)


def _existing(state: State, node_id: str) -> Node:
    node = state.get(path_of(node_id), Node)
    if node is None:
        raise Rejected(f"There is no node {node_id}.", "unknown_id")
    return node


def _put(state: State, node: Node, event: Event) -> None:
    state.put(path_of(node.id), replace(node, updated_at=event.at))


def _require_well_formed(node: Node) -> None:
    if is_fixed(node.node_type, node.priority) and not node.sources:
        what = f"A {node.node_type}"
        if node.priority == "critical":
            what = "A node of critical priority"
        raise Rejected(
            f"{what} needs a source. "
            "Give --sources with file:PATH, commit:REV, event:ID, url:... or cmd:...",
            "source_required",
        )
    if node.forbid and node.node_type != "decision":
        raise Rejected("Only a decision can forbid anything. Use --type decision.", "bad_params")


def _require_current(node: Node) -> None:
    if node.superseded_by:
        raise Rejected(
            f"{node.id} is already superseded by {node.superseded_by}. Act on that one.",
            "already_superseded",
        )


def _retirement(
    node: Node, event_id: str, event: events.Superseded | events.StatusSet
) -> Retirement:
    """Who has retired the node after this event. An agent never replaces an earlier retirer."""
    if node.retirement and event.by_agent:
        return node.retirement
    return Retirement(event_id, event.actor, event.by_agent, event.reason)


def _linked(state: State, node: Node, edge: Edge) -> Node:
    """The node with that edge. One that closes a cycle is rejected."""

    def directed_edges_from(ids: list[str]) -> Iterator[tuple[str, str]]:
        state.preload([path_of(node_id) for node_id in ids])
        for node_id in ids:
            for onward in _existing(state, node_id).edges:
                if onward.type != UNDIRECTED:
                    yield node_id, onward.target

    _existing(state, edge.target)
    if edge.type != UNDIRECTED or edge.target == node.id:
        cycles.refuse(node.id, [edge.target], directed_edges_from, "graph_cycle")
    if edge in node.edges:
        return node
    return replace(node, edges=[*node.edges, edge])
