"""The clone's landing queue: a file for each `land` that runs, locked for as long as it lives.

Nothing here outlasts a process, so a lander that is killed has simply left.
"""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from decapod_git import clock, files
from decapod_git.git.repo import Repo

_TICKET = ".ticket"
_ANSWER = ".answer"


class Request(Struct, frozen=True):
    """What another lander has to know to land it.

    `author` is the asker's, as git writes one, and `folder` the worktree that they asked in.
    """

    name: str
    asker: str
    since: str
    commit: str
    branch: str | None
    task: str | None
    push: bool
    message: str | None
    author: str | None
    folder: bytes
    runs_task_gates: bool
    may_join_a_batch: bool


def _folder(repo: Repo) -> Path:
    return repo.private_dir / "queue"


def turn_file(repo: Repo) -> Path:
    """Whoever holds its lock lands for all."""
    return repo.private_dir / "turn.lock"


class Ticket:
    """A place in the queue. It is empty until its lander knows what it wants."""

    def __init__(self, path: Path) -> None:
        self.path = path

    @property
    def request(self) -> Request | None:
        try:
            return msgspec.json.decode(self.path.read_bytes(), type=Request)
        except (FileNotFoundError, msgspec.DecodeError):  # or it is just being written
            return None

    @property
    def since(self) -> str:
        return clock.of(int(self.path.name.partition("-")[0]) / 1e9)

    def ask(self, request: Request) -> None:
        self.path.write_bytes(msgspec.json.encode(request))

    @property
    def is_live(self) -> bool:
        return files.is_locked(self.path)

    @property
    def answer(self) -> bytes | None:
        try:
            return self.path.with_suffix(_ANSWER).read_bytes()
        except FileNotFoundError:
            return None

    def tell(self, answer: bytes) -> None:
        files.replace_file(self.path.with_suffix(_ANSWER), answer)
        self.path.unlink(missing_ok=True)

    def remove(self) -> None:
        self.path.unlink(missing_ok=True)
        self.path.with_suffix(_ANSWER).unlink(missing_ok=True)


def _tickets(repo: Repo) -> list[Ticket]:
    return [Ticket(path) for path in sorted(_folder(repo).glob(f"*{_TICKET}"))]


def live(repo: Repo) -> list[Ticket]:
    """Oldest first."""
    return [ticket for ticket in _tickets(repo) if ticket.is_live]


def ahead_of(repo: Repo, own: Ticket) -> int:
    """Each lander watches only the one before it, so that a long queue costs little."""
    earlier = [ticket for ticket in _tickets(repo) if ticket.path < own.path]
    while earlier and not earlier[-1].is_live:
        earlier.pop().path.unlink(missing_ok=True)
    return len(earlier)


def _sweep(repo: Repo) -> None:
    """Remove the answers that landers were killed before reading."""
    an_hour_ago = time.time() - 3600
    for path in _folder(repo).glob(f"*{_ANSWER}"):
        with suppress(FileNotFoundError):
            if path.stat().st_mtime < an_hour_ago:
                path.unlink()


@contextmanager
def joined(repo: Repo) -> Iterator[Ticket]:
    name = f"{time.time_ns():020}-{os.urandom(4).hex()}"
    draft = _folder(repo) / name
    # Locked before it has its name, or another would take it for a dead lander's.
    with files.locked(draft):
        ticket = Ticket(draft.rename(draft.with_suffix(_TICKET)))
        try:
            _sweep(repo)
            yield ticket
        finally:
            ticket.remove()
