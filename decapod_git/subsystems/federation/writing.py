"""Operations that write a node's content."""

from collections.abc import Sequence
from typing import Annotated, Any

from decapod_git.errors import BadInput, Refusal, Step
from decapod_git.ledger.store import Transaction
from decapod_git.subsystems.declare import MOST_TEXT, NodeId, Reply, about
from decapod_git.subsystems.federation import events, patterns, scopes, stores
from decapod_git.subsystems.federation import sources as provenance
from decapod_git.subsystems.federation.changing import Personal, author, record, reply
from decapod_git.subsystems.federation.model import (
    Confidence,
    Node,
    NodeType,
    Priority,
    id_from,
    is_fixed,
)
from decapod_git.subsystems.federation.render import OneNode
from decapod_git.subsystems.federation.stores import Store
from decapod_git.subsystems.federation.stream import FEDERATION
from decapod_git.subsystems.session import Session
from decapod_git.text import one_line, required

_Item = Annotated[str, about("One of them.", most=2000)]
Title = Annotated[str, about("What it says, in a line.", most=1000)]
Body = Annotated[str, about("The details, and the reasons.", most=MOST_TEXT)]
Weight = Annotated[Priority, about("A critical node needs a source, and can never be edited.")]
Tags = Annotated[list[_Item], about("Labels.", most=100, commas=True)]
Sources = Annotated[
    list[_Item], about("file:PATH[#L3-L9], commit:REV, event:ID, url:... or cmd:...", most=100)
]
Scope = Annotated[list[_Item], about("Globs of the paths where it applies.", most=100, commas=True)]
Forbid = Annotated[
    list[_Item], about("For a decision: a regex that no added line in scope may match.", most=100)
]


def _forbid(given: Sequence[str]) -> list[str]:
    for pattern in given:
        search = patterns.compiled(pattern)
        if search(b"") and search(b"x"):
            raise BadInput("bad_pattern", f"`{one_line(pattern)}` matches every line.")
    return list(dict.fromkeys(given))


def add(
    session: Session,
    *,
    type: Annotated[
        NodeType, about("Decisions and commitments need a source, and can never be edited.")
    ],
    title: Title,
    body: Body = "",
    sources: Sources | None = None,
    priority: Weight = "notable",
    confidence: Annotated[Confidence, about("Where it comes from.")] = "agent_inferred",
    tags: Tags | None = None,
    scope: Scope | None = None,
    forbid: Forbid | None = None,
    user: Personal = False,
) -> Reply[OneNode]:
    """Record a decision, a lesson or anything else worth remembering."""
    cited, pins = provenance.resolve(session.caller, sources or (), personal=user)
    where, notes = scopes.resolve(session.caller, scope or (), personal=user)
    event = events.Added(
        type,
        required(title, "The title"),
        body,
        priority,
        confidence,
        tags=list(dict.fromkeys(tags or ())),
        sources=cited,
        pins=pins,
        scope=where,
        forbid=_forbid(forbid or ()),
    )
    store = stores.personal(session.caller) if user else Store(session.ledger)
    if user and forbid:
        notes.append("A personal decision refuses nothing. A change that breaks it gets a note.")
    node_id = id_from(record(session.caller, store, event))
    text = f"Added the {type} {node_id}: {one_line(title)}"
    return reply(
        session.clone, session.home, store, node_id, text, urgent=bool(forbid), notes=notes
    )


def _cannot_edit(store: Store, node: Node, asked: dict[str, Any]) -> Refusal:
    """The refusal to edit a fixed node. Its steps make a successor with what was asked for."""
    successor = {}
    for name in ("title", "body", "priority", "tags", "scope", "forbid"):
        successor[name] = asked.get(name, getattr(node, name))
    successor["type"] = node.node_type
    successor["sources"] = [f"event:{node.event}", *asked.get("sources", ())]
    successor["user"] = store.personal
    params = {name: value for name, value in successor.items() if value}
    kind: str = node.node_type
    if node.priority == "critical":
        kind = f"critical {kind}"
    return Refusal(
        "store_boundary_violation",
        f"{node.id} is a {kind}, so it can never be edited.",
        "Add a node that says what holds now, "
        f"then run `git decapod federation supersede {node.id} --by NEW`.",
        [
            Step("federation.add", "Add its successor.", params),
            Step("federation.supersede", "Then put that in its place.", {"id": node.id}, ["by"]),
        ],
        evidence={"node": node.id},
    )


def edit(
    session: Session,
    id: NodeId,
    *,
    title: Title | None = None,
    body: Body | None = None,
    priority: Weight | None = None,
    tags: Tags | None = None,
    scope: Scope | None = None,
    sources: Sources | None = None,
    user: Personal = False,
) -> Reply[OneNode]:
    """Change a node that is no decision, no commitment and not critical. A list replaces the
    present one.
    """
    store, node = stores.find(session.caller, id, user)
    given: dict[str, Any] = {
        "body": body,
        "priority": priority,
        "tags": tags,
        "scope": scope,
        "title": title,
        "sources": sources,
    }
    values = {name: value for name, value in given.items() if value is not None}
    if is_fixed(node.node_type, node.priority):
        raise _cannot_edit(store, node, values)
    if not values:
        raise BadInput("bad_params", "Say what to change, with --title, --body or another flag.")

    cited, pins = provenance.resolve(session.caller, sources or (), personal=store.personal)
    where, notes = scopes.resolve(session.caller, scope or (), personal=store.personal)
    if sources is not None:
        values["sources"] = cited
    if scope is not None:
        values["scope"] = where
    if title is not None:
        values["title"] = required(title, "The title")
    was = {name: getattr(node, name) for name in values}
    record(session.caller, store, events.Edited(node.id, **values, pins=pins, was=was))
    return reply(session.clone, session.home, store, node.id, f"Edited {node.id}.", notes=notes)


def promote(
    session: Session,
    id: NodeId,
    *,
    title: Title | None = None,
    body: Body | None = None,
    priority: Weight | None = None,
    scope: Scope | None = None,
    forbid: Forbid | None = None,
    user: Personal = False,
) -> Reply[OneNode]:
    """Make a decision of a lesson. The decision cites it, and by default says the same."""
    store, lesson = stores.find(session.caller, id, user)
    if lesson.node_type != "lesson":
        message = f"{lesson.id} is a {lesson.node_type}; only a lesson can be promoted."
        raise BadInput("not_applicable", message)
    title = lesson.title if title is None else required(title, "The title")
    if body is None:
        body = lesson.body
    where = lesson.scope
    notes: list[str] = []
    if scope is not None:
        where, notes = scopes.resolve(session.caller, scope, personal=store.personal)
    decision = events.Added(
        "decision",
        title,
        body,
        priority or lesson.priority,
        tags=lesson.tags,
        sources=[f"event:{lesson.event}", *lesson.sources],
        pins=lesson.pins,
        scope=where,
        forbid=_forbid(forbid or ()),
    )

    def emit(transaction: Transaction) -> str:
        node_id = id_from(transaction.emit(decision))
        transaction.emit(events.Linked(node_id, "depends_on", lesson.id))
        return node_id

    node_id = store.ledger.write(FEDERATION, author(session.caller), emit)
    text = f"Promoted {lesson.id} to the decision {node_id}."
    return reply(
        session.clone, session.home, store, node_id, text, urgent=bool(forbid), notes=notes
    )
