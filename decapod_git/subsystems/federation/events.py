"""What can happen to a node."""

from typing import Literal

from decapod_git.ledger.events import Event
from decapod_git.subsystems.federation.model import (
    Confidence,
    Edge,
    Id,
    NodeType,
    Pin,
    Priority,
    id_from,
)
from decapod_git.text import one_line


class Added(Event, tag="added", frozen=True):
    node_type: NodeType
    title: str
    body: str = ""
    priority: Priority = "notable"
    confidence: Confidence = "agent_inferred"
    tags: list[str] = []
    sources: list[str] = []
    pins: list[Pin] = []
    scope: list[str] = []
    forbid: list[str] = []
    task: str | None = None

    def sentence(self, event_id: str) -> str:
        return f"Add the {self.node_type} {id_from(event_id)}: {one_line(self.title)}"


class NodeEvent(Event, frozen=True):
    node: Id


class Edited(NodeEvent, tag="edited", frozen=True):
    """`was` holds what the author saw in the fields being set. `pins` go with `sources`."""

    title: str | None = None
    body: str | None = None
    priority: Priority | None = None
    tags: list[str] | None = None
    scope: list[str] | None = None
    sources: list[str] | None = None
    pins: list[Pin] = []
    was: dict[str, str | list[str]] = {}

    def sentence(self, event_id: str) -> str:
        return f"Edit {self.node}: {one_line(', '.join(self.was))}"


class Linked(NodeEvent, tag="linked", frozen=True):
    edge: Literal["relates_to", "depends_on", "invalidated_by"]
    target: Id

    def sentence(self, event_id: str) -> str:
        return f"Link {self.node} {self.edge} {self.target}"

    @property
    def as_edge(self) -> Edge:
        return Edge(self.edge, self.target)


class Superseded(NodeEvent, tag="superseded", frozen=True):
    by: Id
    by_agent: bool
    reason: str = ""

    def sentence(self, event_id: str) -> str:
        return f"Supersede {self.node} by {self.by}"


class StatusSet(NodeEvent, tag="status_set", frozen=True):
    status: Literal["active", "deprecated", "disputed"]
    by_agent: bool
    reason: str = ""

    def sentence(self, event_id: str) -> str:
        sentence = f"Mark {self.node} as {self.status}"
        if self.reason:
            sentence += f": {one_line(self.reason)}"
        return sentence


EVENTS = (Added, Edited, Linked, Superseded, StatusSet)
