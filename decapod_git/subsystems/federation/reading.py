"""Operations that read the graph: the repository's nodes and the caller's personal ones."""

from typing import Annotated

from msgspec import Struct

from decapod_git.errors import Step
from decapod_git.ledger import fulltext
from decapod_git.subsystems.clone import Clone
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
    node = render.one(session.clone, store, found.id)
    links = links_of(store, found.id)
    text = render.detail(node, links)
    newest = store.current(found)
    if newest.id == found.id:
        return Reply(Shown(node, None, links), text)
    current = render.one(session.clone, store, newest.id)
    text += f"\n\nSuperseded. Now: {render.row(current)}"
    step = Step("federation.show", "See the one that holds now.", {"id": current.id})
    return Reply(Shown(node, current, links), text, [step])


def _listing(
    clone: Clone, found: list[tuple[Store, Node]], total: int, limit: int, nothing: str
) -> Reply[Nodes]:
    nodes = render.seen(clone, found[: limit or None])
    step = _ADD
    if nodes:
        step = Step("federation.show", "Read the first.", {"id": nodes[0].id})
    return Reply(Nodes(nodes, total), render.table(nodes, total, nothing), [step])


def _importance(found: tuple[Store, Node]) -> tuple[int, str]:
    _, node = found
    return -PRIORITIES.index(node.priority), node.created_at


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
    filters: list[tuple[str, object]] = []
    if type is not None:
        filters.append(("type = ?", type))
    if status is not None:
        filters.append(("status = ?", status))
    if priority is not None:
        filters.append(("rank = ?", PRIORITIES.index(priority)))
    for tag in tags or ():
        filters.append(("id IN (SELECT id FROM tags WHERE tag = ?)", tag))
    condition = " AND ".join(clause for clause, _ in filters) or "1"
    params = [value for _, value in filters]

    found = []
    total = 0
    for store in stores.visible(session.caller, user):
        found += [(store, node) for node in store.where(condition, *params, limit=limit)]
        total += store.count_where(condition, *params)
    found.sort(key=_importance, reverse=True)
    return _listing(session.clone, found, total, limit, "No nodes.")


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
    found = []
    total = 0
    for store in stores.visible(session.caller, user):
        ids, number = fulltext.with_all(store.ledger, FEDERATION, SEARCH, text, limit)
        found += [(store, node) for node in store.load(ids)]
        total += number
    return _listing(session.clone, found, total, limit, "No node matches.")
