"""The stream of nodes, and its indexes."""

from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING

import msgspec

from decapod_git import globs
from decapod_git.ledger import fulltext
from decapod_git.ledger.stream import Grammar, Indexer, Stream
from decapod_git.subsystems.federation.model import PRIORITIES, Node
from decapod_git.subsystems.federation.word_index import WORDS

if TYPE_CHECKING:
    from sqlite3 import Connection

_README = """\
# Decisions

This ref is written by `git decapod`. It is a graph of decisions, lessons and other things worth \
remembering.

    git log --first-parent refs/decapod/federation
    git show refs/decapod/federation:nodes/3f/n-3f0123456789.json  \
# one node, with the edges that leave it
    git grep -l '"node_type": "decision"' refs/decapod/federation -- nodes
"""
# `scopes` has the nodes that may bear on a change. A `rule` forbids something, or did until an
# agent retired it.
_SCHEMA = (
    "CREATE TABLE nodes (id PRIMARY KEY, type, status, rank, created_at, task, sourced, "
    "superseded_by) WITHOUT ROWID",
    "CREATE TABLE edges (id, type, target, PRIMARY KEY (id, type, target)) WITHOUT ROWID",
    "CREATE TABLE scopes (id, glob, landmark, rule, PRIMARY KEY (id, glob)) WITHOUT ROWID",
    "CREATE TABLE tags (id, tag, PRIMARY KEY (id, tag)) WITHOUT ROWID",
    "CREATE INDEX listed ON nodes (rank, created_at DESC)",
    "CREATE INDEX of_task ON nodes (task) WHERE task IS NOT NULL",
    "CREATE INDEX arriving ON edges (target)",
    "CREATE INDEX by_landmark ON scopes (rule, landmark)",
)


def _node_row(node: Node) -> tuple[object, ...]:
    return (
        node.id,
        node.node_type,
        node.status,
        PRIORITIES.index(node.priority),
        node.created_at,
        node.task,
        bool(node.sources),
        node.superseded_by,
    )


def _is_rule(node: Node) -> bool:
    if not node.forbid:
        return False
    if node.status == "active":
        return True
    return node.retirement is not None and node.retirement.by_agent


def _scope_rows(node: Node) -> list[tuple[object, ...]]:
    is_rule = _is_rule(node)
    if not is_rule and node.status not in ("active", "disputed"):
        return []
    scope = node.scope
    if not scope and node.node_type in ("decision", "commitment"):
        scope = ["**"]
    return [(node.id, glob, globs.landmark(glob), is_rule) for glob in scope]


def _update(db: "Connection", files: Mapping[str, bytes | None]) -> None:
    decoder = msgspec.json.Decoder(Node)
    nodes = [decoder.decode(content) for content in files.values() if content is not None]
    ids = fulltext.ids_as_json(files)
    for table in ("nodes", "edges", "scopes", "tags"):
        db.execute(f"DELETE FROM {table} WHERE id IN (SELECT value FROM json_each(?))", [ids])
    rows = [_node_row(node) for node in nodes]
    edges = [(node.id, edge.type, edge.target) for node in nodes for edge in node.edges]
    scopes = [row for node in nodes for row in _scope_rows(node)]
    tags = [(node.id, tag) for node in nodes for tag in node.tags]
    db.executemany("INSERT OR REPLACE INTO nodes VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows)
    db.executemany("INSERT OR IGNORE INTO edges VALUES (?, ?, ?)", edges)
    db.executemany("INSERT OR IGNORE INTO scopes VALUES (?, ?, ?, ?)", scopes)
    db.executemany("INSERT OR IGNORE INTO tags VALUES (?, ?)", tags)


def _document(content: bytes) -> fulltext.Document:
    node = msgspec.json.decode(content, type=Node)
    more = [node.body, *node.tags, *node.scope, *node.forbid]
    retired = node.status != "active"
    rank = PRIORITIES.index(node.priority)
    return fulltext.Document(node.id, retired, rank, node.created_at, node.title, more)


@cache
def _grammar() -> Grammar:
    from decapod_git.subsystems.federation import apply, events

    return Grammar(events.EVENTS, apply.apply)


NODES = Indexer("federation", "nodes", _SCHEMA, _update)
SEARCH = fulltext.indexer("federation-search", "nodes", _document)
FEDERATION = Stream("federation", _README, _grammar, (NODES, SEARCH, WORDS))
