"""Tasks as a file has them, whichever tracker wrote it, and counts of what was left behind."""

from collections import Counter
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from decapod_git import clock
from decapod_git.ledger.events import canonical
from decapod_git.subsystems.todo.model import Comment, Kind, Priority, TaskGate

Record = TypeVar("Record")
Line = dict[str, Any]
# How much of an unknown type's name goes into a reason for leaving something out.
MOST_TYPE_NAME = 40
# What trackers call them. An epic or a plain task could be of any kind.
_KINDS: dict[str, Kind] = {
    "bug": "fix",
    "bugs": "fix",
    "bugfix": "fix",
    "fix": "fix",
    "feat": "feature",
    "feature": "feature",
    "enhancement": "feature",
    "refactor": "refactor",
    "chore": "chore",
    "doc": "chore",
    "docs": "chore",
    "documentation": "chore",
}


class Incoming(Struct, kw_only=True):
    """`id`, `depends_on` and `parent` are the other tracker's ids."""

    id: str
    title: str
    kind: Kind | None = None
    description: str = ""
    priority: Priority = "medium"
    tags: list[str] = []
    depends_on: list[str] = []
    parent: str | None = None
    ref: str | None = None
    aliases: list[str] = []
    gates: list[TaskGate] = []
    specs: list[str] = []
    comments: list[Comment] = []
    facts: dict[str, str] = {}
    created_by: str = ""
    created_at: str = ""
    updated_at: str = ""
    closed_at: str | None = None
    close_reason: str | None = None
    escalation: str | None = None

    @property
    def is_held_back(self) -> bool:
        """Whether the other tracker had it as blocked or deferred."""
        if self.close_reason:
            return False
        return self.facts.get("status") in ("blocked", "deferred") or "defer_until" in self.facts


class Batch:
    """`skipped` counts whole records, and `dropped` parts of those that were taken."""

    def __init__(self) -> None:
        self.tasks: dict[str, Incoming] = {}
        self.skipped: Counter[str] = Counter()
        self.dropped: Counter[str] = Counter()
        # By their numbers, the lines that may hold a secret.
        self.suspect_lines: dict[int, Line] = {}
        self._deleted_at: dict[str, str] = {}

    def add(self, task: Incoming) -> None:
        if not (task.id.strip() and task.title.strip()):
            self.skipped["no id or no title"] += 1
            return
        if self._deleted_at.get(task.id, "") > task.updated_at:
            self.skipped["an older record of the same id"] += 1
            return
        if earlier := self.tasks.get(task.id):
            self.skipped["an older record of the same id"] += 1
            if earlier.updated_at > task.updated_at:
                return
        self.tasks[task.id] = task

    def delete(self, key: str, at: str) -> None:
        """Take a tombstone. Of it and a record with the same id, the newer counts."""
        self.skipped["deleted"] += 1
        self._deleted_at[key] = max(at, self._deleted_at.get(key, ""))
        earlier = self.tasks.get(key)
        if earlier and (not at or earlier.updated_at <= at):
            del self.tasks[key]
            self.skipped["an older record of the same id"] += 1

    def time(self, written: str | None) -> str:
        """A time in our own form. It is empty if there is none, or it cannot be read."""
        if not written:
            return ""
        try:
            return clock.parsed(written)
        except (ValueError, OverflowError, OSError):
            self.dropped["unreadable time"] += 1
            return ""


def shaped(line: Line, kind: type[Record]) -> Record:
    """Convert a line to a struct. A null counts as a field that was left out."""
    return msgspec.convert({key: value for key, value in line.items() if value is not None}, kind)


def kind_called(name: str) -> Kind | None:
    return _KINDS.get(name.strip().lower())


def facts_of(values: Line) -> dict[str, str]:
    """Keep, as text, the values that a task has no field for."""
    facts = {}
    for key, value in values.items():
        if not value:
            continue
        if isinstance(value, str):
            facts[key] = value
        else:
            facts[key] = canonical(value).decode()
    return facts
