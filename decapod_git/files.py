"""Locks that die with their process, and files that are never seen half written."""

import errno
import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from decapod_git.errors import BadInput, Fault


def _open_lock(path: Path) -> int:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        return os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
    except OSError as error:
        if error.errno not in (errno.EROFS, errno.EACCES, errno.EPERM):
            raise
        # Our own folder is of no use without the git folder around it.
        folder = next(
            (parent.parent for parent in list(path.parents)[:2] if parent.name == "decapod"),
            path.parent,
        )
        raise Fault(
            "read_only", f"Cannot write to {folder}: {error.strerror}. Allow writes to that folder."
        ) from None


@contextmanager
def locked(path: Path) -> Iterator[int]:
    """Queue for the lock at `path`."""
    descriptor = _open_lock(path)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield descriptor
    finally:
        os.close(descriptor)


@contextmanager
def free_slot(folder: Path) -> Iterator[tuple[int, int]]:
    """Take the lowest number that no live process holds, without waiting. Gives it and the lock's descriptor."""
    for number in count():
        descriptor = _open_lock(folder / f"{number}.lock")
        try:
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                continue
            yield number, descriptor
            return
        finally:
            os.close(descriptor)


def replace_file(path: Path, content: bytes, mode: int | None = None) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        draft.write_bytes(content)
        if mode is not None:
            draft.chmod(mode)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def shipped(folder: str) -> Path:
    """A wheel carries our data inside the package; a checkout has it beside."""
    package = Path(__file__).parent
    return package / folder if (package / folder).is_dir() else package.parent / folder


def write_output(path: Path, content: bytes) -> None:
    """A file that the user named, which may be a link or a device."""
    if path.is_dir() or not path.parent.is_dir():
        raise BadInput(
            "bad_output",
            f"Cannot write {path}: {'it is a folder' if path.is_dir() else 'no such folder'}.",
        )
    path.write_bytes(content)


def user_folder(variable: str, default: str) -> Path:
    """Ours, under one of the XDG base folders that git itself uses."""
    return Path(os.environ.get(variable) or os.path.expanduser(default), "git-decapod")
