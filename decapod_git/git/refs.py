"""Moving refs by compare-and-swap, and getting past the lock files of killed writers."""

import os
import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from msgspec import Struct

from decapod_git.errors import Fault
from decapod_git.git.process import GitError
from decapod_git.git.repo import Repo

_WAIT_SECONDS = 6
_STALE_SECONDS = 2
_POLL_SECONDS = 0.05
# How far two files' times may disagree about which was written first.
_CLOCK_SLACK_SECONDS = 0.1
_WAS_ELSEWHERE = "but expected|already exists|unable to resolve reference|incorrect old value"


class Move(Struct, frozen=True):
    """None stands for an absent ref on either side."""

    ref: str
    new: str | None
    old: str | None


class RefMoved(Exception):
    """The ref no longer had the value that the caller saw."""


def move(repo: Repo, moves: Sequence[Move], reason: str, *, guard: int | None = None) -> None:
    """Move all or none, flushed to disk.

    `guard` is the descriptor of the lock that makes these refs ours alone.
    """
    zero = repo.zero
    lines = [f"update {one.ref} {one.new or zero} {one.old or zero}\n" for one in moves]
    script = os.fsencode("".join(lines))
    command = ("-c", "core.fsync=reference", "update-ref", "--no-deref", "-m", reason, "--stdin")

    def update() -> None:
        repo.git(*command, stdin=script, detached=guard is None)

    try:
        past_locks(repo, update, guard, [one.ref for one in moves])
    except GitError as error:
        if re.search(_WAS_ELSEWHERE, error.stderr):
            raise RefMoved(error.stderr) from None
        raise


def past_locks(
    repo: Repo, action: Callable[[], object], guard: int | None, ours: Sequence[str]
) -> None:
    """Run `action`, waiting a bounded time for git's lock files, and removing any that we left.

    `ours` are the refs, or folders of refs, that only the holder of `guard` writes.
    """
    deadline = time.monotonic() + _WAIT_SECONDS
    guarded = []
    if guard is not None:
        guarded = [repo.common_dir / ref for ref in ours]
    with _marked(guard) as predecessor_died_at:
        while True:
            try:
                action()
                return
            except GitError as error:
                lock = _lock_in_the_way(repo, error.stderr)
                if lock is None:
                    raise
            with suppress(FileNotFoundError):
                if _was_left_by_us(lock, guarded, predecessor_died_at):
                    lock.unlink()
                    continue
            if time.monotonic() > deadline:
                message = f"{lock} is in the way. If no git process is running, remove that file."
                raise Fault("git_locked", message)
            time.sleep(_POLL_SECONDS)


def _was_left_by_us(lock: Path, guarded: Sequence[Path], predecessor_died_at: float | None) -> bool:
    made = lock.stat().st_mtime
    if abs(time.time() - made) <= _STALE_SECONDS:
        return False
    if any(str(lock).startswith(str(path)) for path in guarded):
        return True
    if predecessor_died_at is None:
        return False
    # Reftable's one lock, and that of packed-refs, name no owner.
    # Such a lock is ours if it appeared as our writer died.
    return -_CLOCK_SLACK_SECONDS <= made - predecessor_died_at <= _WAIT_SECONDS


@contextmanager
def _marked(guard: int | None) -> Iterator[float | None]:
    """Note in the guard that refs are being written. Gives the time of a killed writer's note."""
    if guard is None:
        yield None
        return
    before = os.fstat(guard)
    noted_at = None
    if before.st_size:
        noted_at = before.st_mtime
    else:
        os.ftruncate(guard, 1)
    try:
        yield noted_at
    finally:
        os.ftruncate(guard, 0)


def _lock_in_the_way(repo: Repo, stderr: str) -> Path | None:
    if found := re.search(r"Unable to create '(.+\.lock)': File exists", stderr):
        return (repo.path / found[1]).resolve()
    if re.search("cannot lock references|data is locked|data concurrently modified", stderr):
        return repo.common_dir / "reftable" / "tables.list.lock"
    return None


def tidy(repo: Repo) -> None:
    """Let git pack loose objects if it finds too many, as it does after a commit."""
    repo.attempt("gc", "--auto", "--quiet")
