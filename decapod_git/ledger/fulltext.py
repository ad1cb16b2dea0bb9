"""Full-text search over a stream's records.

It has an index of its own, so that only a search pays for building it.
"""

import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import msgspec

from decapod_git.errors import BadInput
from decapod_git.ledger.stream import Files, Indexer, Stream

if TYPE_CHECKING:
    from sqlite3 import Connection

    from decapod_git.ledger.store import Ledger

# `words` knows which records have each run of three characters, but not where, which makes it
# twice as quick to build. So it only narrows a search down, and the text in `found` decides.
_SCHEMA = (
    "CREATE TABLE found (id UNIQUE, finished, rank, created_at, title, text)",
    "CREATE VIRTUAL TABLE words USING fts5(text, content = '', detail = none, columnsize = 0, "
    "tokenize = 'trigram case_sensitive 1')",
)
_INSERT = """INSERT OR REPLACE INTO found (rowid, id, finished, rank, created_at, title, text)
    VALUES (?, ?, ?, ?, ?, ?, ?)"""
_INDEXED = "SELECT rowid, text FROM found WHERE id IN (SELECT value FROM json_each(?))"
_TRIGRAM = 3
_MOST_TRIGRAMS = 64
_NO_LIMIT = -1


class Document(msgspec.Struct, frozen=True):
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


def ids_of(files: Files) -> list[str]:
    """The ids of the records in these files."""
    return [path.rpartition("/")[2].removesuffix(".json") for path in files]


def ids_as_json(files: Files) -> str:
    """The same, for `json_each`."""
    return msgspec.json.encode(ids_of(files)).decode()


def indexer(name: str, folder: str, read: Callable[[bytes], Document]) -> Indexer:
    """A search index of the records in `folder`. `read` gives what to search in one of them."""

    def update(db: "Connection", files: Files) -> None:
        old = db.execute(_INDEXED, [ids_as_json(files)]).fetchall()
        db.executemany("INSERT INTO words (words, rowid, text) VALUES ('delete', ?, ?)", old)
        db.executemany("DELETE FROM found WHERE rowid = ?", [(rowid,) for rowid, _ in old])
        _insert(db, [read(content) for content in files.values() if content is not None])

    return Indexer(name, folder, _SCHEMA, update)


def _insert(db: "Connection", documents: Sequence[Document]) -> None:
    (last,) = db.execute("SELECT ifnull(max(rowid), 0) FROM found").fetchone()
    rows = []
    texts = []
    for rowid, one in enumerate(documents, last + 1):
        title = folded(one.title)
        text = folded("\n".join([one.id, one.title, *one.more]))
        rows.append((rowid, one.id, int(one.finished), one.rank, one.created_at, title, text))
        texts.append((rowid, text))
    db.executemany(_INSERT, rows)
    db.executemany("INSERT INTO words (rowid, text) VALUES (?, ?)", texts)


def _quoted(word: str) -> str:
    return '"' + word.replace('"', '""') + '"'


def _trigrams(words: Sequence[str]) -> list[str]:
    runs = []
    for word in words:
        runs += [word[start : start + _TRIGRAM] for start in range(len(word) - _TRIGRAM + 1)]
    return list(dict.fromkeys(runs))[:_MOST_TRIGRAMS]


def with_all(
    ledger: "Ledger", stream: Stream, index: Indexer, text: str, limit: int
) -> tuple[list[str], int]:
    """The ids of the records that hold every word, and how many there are without the limit.

    Those that have the whole text in their title come first.
    """
    words = folded(text).split()
    if not words:
        raise BadInput("bad_params", "There is nothing to search for.")
    params: list[object] = list(dict.fromkeys(words))
    conditions = ["instr(text, ?)"] * len(params)
    if trigrams := _trigrams(words):
        conditions.append("rowid IN (SELECT rowid FROM words WHERE words MATCH ?)")
        params.append(" ".join(map(_quoted, trigrams)))
    sql = f"""SELECT id, count(*) OVER () FROM found WHERE {" AND ".join(conditions)}
        ORDER BY instr(title, ?) = 0, finished, rank, created_at LIMIT ?"""
    params += [" ".join(words), limit or _NO_LIMIT]
    found = ledger.rows(stream, index, sql, params)
    if not found:
        return [], 0
    _, total = found[0]
    return [record_id for record_id, _ in found], total
