"""A stream's state: the files of one commit, with the changes that events have made since."""

import re
from collections.abc import Mapping
from typing import Any, TypeVar

import msgspec

from decapod_git.errors import Fault
from decapod_git.git.reader import ObjectReader
from decapod_git.ledger.events import canonical

Record = TypeVar("Record", bound=msgspec.Struct)
# A record lies in a subfolder that is named after the first digits of its id.
_SUBFOLDER_DIGITS = 2


class DamagedStream(Fault):
    def __init__(self, stream: str, commit: str | None, problem: str) -> None:
        message = f"Commit {commit} of the {stream} stream is refused: {problem}."
        super().__init__("damaged_stream", message)
        self.commit = commit


class Write(msgspec.Struct, frozen=True):
    """The parent of a commit of ours, and the files of the state in which the two differ."""

    parent: str | None
    files: Mapping[str, bytes | None]


class State:
    """The records of a stream. They are frozen, so one that `get` gave out never changes."""

    def __init__(self, objects: ObjectReader, stream: str, commit: str | None) -> None:
        self._objects = objects
        self.stream = stream
        self.commit = commit
        # Set where this process has just made the commit.
        self.write: Write | None = None
        # The folders that were read whole for an index, in batches.
        self.whole_folders: dict[str, list[Mapping[str, bytes | None]]] = {}
        # The files as last committed, the records in them, and which ones `stored` has given out.
        self._stored: dict[str, bytes | None] = {}
        self._decoded: dict[str, Any] = {}
        self._asked: set[str] = set()
        self._records: dict[str, Any] = {}
        self._changed: dict[str, msgspec.Struct | bytes | None] = {}
        self._rendered: dict[str, bytes | None] = {}
        self._folders: dict[str, set[str]] = {}
        self._present: dict[str, dict[str, bool]] = {}

    def draft(self) -> "State":
        """A state of the same commit, to be changed. What either has read, the other need not."""
        draft = State(self._objects, self.stream, self.commit)
        draft._stored = self._stored
        draft._decoded = self._decoded
        return draft

    def after(self, commit: str) -> "State":
        """The state at the commit that was made of `take_files`, which it need not read back."""
        later = State(self._objects, self.stream, commit)
        later.write = Write(self.commit, self._rendered)
        later._stored = dict(self._rendered)
        later._decoded = {path: self._records[path] for path in self._rendered}
        return later

    def stored(self, path: str) -> bytes | None:
        """The file as last committed."""
        self._asked.add(path)
        if not self.commit:
            return self._stored.get(path)
        if path not in self._stored:
            self._stored[path] = self._objects.read(f"{self.commit}:{path}")
        return self._stored[path]

    def files_read(self) -> list[bytes]:
        """Those that have been asked for so far, as last committed."""
        return [content for path in self._asked if (content := self._stored.get(path))]

    def preload(self, paths: list[str]) -> None:
        """Read many files at once, which is quicker than one by one."""
        if not self.commit:
            return
        wanted = [path for path in paths if path not in self._stored]
        contents = self._objects.read_paths(self.commit, wanted)
        self._stored.update(zip(wanted, contents, strict=True))

    def get(self, path: str, kind: type[Record]) -> Record | None:
        if path not in self._records:
            self._records[path] = self._decode(path, kind)
        record: Record | None = self._records[path]
        return record

    def _decode(self, path: str, kind: type[Record]) -> Record | None:
        content = self.stored(path)
        if content is None:
            return None
        if type(self._decoded.get(path)) is not kind:
            try:
                self._decoded[path] = msgspec.json.decode(content, type=kind)
            except msgspec.DecodeError as error:
                problem = f"{path} is unreadable ({error})"
                raise DamagedStream(self.stream, self.commit, problem) from None
        record: Record = self._decoded[path]
        return record

    def put(self, path: str, content: msgspec.Struct | bytes | None) -> None:
        """Write a record or plain text, or with None remove the file."""
        self._records[path] = self._changed[path] = content
        folder, _, name = path.rpartition("/")
        self._present.setdefault(folder, {})[name] = content is not None

    def names(self, folder: str) -> list[str]:
        """What is in the folder now, sorted."""
        if self.commit and folder not in self._folders:
            self._folders[folder] = set(self._objects.tree(f"{self.commit}:{folder}"))
        present = self._present.get(folder, {})
        every = self._folders.get(folder, set()) | present.keys()
        return sorted(name for name in every if present.get(name, True))

    def ids_from_prefix(self, folder: str, kind: str, typed: str) -> list[str]:
        """The ids under `folder` that begin as typed, with or without a `kind` such as "t-"."""
        found = re.fullmatch(rf"(?:{kind})?([0-9a-f]{{1,12}})|{kind}", typed.strip().lower())
        if not found:
            return []
        digits = found[1] or ""
        if len(digits) >= _SUBFOLDER_DIGITS:
            subfolders = [digits[:_SUBFOLDER_DIGITS]]
        else:
            subfolders = [name for name in self.names(folder) if name.startswith(digits)]
        names = []
        for subfolder in subfolders:
            names += self.names(f"{folder}/{subfolder}")
        return [name.removesuffix(".json") for name in names if name.startswith(kind + digits)]

    def take_changes(self) -> dict[str, msgspec.Struct | bytes | None]:
        """What was `put` since the last call."""
        changed = self._changed
        self._changed = {}
        return changed

    def take_files(self) -> dict[str, bytes | None]:
        """`take_changes`, as the files to commit."""
        changes = self.take_changes()
        self._rendered = {path: self.render(path, content) for path, content in changes.items()}
        return dict(self._rendered)

    def committed(self, path: str, content: bytes | None) -> None:
        """Take note that a later commit holds this."""
        self._stored[path] = content
        self._decoded.pop(path, None)

    def render(self, path: str, content: msgspec.Struct | bytes | None) -> bytes | None:
        """The file to commit. Fields that a newer release put in the stored record are kept."""
        if not isinstance(content, msgspec.Struct):
            return content
        before = self.stored(path)
        known = self._decode(path, type(content))
        # A file that we would have written just so has nothing in it that we do not know.
        if before is None or known is None or _as_file(known) == before:
            return _as_file(content)
        stored = msgspec.json.decode(before)
        return _as_file(_keeping_unknown(_plain(content), _plain(known), stored))


