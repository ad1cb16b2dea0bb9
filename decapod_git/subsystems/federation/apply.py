"""Applying an event to the graph. It reads the state and the event, and nothing else."""

from typing import Any

from msgspec.structs import replace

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

_COPIED = (
    "node_type",
    "title",
    "body",
    "priority",
    "confidence",
    "tags",
    "sources",
    "pins",
    "scope",
    "forbid",
    "task",
)
_EDITABLE = ("title", "body", "priority", "tags", "scope", "sources")


def apply(
    state: State, event_id: str, event: events.Added | events.NodeEvent
) -> dict[str, Any] | None:
    if isinstance(event, events.Added):
        fields = {name: getattr(event, name) for name in _COPIED}
        node = Node(
            id=id_from(event_id),
            event=event_id,
            created_by=event.actor,
            created_at=event.at,
            **fields,
        )
        if state.get(path_of(node.id), Node):
            raise Rejected(f"There is already a node {node.id}.")
        _put(state, _well_formed(node), event)
        return None
    node = _existing(state, event.node)
    match event:
        case events.Edited():
            return _edit(state, node, event)
        case events.Linked():
            _put(state, _linked(state, node, event.as_edge), event)
        case events.Superseded() if node.superseded_by != event.by:
            _require_current(node)
            successor = _linked(state, _existing(state, event.by), Edge("supersedes", node.id))
            if successor.status != "active":
                raise Rejected(
                    f"{successor.id} is {successor.status}, so it cannot take another node's place."
                )
            retirement = _retirement(node, event_id, event)
            _put(state, successor, event)
            _put(
                state,
                replace(node, status="superseded", superseded_by=event.by, retirement=retirement),
                event,
            )
        case events.StatusSet() if node.status != event.status:
            _require_current(node)
            retired = None if event.status == "active" else _retirement(node, event_id, event)
            _put(state, replace(node, status=event.status, retirement=retired), event)
        case events.Superseded() | events.StatusSet() if (
            node.retirement and node.retirement.by_agent
        ):
            _put(state, replace(node, retirement=_retirement(node, event_id, event)), event)
    return None


def _existing(state: State, node_id: str) -> Node:
    node = state.get(path_of(node_id), Node)
    if node is None:
        raise Rejected(f"There is no node {node_id}.", "unknown_id")
    return node


def _put(state: State, node: Node, event: Event) -> None:
    state.put(path_of(node.id), replace(node, updated_at=event.at))


def _well_formed(node: Node) -> Node:
    if is_fixed(node.node_type, node.priority) and not node.sources:
        what = (
            "A node of critical priority" if node.priority == "critical" else f"A {node.node_type}"
        )
        message = f"{what} needs a source. Give --sources with file:PATH, commit:REV, event:ID, url:... or cmd:..."
        raise Rejected(message, "source_required")
    if node.forbid and node.node_type != "decision":
        raise Rejected("Only a decision can forbid anything. Use --type decision.", "bad_params")
    return node


def _require_current(node: Node) -> None:
    if node.superseded_by:
        raise Rejected(
            f"{node.id} is already superseded by {node.superseded_by}. Act on that one.",
            "already_superseded",
        )


def _retirement(
    node: Node, event_id: str, event: events.Superseded | events.StatusSet
) -> Retirement:
    """An agent that tidies up after a person's retirement does not make it its own; a person's adopts an agent's."""
    if node.retirement and event.by_agent:
        return node.retirement
    return Retirement(event_id, event.actor, event.by_agent, event.reason)


def _edit(state: State, node: Node, event: events.Edited) -> dict[str, Any] | None:
    if is_fixed(node.node_type, node.priority):
        raise Rejected(f"{node.id} cannot be edited; it can only be superseded.")
    values = {name: value for name in _EDITABLE if (value := getattr(event, name)) is not None}
    unseen = {
        name: old
        for name, new in values.items()
        if (old := getattr(node, name)) not in (new, event.was.get(name))
    }
    pins = node.pins if event.sources is None else event.pins
    _put(state, _well_formed(replace(node, pins=pins, **values)), event)
    return unseen or None


def _linked(state: State, node: Node, edge: Edge) -> Node:
    def leaving(ids: list[str]) -> list[tuple[str, str]]:
        state.preload([path_of(node_id) for node_id in ids])
        return [
            (one, e.target)
            for one in ids
            for e in _existing(state, one).edges
            if e.type != UNDIRECTED
        ]

    _existing(state, edge.target)
    if edge.type != UNDIRECTED or edge.target == node.id:
        cycles.refuse(node.id, [edge.target], leaving, "graph_cycle")
    return node if edge in node.edges else replace(node, edges=[*node.edges, edge])
