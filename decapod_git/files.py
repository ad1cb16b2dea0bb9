"""Locks that die with their process, and files that are never seen half written."""

import errno
import fcntl
import os
import threading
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
        folder = _folder_to_allow(path)
        message = f"Cannot write to {folder}: {error.strerror}. Allow writes to that folder."
        raise Fault("read_only", message) from None


def _folder_to_allow(lock: Path) -> Path:
    for parent in lock.parents[:2]:
        if parent.name == "decapod":
            # Our own folder is of no use without the git folder around it.
            return parent.parent
    return lock.parent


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
    """Lock the lowest number that no live process holds. Gives it, and the lock's descriptor."""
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
    """Write a file in one step, making its folder if need be."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}.{threading.get_ident()}")
    try:
        draft.write_bytes(content)
        if mode is not None:
            draft.chmod(mode)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def overwrite(path: Path, old: bytes, new: bytes) -> bool:
    """Write in place, if the file holds `old` and stays as long. A reader may see part of each."""
    if len(old) != len(new):
        return False
    try:
        with path.open("r+b", buffering=0) as file:
            if file.read(len(old) + 1) != old:
                return False
            return os.pwrite(file.fileno(), new, 0) == len(new)
    except OSError:
        return False


def shipped(folder: str) -> Path:
    """A folder of our data. A wheel carries it inside the package; a checkout has it beside."""
    package = Path(__file__).parent
    if (package / folder).is_dir():
        return package / folder
    return package.parent / folder


def write_output(path: Path, content: bytes) -> None:
    """Write to a file that the user named, in place, since it may be a link or a device."""
    if path.is_dir():
        raise BadInput("bad_output", f"Cannot write {path}: it is a folder.")
    if not path.parent.is_dir():
        raise BadInput("bad_output", f"Cannot write {path}: no such folder.")
    path.write_bytes(content)


def user_folder(variable: str, default: str) -> Path:
    """Our folder under one of the XDG base folders that git itself uses."""
    return Path(os.environ.get(variable) or os.path.expanduser(default), "git-decapod")


@contextmanager
def locked_if_free(path: Path, *, create: bool = True) -> Iterator[bool]:
    """Take the lock at `path` without waiting. False if it is held, or its holder deleted it."""
    try:
        descriptor = _open_lock(path) if create else os.open(path, os.O_RDONLY)
    except FileNotFoundError:
        yield False
        return
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            is_taken = os.fstat(descriptor).st_nlink > 0
        except BlockingIOError:
            is_taken = False
        yield is_taken
    finally:
        os.close(descriptor)


def is_locked(path: Path) -> bool:
    """Whether a live process holds the lock at `path`. Two that only ask do not see each other."""
    try:
        with path.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except FileNotFoundError:
        return False
    except BlockingIOError:
        return True
    return False