def _as_file(value: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(value), indent=2) + b"\n"


def _plain(record: msgspec.Struct) -> Any:
    return msgspec.json.decode(msgspec.json.encode(record))


def _keeping_unknown(new: Any, known: Any, stored: Any) -> Any:
    """`new`, plus whatever `stored` holds beyond `known`, the part that this release can read."""
    if known == stored:
        return new
    if isinstance(new, dict) and isinstance(known, dict) and isinstance(stored, dict):
        return _keeping_unknown_fields(new, known, stored)
    if isinstance(new, list) and isinstance(known, list) and isinstance(stored, list):
        return _keeping_unknown_in_items(new, known, stored)
    return new


def _keeping_unknown_fields(
    new: dict[str, Any], known: dict[str, Any], stored: dict[str, Any]
) -> dict[str, Any]:
    fields = {}
    for key, value in new.items():
        fields[key] = _keeping_unknown(value, known.get(key), stored.get(key))
    for key, value in stored.items():
        if key not in known and key not in new:
            fields[key] = value
    return fields


def _keeping_unknown_in_items(new: list[Any], known: list[Any], stored: list[Any]) -> list[Any]:
    """An item of a list that has not changed keeps its unknown fields."""
    as_stored: dict[bytes, Any] = {}
    for item, whole in zip(known, stored, strict=False):
        as_stored.setdefault(canonical(item), whole)
    return [as_stored.get(canonical(item), item) for item in new]
