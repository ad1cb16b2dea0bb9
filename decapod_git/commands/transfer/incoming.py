"""Tasks as a file has them, whichever tracker wrote it, and counts of what was left behind."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from decapod_git import clock
from decapod_git.ledger.events import canonical
from decapod_git.subsystems.todo.model import (
    MUST_BE_SHOWN,
    NEED_NOT_BE_SHOWN,
    Comment,
    Kind,
    Priority,
    TaskGate,
)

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
# Apart from those, since a new name there would change the ids of tasks in a released format.
_MORE_KINDS: dict[str, Kind] = {
    "defect": "fix",
    "regression": "fix",
    "feature request": "feature",
    "new feature": "feature",
    "refactoring": "refactor",
    "cleanup": "refactor",
    "maintenance": "chore",
}


class Origin(Struct, frozen=True):
    """Where a task stood in a tracker whose ids, such as 1 or T001, mean little elsewhere.

    `project` is empty if the source does not name it. `summary` and `created` help to know the task
    again. `place` is for messages.
    """

    tracker: str
    project: str
    id: str
    place: str
    summary: str = ""
    created: str = ""


def key_of(project: str, old_id: str) -> str:
    """What a batch calls a task that has an `Origin`. No id of a released format is like it."""
    return f"{project}\0{old_id}"


class Incoming(Struct, kw_only=True):
    """`id`, `depends_on` and `parent` are the other tracker's ids, or keys if it has an origin."""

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
    origin: Origin | None = None
    is_on_hold: bool = False

    @property
    def name(self) -> str:
        if self.origin and self.ref:
            return self.ref
        return self.id

    @property
    def is_held_back(self) -> bool:
        """Whether the other tracker had it as blocked or deferred."""
        if self.close_reason:
            return False
        if self.is_on_hold:
            return True
        return self.facts.get("status") in ("blocked", "deferred") or "defer_until" in self.facts


class Batch:
    """`skipped` counts whole records, and `dropped` parts of those that were taken."""

    def __init__(self) -> None:
        self.tasks: dict[str, Incoming] = {}
        self.skipped: Counter[str] = Counter()
        self.dropped: Counter[str] = Counter()
        # By their numbers, the lines that may hold a secret.
        self.suspect_lines: dict[int, Line] = {}
        self.notes: list[str] = []
        self.size = 0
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


def kind_among(type_name: str, labels: Iterable[str]) -> Kind | None:
    """The type's kind, or else the one that the labels, such as `bug` or `kind/bug`, agree on.

    Labels that disagree about the need for a test, as `bug` and `docs` do, give none: a fix that
    changes no code could never be finished, and a chore would be let off its test.
    """
    if kind := _kind_labelled(type_name):
        return kind
    kinds = {_kind_labelled(label) for label in labels}
    if kinds.intersection(MUST_BE_SHOWN) and kinds.intersection(NEED_NOT_BE_SHOWN):
        return None
    for kind in ("fix", "feature", "refactor", "chore"):
        if kind in kinds:
            return kind
    return None


def _kind_labelled(label: str) -> Kind | None:
    words = " ".join(re.findall(r"\w+", label.lower()))
    name = re.sub(r"^(type|kind|category|t|c) ", "", words)
    return _KINDS.get(name) or _MORE_KINDS.get(name)
