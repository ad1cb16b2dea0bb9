"""Reading Task Master's tasks.json: a list of tasks for each tag, or in older files just one."""

from typing import Any

from msgspec import Struct

from decapod_git.commands.transfer import reading
from decapod_git.commands.transfer.incoming import (
    Batch,
    Incoming,
    Line,
    Origin,
    facts_of,
    key_of,
    kind_among,
    shaped,
)

NAME = "Task Master"
_DEFAULT_TAG = "master"
_CANCELLED = "Cancelled in Task Master"
_CLOSE_REASONS = {
    "done": "Done in Task Master",
    "completed": "Done in Task Master",
    "cancelled": _CANCELLED,
    "canceled": _CANCELLED,
}
_DERIVED = {"parentTaskId", "parentId"}


class _Tag(Struct):
    tasks: list[Any]
    metadata: Line = {}


class _Task(Struct, rename="camel"):
    id: int | str = ""
    title: str = ""
    description: str = ""
    details: str = ""
    test_strategy: str = ""
    acceptance_criteria: str | list[str] = ""
    status: str = ""
    priority: str = ""
    tags: list[str] = []
    dependencies: list[int | str] = []
    subtasks: list[Any] = []
    created_at: str = ""
    updated_at: str = ""


def wrote(document: object) -> bool:
    if not isinstance(document, dict):
        return False
    return isinstance(document.get("tasks"), list) or any(map(_is_a_tag, document.values()))


def _is_a_tag(value: object) -> bool:
    return isinstance(value, dict) and "tasks" in value


def parse(document: Any, file_name: str) -> Batch:
    tags = {name: value for name, value in document.items() if _is_a_tag(value)}
    if isinstance(document.get("tasks"), list):
        if _DEFAULT_TAG not in tags:
            tags = {_DEFAULT_TAG: document, **tags}
        elif document["tasks"]:
            raise reading.broken(file_name, "it has tasks both outside any tag and under `master`")
    batch = Batch()
    for name, value in tags.items():
        with reading.naming(f"{file_name}, tag {name}"):
            tag = shaped(value, _Tag)
        began = batch.time(str(tag.metadata.get("created") or ""))
        _TagReader(batch, file_name, name, began).take_all(tag.tasks, None)
    return batch


def _written_id(record: object) -> str:
    if isinstance(record, dict) and record.get("id") is not None:
        return reading.id_text(record["id"])
    return ""


class _TagReader:
    def __init__(self, batch: Batch, file_name: str, tag: str, began: str) -> None:
        self._batch = batch
        self._file_name = file_name
        self._tag = tag
        self._began = began
        self._taken = 0

    def take_all(self, records: list[Any], parent: Incoming | None) -> None:
        """Take a tag's tasks, or a task's subtasks."""
        prefix = ""
        within = "the list"
        if parent and parent.origin:
            prefix = f"{parent.origin.id}."
            within = f"task {parent.origin.id}"
        # A subtask's id is written as 2, and sometimes as "1.2".
        ids = [_written_id(record).removeprefix(prefix) for record in records]
        siblings = set(ids)
        for position, (own_id, record) in enumerate(zip(ids, records, strict=True), 1):
            if not own_id:
                place = f"{self._file_name}, tag {self._tag}, entry {position} of {within}"
                raise reading.broken(place, "it has no id")
            place = f"{self._file_name}, tag {self._tag}, task {prefix}{own_id}"
            with reading.naming(place):
                given = shaped(record, _Task)
                origin = Origin(NAME, self._tag, prefix + own_id, place, given.description)
                task = self._task(given, origin, parent)
                task.facts = _other_fields(record) | task.facts
                for needed in map(reading.id_text, given.dependencies):
                    # In a subtask, a bare number is another subtask if there is one.
                    if needed in siblings and needed != own_id:
                        needed = prefix + needed
                    task.depends_on.append(key_of(self._tag, needed))
                task.kind = kind_among(task.facts.get("type", ""), given.tags)
                reading.add(self._batch, task)
                self.take_all(given.subtasks, task)

    def _task(self, given: _Task, origin: Origin, parent: Incoming | None) -> Incoming:
        batch = self._batch
        status = given.status.strip().lower()
        self._taken += 1
        task = Incoming(
            id=key_of(self._tag, origin.id),
            origin=origin,
            title=given.title,
            description=_description(given),
            tags=given.tags,
            facts=facts_of({"status": status}),
            created_at=batch.time(given.created_at),
            updated_at=batch.time(given.updated_at),
            close_reason=_CLOSE_REASONS.get(status),
        )
        task.created_at = task.created_at or reading.time_by_position(self._taken, self._began)
        # A ref outranks an alias, so a bare id means the default tag's task, as in Task Master.
        in_full = f"{self._tag}:{origin.id}"
        if self._tag == _DEFAULT_TAG:
            task.ref, task.aliases = origin.id, [in_full]
        else:
            task.ref, task.aliases = in_full, [origin.id]
            task.tags = [*task.tags, self._tag]
        if parent:
            _put_under(task, parent)
        task.priority = reading.priority_called(batch, given.priority, task.priority)
        return task


def _put_under(task: Incoming, parent: Incoming) -> None:
    task.parent = parent.id
    task.priority = parent.priority
    task.is_on_hold = parent.is_held_back
    # Task Master leaves the subtasks of a cancelled task pending, but never offers them.
    if parent.close_reason == _CANCELLED and not task.close_reason:
        task.close_reason = _CANCELLED


def _description(given: _Task) -> str:
    criteria = given.acceptance_criteria
    if isinstance(criteria, list):
        criteria = "\n".join(f"- {criterion}" for criterion in criteria)
    sections = {
        "Details": given.details,
        "Acceptance criteria": f"{criteria}\n\n{given.test_strategy}",
    }
    return reading.described(given.description, sections)


def _other_fields(record: Line) -> dict[str, str]:
    not_facts = {*_Task.__struct_encode_fields__, *_DERIVED}
    return facts_of({key: value for key, value in record.items() if key not in not_facts})
