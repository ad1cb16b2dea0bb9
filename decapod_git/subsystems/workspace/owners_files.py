"""The files that were the owner's when `setup` last began. They stay so, whatever it does."""

import os
from collections.abc import Iterable
from pathlib import Path

from decapod_git import files

_FILE = "decapod-owners-files"


def _keys(workspace: Path, name: str) -> tuple[bytes, bytes]:
    """The name finds a file that was written anew, and the inode one that was renamed."""
    inode = (workspace / name).lstat().st_ino
    return b"name " + os.fsencode(name), b"inode %d" % inode


def record(git_dir: Path, workspace: Path, names: Iterable[str]) -> None:
    keys = [key for name in names for key in _keys(workspace, name)]
    files.replace_file(git_dir / _FILE, b"\0".join(keys))


class OwnersFiles:
    def __init__(self, git_dir: Path, workspace: Path) -> None:
        self._workspace = workspace
        self._keys: set[bytes] = set()
        if (git_dir / _FILE).exists():
            self._keys.update((git_dir / _FILE).read_bytes().split(b"\0"))

    def __contains__(self, name: str) -> bool:
        return not self._keys.isdisjoint(_keys(self._workspace, name))
