"""A folder for each detached run. Its process holds the lock in it for as long as it lives.

Processes are known by that lock and not by their ids, which mean nothing across sandboxes.
"""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from decapod_git import files
from decapod_git.git.repo import Repo

Op = Literal["done", "land"]
_LOCK = "lock"
_SEEN = "seen"


class Run(Struct, frozen=True):
    """`subject` is the task, or for a landing with none the branch or commit."""

    id: str
    op: Op
    subject: str
    commit: str
    agent: str
    since: str


class Order(Struct, frozen=True):
    """What was asked. `params` are the operation's, and `folder` is the caller's worktree."""

    run: Run
    params: dict[str, str | bool]
    tree: str
    agent_flag: str | None
    folder: bytes
    nanoseconds: int


class Record:
    def __init__(self, path: Path, order: Order) -> None:
        self.path = path
        self.order = order
        self.run = order.run
        self.lock = path / _LOCK
        self.outcome = path / "outcome.json"
        self.log = path / "stderr"

    @property
    def folder(self) -> Path:
        return Path(os.fsdecode(self.order.folder))

    @property
    def is_live(self) -> bool:
        return files.is_locked(self.lock)

    def is_about(self, repo: Repo, commit: str) -> bool:
        """A proof is of a tree, whatever its commit says. A landing is of the commit itself."""
        if self.run.commit == commit:
            return True
        return self.run.op == "done" and self.order.tree == repo.tree_of(commit)

    def store(self) -> None:
        files.replace_file(self.path / "order.json", msgspec.json.encode(self.order), 0o600)

    @property
    def doing(self) -> str:
        try:
            return (self.path / "doing").read_text(errors="replace")
        except FileNotFoundError:
            return "Starting"

    def say(self, text: str) -> None:
        with suppress(OSError):  # the work matters more than the news of it
            files.replace_file(self.path / "doing", text.encode(errors="replace"))

    def cancel(self) -> None:
        (self.path / "cancelled").touch()

    @property
    def is_cancelled(self) -> bool:
        return (self.path / "cancelled").exists()

    def mark_seen(self) -> None:
        """Its caller has had its answer, or has asked for a newer one."""
        with suppress(OSError):
            (self.path / _SEEN).touch()


def folder_of(repo: Repo) -> Path:
    return repo.private_dir / "runs"


def read(path: Path) -> Record | None:
    try:
        return Record(path, msgspec.json.decode((path / "order.json").read_bytes(), type=Order))
    except (OSError, msgspec.DecodeError):  # or it is just being made or removed
        return None


def _paths(repo: Repo) -> Iterable[Path]:
    return folder_of(repo).glob("r-*")


def _oldest_first(paths: Iterable[Path]) -> list[Record]:
    records = filter(None, map(read, paths))
    return sorted(records, key=lambda record: record.order.nanoseconds)


def every(repo: Repo) -> list[Record]:
    """Oldest first."""
    return _oldest_first(_paths(repo))


def _is_live(path: Path) -> bool:
    try:
        return files.is_locked(path / _LOCK)
    except OSError:  # it is no record that we could read
        return False


def live(repo: Repo) -> list[Record]:
    return _oldest_first(filter(_is_live, _paths(repo)))


def of(repo: Repo, op: Op, subject: str) -> list[Record]:
    return [one for one in every(repo) if one.run.op == op and one.run.subject == subject]


def awaited(repo: Repo, subject: str, commit: str | None) -> Record | None:
    """The run on this commit whose answer nobody has had yet."""
    unseen = [path for path in _paths(repo) if not os.path.exists(path / _SEEN)]
    for record in reversed(_oldest_first(unseen)):
        if record.run.subject == subject and commit and record.is_about(repo, commit):
            return record
    return None
