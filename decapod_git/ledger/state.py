"""A stream's state: the files of one commit, with the changes that events have made since."""

import re
from typing import Any, TypeVar

import msgspec

from decapod_git.errors import Fault
from decapod_git.git.reader import ObjectReader

Record = TypeVar("Record", bound=msgspec.Struct)
# A record lies in a subfolder that is named after the first digits of its id.
_SUBFOLDER_DIGITS = 2


class DamagedStream(Fault):
    def __init__(self, stream: str, commit: str | None, problem: str) -> None:
        message = f"Commit {commit} of the {stream} stream is refused: {problem}."
        super().__init__("damaged_stream", message)
        self.commit = commit


class State:
    """The records of a stream. They are frozen, so one that `get` gave out never changes."""

    def __init__(self, objects: ObjectReader, stream: str, commit: str | None) -> None:
        self._objects = objects
        self.stream = stream
        self.commit = commit
        self._stored: dict[str, bytes | None] = {}
        self._records: dict[str, Any] = {}
        self._changed: dict[str, msgspec.Struct | bytes | None] = {}
        self._folders: dict[str, set[str]] = {}
        self._present: dict[str, dict[str, bool]] = {}

    def stored(self, path: str) -> bytes | None:
        """The file as last committed."""
        if not self.commit:
            return self._stored.get(path)
        if path not in self._stored:
            self._stored[path] = self._objects.read(f"{self.commit}:{path}")
        return self._stored[path]

    def files_read(self) -> list[bytes]:
        """Those that have been asked for so far, as last committed."""
        return [content for content in self._stored.values() if content]

    def preload(self, paths: list[str]) -> None:
        """Read many files at once, which is quicker than one by one."""
        if not self.commit:
            return
        wanted = [path for path in paths if path not in self._stored]
        contents = self._objects.read_many([f"{self.commit}:{path}" for path in wanted])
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
        try:
            return msgspec.json.decode(content, type=kind)
        except msgspec.DecodeError as error:
            problem = f"{path} is unreadable ({error})"
            raise DamagedStream(self.stream, self.commit, problem) from None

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

    def committed(self, path: str, content: bytes | None) -> None:
        """Take note that a later commit holds this."""
        self._stored[path] = content

    def render(self, path: str, content: msgspec.Struct | bytes | None) -> bytes | None:
        """The file to commit. Fields that a newer release put in the stored record are kept."""
        if not isinstance(content, msgspec.Struct):
            return content
        fields = _plain(content)
        before = self.stored(path)
        if before is not None:
            known = _plain(msgspec.json.decode(before, type=type(content)))
            fields = _keeping_unknown(fields, known, msgspec.json.decode(before))
        return msgspec.json.format(msgspec.json.encode(fields), indent=2) + b"\n"


def _plain(record: msgspec.Struct) -> Any:
    return msgspec.json.decode(msgspec.json.encode(record))


def _keeping_unknown(new: Any, known: Any, stored: Any) -> Any:
    """`new`, plus whatever `stored` holds beyond `known`, the part that this release can read."""
    if known == stored:
        return new
    if isinstance(new, dict) and isinstance(known, dict) and isinstance(stored, dict):
        return _keeping_unknown_fields(new, known, stored)
    if isinstance(new, list) and isinstance(known, list) and isinstance(stored, list):
        return [_as_stored(item, known, stored) for item in new]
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


def _as_stored(item: Any, known: list[Any], stored: list[Any]) -> Any:
    """An item of a list that has not changed keeps its unknown fields."""
    if item in known:
        return stored[known.index(item)]
    return item
