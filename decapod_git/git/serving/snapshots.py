"""The files that git's answers are made from, read so that any change to them shows.

Contents are compared, not times: two writes may fall in one tick of a file system's clock.
"""

import os
from collections.abc import Iterable

from decapod_git.git.repo import Repo

Snapshot = dict[str, object]

_CHUNK = 1 << 16
_SYMBOLIC = b"ref: "


def content(path: str) -> bytes | None:
    """None if there is no file to read. `open` would take three times as long."""
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    except OSError:
        return None
    try:
        chunks = []
        while chunk := os.read(descriptor, _CHUNK):
            chunks.append(chunk)
        return b"".join(chunks)
    except OSError:
        return None
    finally:
        os.close(descriptor)


def names_in(folder: str) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []


def of_files(paths: Iterable[str]) -> Snapshot:
    return {path: content(path) for path in paths}


def of_refs(repo: Repo, prefixes: Iterable[str]) -> Snapshot:
    """The shared refs with these names, or under these folders."""
    found: Snapshot = {}
    for prefix in prefixes:
        path = f"{repo.common_dir}/{prefix}"
        if not prefix.endswith("/"):
            _add_ref(repo, path, found)
        _add_folder(repo, path, found)
    return found | _of_tables(repo)


def of_head(repo: Repo) -> Snapshot:
    """This worktree's HEAD, and the branch that it names."""
    found: Snapshot = {}
    _add_ref(repo, f"{repo.git_dir}/HEAD", found)
    return found | _of_tables(repo)


def of_worktrees(repo: Repo) -> Snapshot:
    """Each worktree's place, lock and HEAD, and whether its folder is still there."""
    found: Snapshot = {}
    _add_ref(repo, f"{repo.common_dir}/HEAD", found)
    for name in names_in(f"{repo.common_dir}/worktrees"):
        folder = f"{repo.common_dir}/worktrees/{name}"
        _add_ref(repo, f"{folder}/HEAD", found)
        found |= of_files([f"{folder}/locked", f"{folder}/reftable/tables.list"])
        pointer = content(f"{folder}/gitdir") or b""
        dot_git = os.path.join(folder, os.fsdecode(pointer.rstrip()))
        found[folder] = (dot_git, os.path.exists(dot_git))
    return found | _of_tables(repo)


def _add_folder(repo: Repo, folder: str, found: Snapshot) -> None:
    try:
        entries = list(os.scandir(folder))
    except OSError:
        return
    for entry in entries:
        if entry.is_dir():
            _add_folder(repo, entry.path, found)
        else:
            _add_ref(repo, entry.path, found)


def _add_ref(repo: Repo, path: str, found: Snapshot) -> None:
    if path in found:
        return
    value = content(path)
    found[path] = value
    if value and value.startswith(_SYMBOLIC):
        target = os.fsdecode(value.removeprefix(_SYMBOLIC).strip())
        _add_ref(repo, f"{repo.common_dir}/{target}", found)


def _of_tables(repo: Repo) -> Snapshot:
    """Where the refs are that have no file of their own.

    Read this after those that have one, as git does, or a ref that is being packed is missed.
    """
    found = of_files(f"{folder}/reftable/tables.list" for folder in {repo.common_dir, repo.git_dir})
    packed = f"{repo.common_dir}/packed-refs"
    try:
        stat = os.stat(packed)
    except OSError:
        return found
    # It may be very large, and is only ever replaced. Git tells one from the next in this way too.
    found[packed] = (stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)
    return found
