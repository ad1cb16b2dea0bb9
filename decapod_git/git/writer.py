"""Building trees and commits with dulwich, and flushing them to the object store."""

import os
import re
import stat
from collections.abc import Mapping, Sequence
from contextlib import suppress

from dulwich.object_format import get_object_format
from dulwich.objects import Blob, Commit, ObjectID, ShaFile, Tree

from decapod_git.errors import Fault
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
        tree = Tree()
        tree.object_format = self._format
        if base:
            stored = self._repo.objects.read(base)
            if stored is None:
                raise Fault("missing_object", f"The tree {base} is not in this repository.")
            tree.set_raw_string(stored)
        folders: dict[bytes, dict[str, bytes | None]] = {}
        written: dict[bytes, tuple[int, str | None]] = {}
        for path, content in changes.items():
            name, _, rest = path.partition("/")
            if rest:
                folders.setdefault(os.fsencode(name), {})[rest] = content
            else:
                blob = None if content is None else self._add(Blob.from_string(content))
                written[os.fsencode(name)] = FILE_MODE, blob
        for entry, inner in folders.items():
            is_there = entry in tree and tree[entry][0] == TREE_MODE
            written[entry] = (
                TREE_MODE,
                self.tree(tree[entry][1].decode() if is_there else None, inner),
            )
        for entry, (mode, oid) in written.items():
            if oid:
                tree.add(entry, mode, ObjectID(oid.encode()))
            elif entry in tree:
                del tree[entry]
        return self._add(tree) if len(tree) else None

    def commit(
        self, tree: str, parents: Sequence[str], message: str, author: str, seconds: int
    ) -> str:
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
        if len(self._new) >= _PACK_FROM:
            self._write_pack()
        else:
            for oid, item in self._new.items():
                self._write_loose(oid, item)
        self._new.clear()

    def _write_loose(self, oid: str, item: ShaFile) -> None:
        """Not through dulwich's store: a kill or a full disk there leaves files that `git fsck` calls damage."""
        store = self._repo.objects_dir
        path = store / oid[:2] / oid[2:]
        with suppress(FileNotFoundError, PermissionError):
            os.utime(path)  # it is there, and now too young for a running gc to prune
            return
        draft = store / f"tmp_obj_{os.urandom(6).hex()}"  # git gc clears these
        try:
            with draft.open("wb") as file:
                file.write(item.as_legacy_object())
                file.flush()
                os.fsync(file.fileno())
            # Git has applied core.sharedRepository to the store's folder.
            mode = stat.S_IMODE(store.stat().st_mode)
            draft.chmod(mode & 0o444)
            while draft.exists():
                with suppress(FileExistsError, FileNotFoundError):
                    path.parent.mkdir()
                    path.parent.chmod(mode)
                with suppress(FileNotFoundError):  # gc removes a folder that it finds empty
                    draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)

    def _write_pack(self) -> None:
        from dulwich.pack import write_pack_objects

        chunks: list[bytes] = []
        write_pack_objects(chunks.append, list(self._new.values()), self._format, deltify=False)
        self._repo.git(
            "-c",
            "core.fsync=objects,pack-metadata",
            "index-pack",
            "--stdin",
            stdin=b"".join(chunks),
        )
