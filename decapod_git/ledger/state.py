"""A stream's state: the files of one commit, with the changes that events have made since."""

import re
from typing import Any, TypeVar

import msgspec

from decapod_git.errors import Fault
from decapod_git.git.reader import ObjectReader

Record = TypeVar("Record", bound=msgspec.Struct)


class DamagedStream(Fault):
    def __init__(self, stream: str, commit: str | None, problem: str) -> None:
        super().__init__(
            "damaged_stream", f"Commit {commit} of the {stream} stream is refused: {problem}."
        )
        self.commit = commit


class State:
    """Records are frozen structs, so one that `get` gave out never changes behind the caller."""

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
        if path not in self._stored:
            self._stored[path] = (
                self._objects.read(f"{self.commit}:{path}") if self.commit else None
            )
        return self._stored[path]

    def preload(self, paths: list[str]) -> None:
        wanted = [path for path in paths if path not in self._stored] if self.commit else []
        self._stored.update(
            zip(
                wanted, self._objects.read_many([f"{self.commit}:{p}" for p in wanted]), strict=True
            )
        )

    def get(self, path: str, kind: type[Record]) -> Record | None:
        if path not in self._records:
            content = self.stored(path)
            try:
                self._records[path] = (
                    None if content is None else msgspec.json.decode(content, type=kind)
                )
            except msgspec.DecodeError as error:
                raise DamagedStream(
                    self.stream, self.commit, f"{path} is unreadable ({error})"
                ) from None
        record: Record | None = self._records[path]
        return record

    def put(self, path: str, content: msgspec.Struct | bytes | None) -> None:
        """Write a record or plain text, or with None remove the file."""
        self._records[path] = self._changed[path] = content
        folder, _, name = path.rpartition("/")
        self._present.setdefault(folder, {})[name] = content is not None

    def names(self, folder: str) -> list[str]:
        if folder not in self._folders:
            self._folders[folder] = (
                set(self._objects.tree(f"{self.commit}:{folder}")) if self.commit else set()
            )
        present = self._present.get(folder, {})
        return sorted(
            name for name in self._folders[folder] | present.keys() if present.get(name, True)
        )

    def ids_from_prefix(self, folder: str, kind: str, typed: str) -> list[str]:
        """The ids of the records under `folder` that begin as typed, with or without their `kind`, such as "t-"."""
        found = re.fullmatch(rf"(?:{kind})?([0-9a-f]{{1,12}})|{kind}", typed.strip().lower())
        if not found:
            return []
        digits = found[1] or ""
        fans = (
            [digits[:2]]
            if len(digits) > 1
            else [name for name in self.names(folder) if name.startswith(digits)]
        )
        names = [name for fan in fans for name in self.names(f"{folder}/{fan}")]
        return [name.removesuffix(".json") for name in names if name.startswith(kind + digits)]

    def take_changes(self) -> dict[str, msgspec.Struct | bytes | None]:
        changed, self._changed = self._changed, {}
        return changed

    def committed(self, path: str, content: bytes | None) -> None:
        """Take note that a later commit holds this."""
        self._stored[path] = content

    def render(self, path: str, content: msgspec.Struct | bytes | None) -> bytes | None:
        if not isinstance(content, msgspec.Struct):
            return content
        fields = _plain(content)
        if (before := self.stored(path)) is not None:
            known = _plain(msgspec.json.decode(before, type=type(content)))
            fields = _keeping_unknown(fields, known, msgspec.json.decode(before))
        return msgspec.json.format(msgspec.json.encode(fields), indent=2) + b"\n"


def _plain(record: msgspec.Struct) -> Any:
    return msgspec.json.decode(msgspec.json.encode(record))


def _keeping_unknown(new: Any, known: Any, stored: Any) -> Any:
    """`new`, plus whatever `stored` holds beyond `known`, the part of it that this release understands."""
    if known == stored:
        return new
    if isinstance(new, dict) and isinstance(known, dict) and isinstance(stored, dict):
        kept = {
            key: _keeping_unknown(value, known.get(key), stored.get(key))
            for key, value in new.items()
        }
        return kept | {
            key: value for key, value in stored.items() if key not in known and key not in new
        }
    if isinstance(new, list) and isinstance(known, list) and isinstance(stored, list):
        return [stored[known.index(item)] if item in known else item for item in new]
    return new
