"""Full-text search over a stream's records.

It has an index of its own, so that only a search pays for building it.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from decapod_git.errors import BadInput
from decapod_git.ledger.stream import Indexer, Stream

if TYPE_CHECKING:
    from sqlite3 import Connection

    from decapod_git.ledger.store import Ledger

_SCHEMA = (
    "CREATE TABLE found (id UNIQUE, finished, rank, created_at, title)",
    "CREATE VIRTUAL TABLE words USING fts5(text, tokenize = 'trigram case_sensitive 1')",
)
_JOINED = "words JOIN found ON found.rowid = words.rowid"
# The index knows only runs of this many characters.
_TRIGRAM = 3
_NO_LIMIT = -1


class Document(NamedTuple):
    """Matches are ordered by `finished`, `rank` and `created_at`."""

    id: str
    finished: bool
    rank: int
    created_at: str
    title: str
    more: Sequence[str]


def folded(text: str) -> str:
    """Text as it is searched: without letter case or accents, in any script."""
    if text.isascii():
        return text.lower()
    import unicodedata

    decomposed = unicodedata.normalize("NFKD", text.casefold())
    return re.sub("[\u0300-\u036f]", "", decomposed)


def ids_of(files: Mapping[str, bytes | None]) -> list[tuple[str]]:
    """The ids of the records in these files, as rows for `executemany`."""
    return [(path.rpartition("/")[2].removesuffix(".json"),) for path in files]


def indexer(name: str, folder: str, read: Callable[[bytes], Document]) -> Indexer:
    """A search index of the records in `folder`. `read` gives what to search in one of them."""

    def update(db: "Connection", files: Mapping[str, bytes | None]) -> None:
        ids = ids_of(files)
        db.executemany(
            "DELETE FROM words WHERE rowid = (SELECT rowid FROM found WHERE id = ?)", ids
        )
        db.executemany("DELETE FROM found WHERE id = ?", ids)
        for content in files.values():
            if content is not None:
                _insert(db, read(content))

    return Indexer(name, folder, _SCHEMA, update)


def _insert(db: "Connection", document: Document) -> None:
    title = folded(document.title)
    values = (document.id, document.finished, document.rank, document.created_at, title)
    row = db.execute("INSERT OR REPLACE INTO found VALUES (?, ?, ?, ?, ?)", values)
    text = folded("\n".join([document.id, document.title, *document.more]))
    db.execute("INSERT INTO words (rowid, text) VALUES (?, ?)", (row.lastrowid, text))


def _quoted(word: str) -> str:
    return '"' + word.replace('"', '""') + '"'


def with_all(
    ledger: "Ledger", stream: Stream, index: Indexer, text: str, limit: int
) -> tuple[list[str], int]:
    """The ids of the records that hold every word, and how many there are without the limit.

    Those that have the whole text in their title come first.
    """
    words = folded(text).split()
    if not words:
        raise BadInput("bad_params", "There is nothing to search for.")
    conditions = []
    params: list[object] = []
    long_words = [word for word in words if len(word) >= _TRIGRAM]
    if long_words:
        conditions.append("words MATCH ?")
        params.append(" ".join(map(_quoted, long_words)))
    # Shorter words are looked for in what the index finds.
    for word in sorted(set(words) - set(long_words)):
        conditions.append("instr(text, ?)")
        params.append(word)
    sql = f"""SELECT id, count(*) OVER () FROM {_JOINED} WHERE {" AND ".join(conditions)}
        ORDER BY instr(title, ?) = 0, finished, found.rank, created_at LIMIT ?"""
    params += [" ".join(words), limit or _NO_LIMIT]
    found = ledger.rows(stream, index, sql, params)
    if not found:
        return [], 0
    _, total = found[0]
    return [record_id for record_id, _ in found], total


def with_any(
    ledger: "Ledger", stream: Stream, index: Indexer, words: Sequence[str], limit: int
) -> list[str]:
    """The unfinished records that share most of these folded words. Rare words count for more."""
    if not words:
        return []
    sql = f"""SELECT id FROM {_JOINED} WHERE words MATCH ? AND NOT finished
        ORDER BY bm25(words), found.rank, id LIMIT ?"""
    found = ledger.rows(stream, index, sql, [" OR ".join(map(_quoted, words)), limit])
    return [record_id for (record_id,) in found]
