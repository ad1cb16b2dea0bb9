"""Moving refs by compare-and-swap, and getting past the lock files of killed writers."""

import os
import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from decapod_git.errors import Fault
from decapod_git.git.process import GitError
from decapod_git.git.repo import Repo

_WAIT_SECONDS = 6
_STALE_SECONDS = 2


class Move(NamedTuple):
    """None stands for an absent ref on either side."""

    ref: str
    new: str | None
    old: str | None


class RefMoved(Exception):
    """The ref no longer had the value that the caller saw."""


def move(repo: Repo, moves: Sequence[Move], reason: str, *, guard: int | None = None) -> None:
    """Move all or none, flushed to disk. `guard` is the descriptor of the lock that makes these refs ours alone."""
    script = "".join(
        f"update {ref} {new or repo.zero} {old or repo.zero}\n" for ref, new, old in moves
    )
    command = ("-c", "core.fsync=reference", "update-ref", "--no-deref", "-m", reason, "--stdin")
    try:
        past_locks(
            repo,
            lambda: repo.git(*command, stdin=os.fsencode(script), detached=guard is None),
            guard,
            [ref for ref, _, _ in moves],
        )
    except GitError as error:
        if re.search(
            "but expected|already exists|unable to resolve reference|incorrect old value",
            error.stderr,
        ):
            raise RefMoved(error.stderr) from None
        raise


def past_locks(
    repo: Repo, action: Callable[[], object], guard: int | None, ours: Sequence[str]
) -> None:
    """Run `action`, waiting a bounded time for git's lock files and removing those that we left behind."""
    deadline = time.monotonic() + _WAIT_SECONDS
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
                made = lock.stat().st_mtime
                guarded = guard is not None and any(
                    str(lock).startswith(str(repo.common_dir / ref)) for ref in ours
                )
                # Reftable's one lock, and packed-refs', name no owner. It is ours if it appeared as our writer died.
                orphaned = (
                    predecessor_died_at is not None
                    and -0.1 <= made - predecessor_died_at <= _WAIT_SECONDS
                )
                if (guarded or orphaned) and abs(time.time() - made) > _STALE_SECONDS:
                    lock.unlink()
                    continue
            if time.monotonic() > deadline:
                raise Fault(
                    "git_locked",
                    f"{lock} is in the way. If no git process is running, remove that file.",
                )
            time.sleep(0.05)


@contextmanager
def _marked(guard: int | None) -> Iterator[float | None]:
    """Note in the guard that refs are being written. Gives the time of a note that a killed process left."""
    if guard is None:
        yield None
        return
    before = os.fstat(guard)
    if not before.st_size:
        os.ftruncate(guard, 1)
    try:
        yield before.st_mtime if before.st_size else None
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
