"""What opens under each task, for as many tasks as the page has room for."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from decapod_git.commands.report import limits
from decapod_git.commands.review import reading, steps
from decapod_git.commands.review.model import Reading
from decapod_git.errors import DecapodError, Step
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.todo import stacks
from decapod_git.subsystems.todo.model import Task


class Examined(NamedTuple):
    """What git adds to a task's record. Without a reading, `why_not` may say why."""

    read: Reading | None = None
    why_not: str = ""
    stack_wait: stacks.Wait | None = None
    land: Step | None = None


class Detail(NamedTuple):
    """`html` is safe. The lines are counted only where the diff was read."""

    html: str
    added: int = 0
    removed: int = 0


Render = Callable[[Task, Examined], str]


def _examine(caller: Caller, task: Task) -> Examined:
    try:
        read = reading.read(caller, task, limits.DIFF_LENGTH)
        stack_wait = stacks.waiting(caller.clone, task)
        offered = {step.op: step for step in steps.after_reading(caller, read)}
    except DecapodError as error:
        why_not = f"Its diff could not be read. {error.message}"
        if caller.clone.repo.is_partial_clone:
            why_not = "Its files are not in this partial clone, and the report fetches none."
        return Examined(why_not=why_not)
    if stack_wait:
        return Examined(read, stack_wait=stack_wait)
    return Examined(read, land=offered.get("land"))


def _detail(html: str, read: Reading | None) -> Detail:
    if read is None:
        return Detail(html)
    added = sum(file.added for file, _ in read.files)
    removed = sum(file.removed for file, _ in read.files)
    return Detail(html, added, removed)


def of(caller: Caller, tasks: Iterable[Task], render: Render) -> dict[str, Detail]:
    """`tasks` has the most pressing first."""
    details = {}
    bytes_spent = 0
    diffs_read = 0
    for task in tasks:
        if bytes_spent > limits.DETAIL_BYTES:
            break
        if not task.work and not task.attempts:
            examined = Examined()
        elif diffs_read < limits.DIFFS and bytes_spent < limits.DIFF_BYTES:
            examined = _examine(caller, task)
            diffs_read += 1
        else:
            examined = Examined(why_not="This page has no room for its diff.")
        html = render(task, examined)
        bytes_spent += len(html.encode(errors="replace"))
        details[task.id] = _detail(html, examined.read)
    return details
