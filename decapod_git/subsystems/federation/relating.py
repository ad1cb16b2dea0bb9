"""Operations that link nodes, or change whether one holds."""

from typing import Annotated, Literal

from decapod_git.errors import Refusal, Step
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.declare import NodeId, Reason, Reply, about
from decapod_git.subsystems.federation import events, stores
from decapod_git.subsystems.federation.changing import Personal, record, reply
from decapod_git.subsystems.federation.model import EdgeType
from decapod_git.subsystems.federation.render import OneNode
from decapod_git.subsystems.federation.stores import Store
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.sharing.home import Home


def _is_agent(caller: Caller, store: Store) -> bool:
    if caller.named_agent:
        return True
    return not store.personal and caller.marker is not None


def _pair(caller: Caller, first: str, second: str, user: bool) -> tuple[Store, str, str]:
    """The store that holds both nodes, and their ids."""
    store, one = stores.find(caller, first, user)
    other_store, other = stores.find(caller, second, user)
    if store.personal != other_store.personal:
        shared = other if store.personal else one
        raise Refusal(
            "store_boundary_violation",
            f"Of {one.id} and {other.id} one is personal, and no edge may join the two stores.",
            "Add the personal one to the repository first, without --user.",
            [Step("federation.show", "See the repository's node.", {"id": shared.id})],
        )
    return store, one.id, other.id


def supersede(
    session: Session,
    id: NodeId,
    *,
    by: Annotated[str, about("The node that takes its place.", most=2000)],
    reason: Reason = "",
    user: Personal = False,
) -> Reply[OneNode]:
    """Put one node in another's place. The old one stays, and leads to the new."""
    store, old, new = _pair(session.caller, id, by, user)
    by_agent = _is_agent(session.caller, store)
    record(session.caller, store, events.Superseded(old, new, by_agent, reason))
    return reply(session.clone, session.home, store, old, f"{old} is superseded by {new}.")


def _set_status(
    caller: Caller,
    home: Home,
    given: str,
    status: Literal["active", "deprecated", "disputed"],
    reason: str,
    user: bool,
) -> Reply[OneNode]:
    store, node = stores.find(caller, given, user)
    by_agent = _is_agent(caller, store)
    record(caller, store, events.StatusSet(node.id, status, by_agent, reason))
    return reply(caller.clone, home, store, node.id, f"{node.id} is {status}.")


def deprecate(
    session: Session, id: NodeId, *, reason: Reason = "", user: Personal = False
) -> Reply[OneNode]:
    """Say that a node no longer holds, and that nothing replaces it."""
    return _set_status(session.caller, session.home, id, "deprecated", reason, user)


def dispute(
    session: Session, id: NodeId, *, reason: Reason = "", user: Personal = False
) -> Reply[OneNode]:
    """Call a node into question. It binds nobody until it is reinstated."""
    return _set_status(session.caller, session.home, id, "disputed", reason, user)


def reinstate(
    session: Session, id: NodeId, *, reason: Reason = "", user: Personal = False
) -> Reply[OneNode]:
    """Make a disputed or deprecated node active again."""
    return _set_status(session.caller, session.home, id, "active", reason, user)


def link(
    session: Session,
    *,
    source: Annotated[str, about("The node that the edge leaves.", most=2000)],
    target: Annotated[str, about("The node that it points to.", most=2000)],
    type: Annotated[
        EdgeType, about("All but relates_to are directed, and together never form a cycle.")
    ],
    user: Personal = False,
) -> Reply[OneNode]:
    """Add an edge between two nodes."""
    store, leaving, arriving = _pair(session.caller, source, target, user)
    if type == "supersedes":
        by_agent = _is_agent(session.caller, store)
        record(session.caller, store, events.Superseded(arriving, leaving, by_agent))
    else:
        record(session.caller, store, events.Linked(leaving, type, arriving))
    return reply(session.clone, session.home, store, leaving, f"{leaving} {type} {arriving}.")
