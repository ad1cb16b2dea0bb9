"""The SQLite index of a stream's tip. It only ever finds records; their content is read from git."""

import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import msgspec

from decapod_git import __version__, files
from decapod_git.errors import Fault
from decapod_git.git import history
from decapod_git.git.repo import Repo
from decapod_git.ledger.events import digest
from decapod_git.ledger.state import DamagedStream
from decapod_git.ledger.stream import Indexer, Stream

_RECORDS_AT_A_TIME = 5000
_BUSY_SECONDS = 30
_CANNOT_WRITE = (
    "SQLITE_READONLY",
    "SQLITE_CANTOPEN",
    "SQLITE_BUSY",
    "SQLITE_FULL",
    "SQLITE_IOERR",
    "SQLITE_PERM",
)


class Index:
    def __init__(self, repo: Repo, stream: Stream, indexer: Indexer) -> None:
        self._repo = repo
        self._name = stream.name
        self._indexer = indexer
        self._release = f"{__version__} {digest(indexer.schema)}"
        self._db: sqlite3.Connection | None = None
        # Stands in where the file cannot be written.
        self._spare: sqlite3.Connection | None = None
        self.path: Path = repo.private_dir / "cache" / f"{indexer.name}.sqlite"
        self._seal = self.path.with_suffix(".seal")

    def rows(self, tip: str | None, sql: str, params: Sequence[object]) -> list[Any]:
        """Answer from the state at `tip`, whatever condition the file is in."""
        if tip is None:
            with closing(sqlite3.connect(":memory:", isolation_level=None)) as empty:
                return self._query(empty, tip, sql, params)
        if self._spare:
            return self._query(self._spare, tip, sql, params)
        for _ in range(2):
            try:
                if self._db is None:
                    self.path.parent.mkdir(parents=True, exist_ok=True)
                    self._discard_if_tampered()
                    self._db = sqlite3.connect(
                        self.path, isolation_level=None, timeout=_BUSY_SECONDS
                    )
                if (found := self._query_if_current(self._db, tip, sql, params)) is not None:
                    return found
                with self._sealing():
                    return self._query(self._db, tip, sql, params)
            except (sqlite3.Error, OSError, UnicodeError, Fault) as error:
                self.close()
                if isinstance(error, Fault) and error.code != "read_only":
                    raise
                if isinstance(error, OSError | Fault) or str(
                    getattr(error, "sqlite_errorname", "")
                ).startswith(_CANNOT_WRITE):
                    break
                self.discard()
        self._spare = sqlite3.connect(":memory:", isolation_level=None)
        return self._query(self._spare, tip, sql, params)

    def _query_if_current(
        self, db: sqlite3.Connection, tip: str, sql: str, params: Sequence[object]
    ) -> list[Any] | None:
        # The query shares a transaction with the check, since another process may move the index to another tip.
        with db:
            db.execute("BEGIN")
            return db.execute(sql, params).fetchall() if self._reflected(db) == (tip,) else None

    def _query(
        self, db: sqlite3.Connection, tip: str | None, sql: str, params: Sequence[object]
    ) -> list[Any]:
        with db:
            db.execute("BEGIN IMMEDIATE")
            self._catch_up(db, tip)
            return db.execute(sql, params).fetchall()

    def _fingerprint(self) -> bytes:
        stat = self.path.stat() if self.path.exists() else None
        return b"%d %d" % (stat.st_mtime_ns, stat.st_size) if stat and stat.st_size else b""

    @contextmanager
    def _sealing(self) -> Iterator[None]:
        """SQLite cannot tell a changed byte inside a row, so each write of ours notes how it left the file."""
        with files.locked(self._seal) as seal:
            try:
                yield
            finally:
                os.ftruncate(seal, 0)
                os.write(seal, self._fingerprint())

    def _discard_if_tampered(self) -> None:
        def is_sealed() -> bool:
            return self._fingerprint() == (self._seal.read_bytes() if self._seal.exists() else b"")

        if not is_sealed():
            with self._sealing():  # another process may have been between its write and its seal
                if not is_sealed():
                    self.discard()

    def _reflected(self, db: sqlite3.Connection) -> tuple[str | None] | None:
        if not db.execute("SELECT 1 FROM sqlite_master LIMIT 1").fetchone():
            return None
        row = db.execute("SELECT tip FROM reflects WHERE release = ?", [self._release]).fetchone()
        if row is None:
            raise sqlite3.DatabaseError("the index is from another release")
        return (row[0],)

    def _catch_up(self, db: sqlite3.Connection, tip: str | None) -> None:
        reflected = self._reflected(db)
        if reflected is None:
            for statement in ("CREATE TABLE reflects (release, tip)", *self._indexer.schema):
                db.execute(statement)
            db.execute("INSERT INTO reflects VALUES (?, NULL)", [self._release])
        old = reflected[0] if reflected else None
        if old == tip:
            return
        if old is not None and not (str(old).isalnum() and self._repo.objects.has_commit(old)):
            raise sqlite3.DatabaseError("the index reflects a commit that is gone")
        try:
            changes = history.changes(self._repo, old, tip, [self._indexer.folder])
        except Fault:
            if old is None:
                raise
            raise sqlite3.DatabaseError(
                "the index reflects a commit whose files are gone"
            ) from None
        for start in range(0, len(changes), _RECORDS_AT_A_TIME):
            batch = changes[start : start + _RECORDS_AT_A_TIME]
            present = {change.path: change.blob for change in batch if change.blob}
            contents = dict(
                zip(present, self._repo.objects.read_many(list(present.values())), strict=True)
            )
            try:
                self._indexer.update(
                    db, {change.path: contents.get(change.path) for change in batch}
                )
            except msgspec.DecodeError as error:
                raise DamagedStream(self._name, tip, f"a record is unreadable ({error})") from None
        db.execute("UPDATE reflects SET tip = ?", [tip])

    def discard(self) -> None:
        self.close()
        for path in (self.path, self.path.with_name(self.path.name + "-journal")):
            with suppress(OSError):
                path.unlink()

    def close(self) -> None:
        for db in filter(None, (self._db, self._spare)):
            db.close()
        self._db = self._spare = None
