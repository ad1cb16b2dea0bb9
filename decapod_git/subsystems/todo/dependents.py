"""The tasks that wait for one that is being closed, and what becomes of them."""

from typing import Literal, NamedTuple

from decapod_git import clock
from decapod_git.ledger.store import Ledger
from decapod_git.subsystems.todo import lookup
from decapod_git.subsystems.todo.model import FINISHED, Task

Choice = Literal["ready", "hold", "close"]


class Plan(NamedTuple):
    hold: list[Task]
    close: list[Task]


def _open(tasks: list[Task]) -> list[Task]:
    """Each once, without those that are finished."""
    return list({task.id: task for task in tasks if task.state not in FINISHED}.values())


def _parts(ledger: Ledger, task: Task) -> list[Task]:
    """Its open children, and theirs."""
    found = []
    parents = [task]
    while parents:
        children = lookup.load(ledger, parents.pop().children)
        found += children
        parents += children
    return _open(found)


def _ancestors(ledger: Ledger, task: Task) -> list[str]:
    found = []
    while task.parent:
        found.append(task.parent)
        task = lookup.find(ledger, task.parent)
    return found


def _direct(ledger: Ledger, task: Task) -> list[Task]:
    return lookup.where(
        ledger, "NOT finished AND id IN (SELECT task FROM needs WHERE needed = ?)", task.id
    )


def of(ledger: Ledger, task: Task) -> list[Task]:
    """The open tasks that depend on it, themselves or through a parent.

    An epic that depends on its own child is left out: it holds none of its other children back.
    """
    ancestors = _ancestors(ledger, task)
    found = []
    for other in _direct(ledger, task):
        if other.id not in ancestors:
            found += [other, *_parts(ledger, other)]
    return _open(found)


def relatives(ledger: Ledger, task: Task) -> list[Task]:
    """The others that its end sets free.

    They are an epic that waits for it, and children that were held back by what it waits for.
    """
    ancestors = _ancestors(ledger, task)
    found = [other for other in _direct(ledger, task) if other.id in ancestors]
    if task.parent:
        parent = lookup.find(ledger, task.parent)
        _, children = lookup.awaited(ledger, parent)
        if all(child.id == task.id for child in children):
            found.append(parent)
    dependencies, _ = lookup.awaited(ledger, task)
    if dependencies:
        found += _parts(ledger, task)
    return _open(found)


def _is_being_worked_on(task: Task) -> bool:
    return task.claim is not None and not task.lapsed(clock.now())


def plan(ledger: Ledger, task: Task, choice: Choice) -> Plan:
    """Only dependents are closed, and none that somebody works on. The others are held."""
    if choice == "ready":
        return Plan([], [])
    hold = []
    close: dict[str, Task] = {}
    freed = relatives(ledger, task)
    waiting = of(ledger, task)
    while waiting:
        other = waiting.pop(0)
        if other.id in close or other.id == task.id:
            continue
        if choice == "hold" or _is_being_worked_on(other):
            hold.append(other)
        else:
            close[other.id] = other
            waiting += of(ledger, other)
            freed += relatives(ledger, other)
    ended = {task.id, *close}
    freed += _parents_left_empty(ledger, list(close.values()), ended)
    kept = [one for one in _open(hold + freed) if one.id not in ended and not one.escalation]
    return Plan(kept, list(close.values()))


def _parents_left_empty(ledger: Ledger, closed: list[Task], ended: set[str]) -> list[Task]:
    found = []
    for parent in lookup.load(ledger, list({task.parent for task in closed if task.parent})):
        _, children = lookup.awaited(ledger, parent)
        if all(child.id in ended for child in children):
            found.append(parent)
    return sorted(found, key=lambda parent: parent.id)
