"""The SQLite index of a stream's tip. It only finds records; their content is read from git."""

import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import msgspec

from decapod_git import __version__, files
from decapod_git.errors import Fault
from decapod_git.git.repo import Repo
from decapod_git.ledger import records
from decapod_git.ledger.events import digest
from decapod_git.ledger.state import DamagedStream, State
from decapod_git.ledger.stream import Files, Indexer, Stream

_BUSY_SECONDS = 30
# With the file as it is, then with a new one.
_ATTEMPTS = 2
_CANNOT_WRITE = (
    "SQLITE_READONLY",
    "SQLITE_CANTOPEN",
    "SQLITE_BUSY",
    "SQLITE_FULL",
    "SQLITE_IOERR",
    "SQLITE_PERM",
)


def _in_memory() -> sqlite3.Connection:
    return sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)


def _cannot_write(error: Exception) -> bool:
    """Whether the file is out of our reach, as opposed to damaged."""
    if isinstance(error, OSError | Fault):
        return True
    return str(getattr(error, "sqlite_errorname", "")).startswith(_CANNOT_WRITE)


class Index:
    def __init__(self, repo: Repo, stream: Stream, indexer: Indexer) -> None:
        self._repo = repo
        self._name = stream.name
        self._indexer = indexer
        self._release = f"{__version__} {digest(indexer.schema)}"
        self._db: sqlite3.Connection | None = None
        self._file_when_opened: tuple[int, ...] = ()
        # Stands in where the file cannot be written.
        self._spare: sqlite3.Connection | None = None
        self.path: Path = repo.private_dir / "cache" / f"{indexer.name}.sqlite"
        self._seal = self.path.with_suffix(".seal")

    def rows(self, state: State, sql: str, params: Sequence[object]) -> list[Any]:
        """Answer from that state as committed, whatever condition the file is in."""
        if state.commit is None:
            with closing(_in_memory()) as empty:
                return self._query(empty, state, sql, params)
        if self._spare:
            return self._query(self._spare, state, sql, params)
        for _ in range(_ATTEMPTS):
            try:
                return self._query_file(state, sql, params)
            except (sqlite3.Error, OSError, UnicodeError, Fault) as error:
                self.close()
                if isinstance(error, Fault) and error.code != "read_only":
                    raise
                if _cannot_write(error):
                    break
                self.discard()
        self._spare = _in_memory()
        return self._query(self._spare, state, sql, params)

    def _query_file(self, state: State, sql: str, params: Sequence[object]) -> list[Any]:
        if self._db is None:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._discard_if_tampered()
            self._file_when_opened = self._file_now()
            # A server's next call may come in another thread, but never two at once.
            self._db = sqlite3.connect(
                self.path, isolation_level=None, timeout=_BUSY_SECONDS, check_same_thread=False
            )
        found = self._query_if_current(self._db, state, sql, params)
        if found is not None:
            return found
        with self._sealing():
            return self._query(self._db, state, sql, params)

    def _query_if_current(
        self, db: sqlite3.Connection, state: State, sql: str, params: Sequence[object]
    ) -> list[Any] | None:
        # One transaction for the check and the query: another process may move the index on.
        with db:
            db.execute("BEGIN")
            if not self._has_tables(db) or self._indexed_tip(db) != state.commit:
                return None
            return db.execute(sql, params).fetchall()

    def _query(
        self, db: sqlite3.Connection, state: State, sql: str, params: Sequence[object]
    ) -> list[Any]:
        with db:
            db.execute("BEGIN IMMEDIATE")
            self._catch_up(db, state)
            return db.execute(sql, params).fetchall()

    def _fingerprint(self) -> bytes:
        if not self.path.exists():
            return b""
        stat = self.path.stat()
        if not stat.st_size:
            return b""
        return b"%d %d" % (stat.st_mtime_ns, stat.st_size)

    @contextmanager
    def _sealing(self) -> Iterator[None]:
        """Note how a write leaves the file, since SQLite cannot tell a changed byte in a row."""
        with files.locked(self._seal) as seal:
            try:
                yield
            finally:
                os.ftruncate(seal, 0)
                os.write(seal, self._fingerprint())

    def _is_sealed(self) -> bool:
        fingerprint = self._fingerprint()
        if not self._seal.exists():
            return not fingerprint
        return fingerprint == self._seal.read_bytes()

    def _discard_if_tampered(self) -> None:
        if self._is_sealed():
            return
        with self._sealing():
            # Another process may have been between its write and its seal.
            if not self._is_sealed():
                self.discard()

    def _has_tables(self, db: sqlite3.Connection) -> bool:
        return db.execute("SELECT 1 FROM sqlite_master LIMIT 1").fetchone() is not None

    def _build(self, db: sqlite3.Connection, state: State) -> None:
        db.execute("CREATE TABLE reflects (release, tip)")
        db.execute("INSERT INTO reflects VALUES (?, ?)", [self._release, state.commit])
        with closing(records.every(self._repo, state, self._indexer.folder)) as batches:
            self._fill(db, batches)

    def _fill(self, db: sqlite3.Connection, batches: Iterable[Files]) -> None:
        if self._indexer.build:
            self._indexer.build(db, batches)
            return
        for statement in self._indexer.schema:
            db.execute(statement)
        for batch in batches:
            self._indexer.update(db, batch)

    def _indexed_tip(self, db: sqlite3.Connection) -> str | None:
        row = db.execute("SELECT tip FROM reflects WHERE release = ?", [self._release]).fetchone()
        if row is None:
            raise sqlite3.DatabaseError("the index is from another release")
        tip: str | None = row[0]
        return tip

    def _catch_up(self, db: sqlite3.Connection, state: State) -> None:
        """A DatabaseError has the index built anew."""
        tip = state.commit
        try:
            if not self._has_tables(db):
                self._build(db, state)
            elif (old := self._indexed_tip(db)) != tip:
                for batch in records.changed(self._repo, state, self._indexer.folder, old):
                    self._indexer.update(db, batch)
                db.execute("UPDATE reflects SET tip = ?", [tip])
        except records.Gone:
            raise sqlite3.DatabaseError("the index reflects a commit that is gone") from None
        except msgspec.DecodeError as error:
            raise DamagedStream(self._name, tip, f"a record is unreadable ({error})") from None

    def _file_now(self) -> tuple[int, ...]:
        try:
            stat = os.stat(self.path)
        except OSError:
            return ()
        return stat.st_ino, stat.st_mtime_ns, stat.st_size

    def close_if_outdated(self) -> None:
        """Between a server's calls: a file that has changed is opened, and so checked, anew."""
        if self._spare or not self._file_when_opened or self._file_when_opened != self._file_now():
            self.close()

    def discard(self) -> None:
        self.close()
        for path in (self.path, self.path.with_name(self.path.name + "-journal")):
            with suppress(OSError):
                path.unlink()

    def close(self) -> None:
        for db in (self._db, self._spare):
            if db is not None:
                db.close()
        self._db = self._spare = None
