"""Building trees and commits with dulwich, and flushing them to the object store."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from dulwich.file import FileLocked
from dulwich.object_format import get_object_format
from dulwich.object_store import DiskObjectStore
from dulwich.objects import Blob, Commit, ObjectID, ShaFile, Tree

from decapod_git.git.reader import FILE_MODE, TREE_MODE
from decapod_git.git.repo import Repo

# Past this many objects, one pack and one flush beat a file and a flush for each.
_PACK_FROM = 100


class ObjectWriter:
    """Collects new objects. None is on disk before `flush`."""

    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self._format = get_object_format(repo.object_format)
        self._new: dict[str, ShaFile] = {}

    def _add(self, item: ShaFile) -> str:
        item.object_format = self._format
        oid = item.get_id(self._format).decode()  # `.id` is SHA-1 whatever the repository's format
        self._new[oid] = item
        return oid

    def tree(self, base: str | None, changes: Mapping[str, bytes | None]) -> str | None:
        """The tree `base` with files written or (for None) removed. None if that leaves it empty."""
        entries = self._repo.objects.tree(base) if base else {}
        folders: dict[str, dict[str, bytes | None]] = {}
        for path, content in changes.items():
            name, _, rest = path.partition("/")
            if rest:
                folders.setdefault(name, {})[rest] = content
            elif content is None:
                entries.pop(name, None)
            else:
                entries[name] = (FILE_MODE, self._add(Blob.from_string(content)))
        for name, inner in folders.items():
            _, old = entries.pop(name, (TREE_MODE, None))
            if oid := self.tree(old, inner):
                entries[name] = (TREE_MODE, oid)
        if not entries:
            return None
        tree = Tree()
        for name, (mode, oid) in entries.items():
            tree.add(os.fsencode(name), mode, ObjectID(oid.encode()))
        return self._add(tree)

    def commit(self, tree: str, parents: Sequence[str], message: str, author: str, seconds: int) -> str:
        commit = Commit()
        commit.tree = ObjectID(tree.encode())
        commit.parents = [ObjectID(parent.encode()) for parent in parents]
        email = self._repo.config.get("user.email", "decapod@invalid")
        name, email = (re.sub(r"[<>\x00-\x1f\x7f-\x9f]", "_", part) for part in (author, email))
        commit.author = commit.committer = f"{name} <{email}>".encode(errors="replace")
        commit.author_time = commit.commit_time = seconds
        commit.author_timezone = commit.commit_timezone = 0
        commit.message = message.encode() + b"\n"
        return self._add(commit)

    def flush(self) -> None:
        """Call with the ledger's lock held."""
        permissions = None
        if shared := self._repo.config.get("core.sharedrepository"):
            from dulwich.repo import parse_shared_repository

            permissions = parse_shared_repository(shared)
        store = DiskObjectStore(
            self._repo.objects_dir, fsync_object_files=True, object_format=self._format, shared_perm=permissions
        )
        try:
            if len(self._new) >= _PACK_FROM:
                self._write_pack()
            else:
                for item in self._new.values():
                    _write_loose(store, item)
        finally:
            store.close()
        self._new.clear()

    def _write_pack(self) -> None:
        from dulwich.pack import write_pack_objects

        chunks: list[bytes] = []
        write_pack_objects(chunks.append, list(self._new.values()), self._format, deltify=False)
        self._repo.git("-c", "core.fsync=objects,pack-metadata", "index-pack", "--stdin", stdin=b"".join(chunks))


def _write_loose(store: DiskObjectStore, item: ShaFile) -> None:
    try:
        store.add_object(item)
    except FileLocked as leftover:
        # Git names its temporary objects otherwise, so this is from a writer of ours that was killed.
        Path(os.fsdecode(leftover.lockfilename)).unlink()
        store.add_object(item)
