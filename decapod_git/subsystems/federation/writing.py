"""Operations that write a node's content."""

import os
import re
from collections.abc import Sequence
from typing import Annotated, Any

from decapod_git import globs
from decapod_git.errors import BadInput, Refusal, Step
from decapod_git.git import workfiles
from decapod_git.ledger.store import Transaction
from decapod_git.subsystems.declare import MOST_TEXT, NodeId, Reply, about
from decapod_git.subsystems.federation import events, patterns, stores
from decapod_git.subsystems.federation import sources as provenance
from decapod_git.subsystems.federation.changing import Personal, author, record, reply
from decapod_git.subsystems.federation.model import (
    Confidence,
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


def _scope(session: Session, given: Sequence[str], personal: bool) -> list[str]:
    """A decision cannot be edited, so a scope that would bind nothing must not pass in silence."""
    scope = []
    for glob in given:
        if re.search(r"[\\{}]|^!", glob):
            message = (
                f"`{one_line(glob)}` is no scope: write globs with `/`, without braces or `!`."
            )
            raise BadInput("bad_params", message)
        if not personal and glob.startswith(("./", "../", f"{session.repo.path}/")):
            name = os.path.relpath(session.caller.path(glob), session.repo.path)
            glob = "**" if name == "." else name if "/" in name or name == ".." else f"/{name}"
        if ".." in glob.split("/"):
            raise BadInput(
                "bad_params", f"A scope is inside the repository, and `{one_line(glob)}` is not."
            )
        if (
            not personal
            and session.repo.has_worktree
            and not workfiles.has_any(session.repo, globs.as_pathspec(glob))
        ):
            session.notes.add(f"No file matches the scope `{one_line(glob)}` yet.")
        scope.append(glob)
    return list(dict.fromkeys(scope))


def _forbid(given: Sequence[str]) -> list[str]:
    for pattern in given:
        if patterns.compiled(pattern)(b"") and patterns.compiled(pattern)(b"x"):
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
    labels, where = list(dict.fromkeys(tags or ())), _scope(session, scope or (), user)
    event = events.Added(
        type,
        required(title, "The title"),
        body,
        priority,
        confidence,
        labels,
        cited,
        pins,
        where,
        _forbid(forbid or ()),
    )
    store = stores.personal(session.caller) if user else Store(session.ledger)
    if user and forbid:
        session.notes.add(
            "A personal decision refuses nothing. A change that breaks it gets a note."
        )
    node_id = id_from(record(session.caller, store, event))
    return reply(
        session,
        store,
        node_id,
        f"Added the {type} {node_id}: {one_line(title)}",
        urgent=bool(forbid),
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
    """Change a node that is no decision, no commitment and not critical. A list replaces the present one."""
    store, node = stores.find(session.caller, id, user)
    if is_fixed(node.node_type, node.priority):
        asked = {
            "title": title,
            "body": body,
            "priority": priority,
            "tags": tags,
            "scope": scope,
            "forbid": None,
        }
        params = {
            name: getattr(node, name) if value is None else value for name, value in asked.items()
        }
        params |= {
            "type": node.node_type,
            "sources": [f"event:{node.event}", *(sources or ())],
            "user": store.personal,
        }
        raise Refusal(
            "store_boundary_violation",
            f"{node.id} is a {'critical ' * (node.priority == 'critical')}{node.node_type}, so it can never be edited.",
            f"Add a node that says what holds now, then run `git decapod federation supersede {node.id} --by NEW`.",
            [
                Step(
                    "federation.add",
                    "Add its successor.",
                    {name: value for name, value in params.items() if value},
                ),
                Step(
                    "federation.supersede", "Then put that in its place.", {"id": node.id}, ["by"]
                ),
            ],
            evidence={"node": node.id},
        )
    cited, pins = provenance.resolve(session.caller, sources or (), personal=store.personal)
    given: dict[str, Any] = {
        "body": body,
        "priority": priority,
        "tags": tags,
        "scope": scope and _scope(session, scope, store.personal),
    }
    given |= {
        "title": title if title is None else required(title, "The title"),
        "sources": None if sources is None else cited,
    }
    values = {name: value for name, value in given.items() if value is not None}
    if not values:
        raise BadInput("bad_params", "Say what to change, with --title, --body or another flag.")
    record(
        session.caller,
        store,
        events.Edited(
            node.id, **values, pins=pins, was={name: getattr(node, name) for name in values}
        ),
    )
    return reply(session, store, node.id, f"Edited {node.id}.")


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
        raise BadInput(
            "not_applicable", f"{lesson.id} is a {lesson.node_type}; only a lesson can be promoted."
        )
    decision = events.Added(
        "decision",
        lesson.title if title is None else required(title, "The title"),
        lesson.body if body is None else body,
        priority or lesson.priority,
        tags=lesson.tags,
        sources=[f"event:{lesson.event}", *lesson.sources],
        pins=lesson.pins,
        scope=lesson.scope if scope is None else _scope(session, scope, store.personal),
        forbid=_forbid(forbid or ()),
    )

    def emit(transaction: Transaction) -> str:
        node_id = id_from(transaction.emit(decision))
        transaction.emit(events.Linked(node_id, "depends_on", lesson.id))
        return node_id

    node_id = store.ledger.write(FEDERATION, author(session.caller), emit)
    return reply(
        session,
        store,
        node_id,
        f"Promoted {lesson.id} to the decision {node_id}.",
        urgent=bool(forbid),
    )
