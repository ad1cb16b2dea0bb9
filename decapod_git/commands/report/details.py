"""What opens under each task, for as many tasks as the page has room for."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from decapod_git.commands.report import limits
from decapod_git.commands.review import reading
from decapod_git.commands.review.reading import Reading
from decapod_git.errors import DecapodError
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.todo.model import Task


class Detail(NamedTuple):
    """`html` is safe. The lines are counted only where the diff was read."""

    html: str
    added: int = 0
    removed: int = 0


# From a task, its reading if it has one, and else why it has none.
Render = Callable[[Task, Reading | None, str], str]


def has_work(task: Task) -> bool:
    return bool(task.work or task.attempts)


def _read(caller: Caller, task: Task) -> tuple[Reading | None, str]:
    try:
        return reading.read(caller, task, limits.DIFF_LENGTH), ""
    except DecapodError as error:
        if caller.clone.repo.is_partial_clone:
            return None, "Its files are not in this partial clone, and the report fetches none."
        return None, f"Its diff could not be read. {error.message}"


def of(caller: Caller, tasks: Iterable[Task], render: Render) -> dict[str, Detail]:
    """`tasks` has the most pressing first."""
    details = {}
    bytes_spent = 0
    diffs_read = 0
    for task in tasks:
        if bytes_spent > limits.DETAIL_BYTES:
            break
        read, why_not = None, ""
        if has_work(task):
            why_not = "This page has no room for its diff."
            if diffs_read < limits.DIFFS and bytes_spent < limits.DIFF_BYTES:
                read, why_not = _read(caller, task)
                diffs_read += 1
        html = render(task, read, why_not)
        bytes_spent += len(html.encode(errors="replace"))
        files = [file for file, _ in read.files] if read else []
        added = sum(file.added for file in files)
        removed = sum(file.removed for file in files)
        details[task.id] = Detail(html, added, removed)
    return details
