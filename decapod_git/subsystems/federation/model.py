"""A node of the graph, as it is stored."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from decapod_git.ledger.events import Digest, ObjectId, digest

Id = Annotated[str, Meta(pattern=r"^n-[0-9a-f]{12}\Z")]
NodeType = Literal[
    "decision", "commitment", "person", "preference", "lesson", "project", "handoff", "observation"
]
EdgeType = Literal["relates_to", "depends_on", "supersedes", "invalidated_by"]
Status = Literal["active", "superseded", "deprecated", "disputed"]
Priority = Literal["critical", "notable", "background"]
Confidence = Literal["human_confirmed", "agent_inferred", "imported"]
PRIORITIES = ("critical", "notable", "background")
UNDIRECTED = "relates_to"


def id_from(event_id: str) -> str:
    return f"n-{event_id[:12]}"


def path_of(node_id: str) -> str:
    return f"nodes/{node_id[2:4]}/{node_id}.json"


def is_fixed(node_type: str, priority: str) -> bool:
    """Whether such a node needs a source, and can never be edited."""
    return node_type in ("decision", "commitment") or priority == "critical"


class Pin(Struct, frozen=True, omit_defaults=True):
    """The text that a file source cited, by hash alone. `lines` is None for a whole file.

    `since` is a commit from before the text could have moved. `repository` is set for a personal
    node.
    """

    source: str
    path: str
    hash: Digest
    lines: Annotated[int, Meta(gt=0)] | None = None
    first_line: Digest | None = None
    since: ObjectId | None = None
    repository: str | None = None


class Edge(Struct, frozen=True):
    type: EdgeType
    target: str


class Retirement(Struct, frozen=True):
    """Who made a node stop being active. `by_agent` is false for a person."""

    event: str
    actor: str
    by_agent: bool
    reason: str = ""


class Node(Struct, frozen=True, kw_only=True):
    id: str
    node_type: NodeType
    title: str
    body: str = ""
    status: Status = "active"
    priority: Priority = "notable"
    confidence: Confidence = "agent_inferred"
    tags: list[str] = []
    sources: list[str] = []
    pins: list[Pin] = []
    scope: list[str] = []
    forbid: list[str] = []
    edges: list[Edge] = []
    superseded_by: str | None = None
    retirement: Retirement | None = None
    task: str | None = None
    event: str = ""
    created_by: str = ""
    created_at: str = ""
    updated_at: str = ""

    @property
    def meaning(self) -> str:
        """A hash of what it says and whether it holds. A new link or tag does not change it."""
        return digest([self.node_type, self.title, self.body, self.status, self.scope, self.forbid])
