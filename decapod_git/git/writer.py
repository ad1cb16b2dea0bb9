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
# Git's own level for loose objects. `git gc` compresses them anew.
_LOOSE_COMPRESSION = 1


def _subtree_id(tree: Tree, name: bytes) -> str | None:
    if name not in tree:
        return None
    mode, oid = tree[name]
    return oid.decode() if mode == TREE_MODE else None


def _fit_for_header(text: str) -> str:
    return re.sub(r"[<>\x00-\x1f\x7f-\x9f]", "_", text)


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
        """The tree `base` with files written, or for None removed. None if it is then empty."""
        tree = self._load_tree(base)
        folders: dict[bytes, dict[str, bytes | None]] = {}
        written: dict[bytes, tuple[int, str | None]] = {}
        for path, content in changes.items():
            first, _, rest = path.partition("/")
            name = os.fsencode(first)
            if rest:
                folders.setdefault(name, {})[rest] = content
            elif content is None:
                written[name] = FILE_MODE, None
            else:
                written[name] = FILE_MODE, self._add(Blob.from_string(content))
        for name, inner_changes in folders.items():
            written[name] = TREE_MODE, self.tree(_subtree_id(tree, name), inner_changes)
        for name, (mode, oid) in written.items():
            if oid:
                tree.add(name, mode, ObjectID(oid.encode()))
            elif name in tree:
                del tree[name]
        if len(tree) == 0:
            return None
        return self._add(tree)

    def _load_tree(self, oid: str | None) -> Tree:
        tree = Tree()
        tree.object_format = self._format
        if oid:
            stored = self._repo.objects.read(oid)
            if stored is None:
                raise Fault("missing_object", f"The tree {oid} is not in this repository.")
            tree.set_raw_string(stored)
        return tree

    def commit(
        self, tree: str, parents: Sequence[str], message: str, author: str, seconds: int
    ) -> str:
        commit = Commit()
        commit.tree = ObjectID(tree.encode())
        commit.parents = [ObjectID(parent.encode()) for parent in parents]
        email = self._repo.config.get("user.email", "decapod@invalid")
        identity = f"{_fit_for_header(author)} <{_fit_for_header(email)}>"
        commit.author = commit.committer = identity.encode(errors="replace")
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
        # Not through dulwich's store: a kill or a full disk there leaves what fsck calls damage.
        store = self._repo.objects_dir
        path = store / oid[:2] / oid[2:]
        with suppress(FileNotFoundError, PermissionError):
            os.utime(path)  # it is there, and now too young for a running gc to prune
            return
        draft = store / f"tmp_obj_{os.urandom(6).hex()}"  # git gc clears these
        try:
            with draft.open("wb") as file:
                file.write(item.as_legacy_object(_LOOSE_COMPRESSION))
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
        command = ("-c", "core.fsync=objects,pack-metadata", "index-pack", "--stdin")
        self._repo.git(*command, stdin=b"".join(chunks))
