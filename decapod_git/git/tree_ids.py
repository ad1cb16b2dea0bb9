"""The id that a tree would have after a change. No process is started, and nothing is written."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Sequence

from decapod_git.git.history import FileChange
from decapod_git.git.reader import TREE_MODE
from decapod_git.git.repo import Repo

_Entries = dict[str, tuple[int, str]]


class _DoesNotApply(Exception):
    pass


def _parsed(entry: str | None) -> tuple[int, str] | None:
    if entry is None:
        return None
    mode, oid = entry.split()
    return int(mode, 8), oid


def _id_of(repo: Repo, entries: _Entries) -> str:
    lines = {}
    for name, (mode, oid) in entries.items():
        key = os.fsencode(name)
        line = b"%o %s\0%s" % (mode, key, bytes.fromhex(oid))
        if mode == TREE_MODE:
            key += b"/"  # as git sorts a folder
        lines[key] = line
    content = b"".join(lines[key] for key in sorted(lines))
    return hashlib.new(repo.object_format, b"tree %d\0" % len(content) + content).hexdigest()


def _changed(repo: Repo, tree: str | None, files: Sequence[FileChange]) -> _Entries:
    before = repo.objects.tree(tree) if tree else {}
    entries = dict(before)
    by_folder = defaultdict(list)
    for file in files:
        name, _, rest = file.path.partition("/")
        if rest:
            by_folder[name].append(FileChange(rest, file.old, file.new))
            continue
        if entries.pop(name, None) != _parsed(file.old):
            raise _DoesNotApply
        if new := _parsed(file.new):
            entries[name] = new
    for name, inside in by_folder.items():
        mode, folder = entries.pop(name, (TREE_MODE, None))
        if mode != TREE_MODE:
            raise _DoesNotApply
        if kept := _changed(repo, folder, inside):
            entries[name] = (TREE_MODE, _id_of(repo, kept))
    return entries


def after(repo: Repo, tree: str, files: Sequence[FileChange]) -> str | None:
    """None unless the tree has each of the files just as it was before its change."""
    try:
        return _id_of(repo, _changed(repo, tree, files))
    except _DoesNotApply:
        return None
