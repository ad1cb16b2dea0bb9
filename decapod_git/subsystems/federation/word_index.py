"""The index of the active nodes by their words, which finds those that are like a text.

BM25 has to score every node that has any of the words, and a common word is in most of them while
it counts for least. So only the rarest words are scored, and the work does not grow with the graph.
"""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import msgspec

from decapod_git import ranking
from decapod_git.ledger import fulltext
from decapod_git.ledger.stream import Files, Indexer
from decapod_git.subsystems.federation.model import PRIORITIES, Id, Node

if TYPE_CHECKING:
    from sqlite3 import Connection

# A word in this many nodes is common. Words are scored until they have this many nodes together.
MANY_NODES = 1500
_MOST_COMMON_WORDS = 4
_ID_DIGITS = 12

_SCHEMA = (f"CREATE VIRTUAL TABLE texts USING fts5(heading, body, {ranking.TOKENIZER})",)
_COUNTS = """
    SELECT (SELECT count(*) FROM (SELECT 1 FROM texts WHERE texts MATCH value LIMIT ?)), value
    FROM json_each(?)
"""
_BEST = f"SELECT rowid FROM texts WHERE texts MATCH ? ORDER BY {ranking.SCORE} DESC, rowid LIMIT ?"
_FIRST = "SELECT rowid FROM texts WHERE texts MATCH ? ORDER BY rowid LIMIT ?"

Query = Callable[[str, Sequence[object]], list[Any]]


def _rowid(rank: int, node_id: str) -> int:
    """The priority, then the id: so every clone has its rows in one order, the weightiest first."""
    return int(f"{rank}{node_id.removeprefix('n-')}", 16)


def _node_id(rowid: int) -> str:
    digits = f"{rowid:0{_ID_DIGITS}x}"
    return f"n-{digits[-_ID_DIGITS:]}"


def _row(node_id: str, node: Node) -> tuple[int, str, str]:
    body = "\n".join([node.body, *node.tags, *node.scope, *node.forbid])
    rowid = _rowid(PRIORITIES.index(node.priority), node_id)
    return rowid, ranking.spaced(node.title), ranking.spaced(body)


def _update(db: "Connection", files: Files) -> None:
    ids = msgspec.convert(fulltext.ids_of(files), list[Id])
    possible = [_rowid(rank, node_id) for node_id in ids for rank in range(len(PRIORITIES))]
    sql = "SELECT rowid FROM texts WHERE rowid IN (SELECT value FROM json_each(?))"
    old = db.execute(sql, [msgspec.json.encode(possible).decode()]).fetchall()
    db.executemany("DELETE FROM texts WHERE rowid = ?", old)
    rows = {}
    for node_id, content in zip(ids, files.values(), strict=True):
        if content is None:
            continue
        node = msgspec.json.decode(content, type=Node)
        if node.status == "active":
            rows[node_id] = _row(node_id, node)
    # FTS5 starts a new segment whenever a rowid is lower than the last.
    db.executemany(
        "INSERT INTO texts (rowid, heading, body) VALUES (?, ?, ?)", sorted(rows.values())
    )


WORDS = Indexer("federation-words", "nodes", _SCHEMA, _update)


def most_alike(query: Query, words: Sequence[str], limit: int) -> list[str]:
    """The ids of the nodes that best match the words. `query` runs SQL on the index."""
    # Pairs are slow to count, and the capsule weighs them when it ranks these nodes again.
    phrases = ranking.phrases([word for word in words if " " not in word])
    if not phrases:
        return []
    counts = query(_COUNTS, [MANY_NODES, msgspec.json.encode(phrases).decode()])
    rowids = []
    if rarest := _rarest(counts):
        rowids = query(_BEST, [" OR ".join(rarest), limit])
    common = [phrase for number, phrase in counts if number == MANY_NODES]
    for search in _searches_for(common[:_MOST_COMMON_WORDS]):
        if len(rowids) < limit:
            rowids += [row for row in query(_FIRST, [search, limit]) if row not in rowids]
    return [_node_id(rowid) for (rowid,) in rowids[:limit]]


def _rarest(counts: Sequence[tuple[int, str]]) -> list[str]:
    chosen = []
    total = 0
    for number, phrase in sorted(counts):
        if 0 < number < MANY_NODES and total < MANY_NODES:
            chosen.append(phrase)
            total += number
    return chosen


def _searches_for(common: Sequence[str]) -> list[str]:
    """Common words only fill the places that are left. These find the closest matches first."""
    if not common:
        return []
    every = " AND ".join(common)
    either = " OR ".join(common)
    return [f"heading: ({every})", every, f"heading: ({either})", either]
