"""Full-text search over a stream's records. It has an index of its own, so that only a search pays for building it."""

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

    return "".join(
        c for c in unicodedata.normalize("NFKD", text.casefold()) if not "\u0300" <= c <= "\u036f"
    )


def ids_of(files: Mapping[str, bytes | None]) -> list[tuple[str]]:
    return [(path.rpartition("/")[2].removesuffix(".json"),) for path in files]


def indexer(name: str, folder: str, read: Callable[[bytes], Document]) -> Indexer:
    def update(db: "Connection", files: Mapping[str, bytes | None]) -> None:
        db.executemany(
            "DELETE FROM words WHERE rowid = (SELECT rowid FROM found WHERE id = ?)", ids_of(files)
        )
        db.executemany("DELETE FROM found WHERE id = ?", ids_of(files))
        for one in (read(content) for content in files.values() if content is not None):
            row = db.execute(
                "INSERT OR REPLACE INTO found VALUES (?, ?, ?, ?, ?)", (*one[:4], folded(one.title))
            )
            text = folded("\n".join([one.id, one.title, *one.more]))
            db.execute("INSERT INTO words (rowid, text) VALUES (?, ?)", (row.lastrowid, text))

    return Indexer(name, folder, _SCHEMA, update)


def _quoted(word: str) -> str:
    return '"' + word.replace('"', '""') + '"'


def with_all(
    ledger: "Ledger", stream: Stream, index: Indexer, text: str, limit: int
) -> tuple[list[str], int]:
    """The ids of the records that hold every word, those with it all in the title first; and their number."""
    words = folded(text).split()
    if not words:
        raise BadInput("bad_params", "There is nothing to search for.")
    # The index knows only runs of three characters; shorter words are looked for in what it finds.
    phrase = " ".join(_quoted(word) for word in words if len(word) >= 3)
    short = sorted({word for word in words if len(word) < 3})
    condition = " AND ".join(["words MATCH ?"] * bool(phrase) + ["instr(text, ?)"] * len(short))
    sql = f"""SELECT id, count(*) OVER () FROM {_JOINED} WHERE {condition}
        ORDER BY instr(title, ?) = 0, finished, found.rank, created_at LIMIT ?"""
    found = ledger.rows(
        stream, index, sql, [*[phrase] * bool(phrase), *short, " ".join(words), limit or -1]
    )
    return [record_id for record_id, _ in found], found[0][1] if found else 0


def with_any(
    ledger: "Ledger", stream: Stream, index: Indexer, words: Sequence[str], limit: int
) -> list[str]:
    """The unfinished records that have most in common with these folded words, rare ones counting for more."""
    sql = f"SELECT id FROM {_JOINED} WHERE words MATCH ? AND NOT finished ORDER BY bm25(words), found.rank, id LIMIT ?"
    found = (
        ledger.rows(stream, index, sql, [" OR ".join(map(_quoted, words)), limit]) if words else []
    )
    return [record_id for (record_id,) in found]
