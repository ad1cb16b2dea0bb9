"""Operations that read the graph. They see the repository's nodes and the caller's personal ones."""

from typing import Annotated

from msgspec import Struct

from decapod_git.errors import Step
from decapod_git.ledger import fulltext
from decapod_git.subsystems.declare import Limit, NodeId, Reply, about
from decapod_git.subsystems.federation import render, stores
from decapod_git.subsystems.federation.model import PRIORITIES, Node, NodeType, Priority, Status
from decapod_git.subsystems.federation.render import Link, SeenNode
from decapod_git.subsystems.federation.stores import Store
from decapod_git.subsystems.federation.stream import FEDERATION, SEARCH
from decapod_git.subsystems.session import Session

OnlyPersonal = Annotated[bool, about("Only your personal store.")]
_ADD = Step("federation.add", "Record something.", required=["type", "title"])


class Shown(Struct):
    """`current` is the node that holds in its place, if it is superseded."""

    node: SeenNode
    current: SeenNode | None
    links: list[Link]


class Nodes(Struct):
    nodes: list[SeenNode]
    total: int


def links_of(store: Store, node_id: str) -> list[Link]:
    sql = "SELECT id, type, target FROM edges WHERE id = ?1 OR target = ?1 ORDER BY 1, 2, 3"
    return [Link(*row) for row in store.rows(sql, node_id)]


def show(session: Session, id: NodeId, *, user: OnlyPersonal = False) -> Reply[Shown]:
    """Show a node, whether its sources still hold, and what has taken its place."""
    store, found = stores.find(session.caller, id, user)
    node, links = render.one(session, store, found.id), links_of(store, found.id)
    text = render.detail(node, links)
    if (newest := store.current(found)).id == found.id:
        return Reply(Shown(node, None, links), text)
    current = render.one(session, store, newest.id)
    step = Step("federation.show", "See the one that holds now.", {"id": current.id})
    return Reply(
        Shown(node, current, links), f"{text}\n\nSuperseded. Now: {render.row(current)}", [step]
    )


def _listing(
    session: Session, found: list[tuple[Store, Node]], total: int, limit: int, nothing: str
) -> Reply[Nodes]:
    nodes = render.seen(session, found[: limit or None])
    steps = [Step("federation.show", "Read the first.", {"id": nodes[0].id})] if nodes else [_ADD]
    return Reply(Nodes(nodes, total), render.table(nodes, total, nothing), steps)


def list_nodes(
    session: Session,
    *,
    type: Annotated[NodeType, about("Only nodes of this type.")] | None = None,
    status: Annotated[Status, about("Only nodes with this status.")] | None = None,
    priority: Annotated[Priority, about("Only nodes of this priority.")] | None = None,
    tags: Annotated[list[str], about("Only nodes with all of these tags.", most=100, commas=True)]
    | None = None,
    user: OnlyPersonal = False,
    limit: Limit = 50,
) -> Reply[Nodes]:
    """List nodes by priority, newest first."""
    filters: list[tuple[str, object]] = [("type = ?", type), ("status = ?", status)]
    filters += [("rank = ?", priority and PRIORITIES.index(priority))]
    filters += [("id IN (SELECT id FROM tags WHERE tag = ?)", tag) for tag in tags or ()]
    condition = " AND ".join(clause for clause, value in filters if value is not None) or "1"
    params = [value for _, value in filters if value is not None]
    visible = stores.visible(session.caller, user)
    found = [
        (store, node) for store in visible for node in store.where(condition, *params, limit=limit)
    ]
    found.sort(
        key=lambda pair: (-PRIORITIES.index(pair[1].priority), pair[1].created_at), reverse=True
    )
    total = sum(
        n
        for store in visible
        for (n,) in store.rows(f"SELECT count(*) FROM nodes WHERE {condition}", *params)
    )
    return _listing(session, found, total, limit, "No nodes.")


def search(
    session: Session,
    text: Annotated[
        str, about("Words that must all appear, in any order and letter case.", most=1000)
    ],
    *,
    user: OnlyPersonal = False,
    limit: Limit = 50,
) -> Reply[Nodes]:
    """Search titles, bodies, tags, scopes and patterns."""
    found, total = [], 0
    for store in stores.visible(session.caller, user):
        ids, number = fulltext.with_all(store.ledger, FEDERATION, SEARCH, text, limit)
        found += [(store, node) for node in store.load(ids)]
        total += number
    return _listing(session, found, total, limit, "No node matches.")
