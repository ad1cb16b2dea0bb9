"""Applying an event to the tasks. It reads the state and the event, and nothing else.

Adding and editing are here, since they can touch several tasks. The rest is in transitions.py.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from msgspec.structs import asdict, replace

from decapod_git.ledger import cycles
from decapod_git.ledger.events import Event, Rejected
from decapod_git.ledger.state import State
from decapod_git.subsystems.todo import events, transitions
from decapod_git.subsystems.todo.model import MUST_BE_SHOWN, Kind, Task, TaskGate, id_from, path_of


def apply(state: State, event_id: str, event: Event) -> dict[str, Any] | None:
    """Change the state, or raise Rejected. Gives the values that an edit overwrote unseen."""
    if isinstance(event, events.Added):
        _add(state, id_from(event_id), event)
        return None
    if not isinstance(event, events.TaskEvent):
        return None
    task = _existing(state, event.task)
    overwritten = None
    if isinstance(event, events.Edited):
        changed = _edit(state, task, event)
        overwritten = _overwritten_unseen(task, event)
    else:
        changed = transitions.after(task, event_id, event)
    if changed != task:
        if not changed.created_at:  # its first event was a repeatable one
            changed = replace(changed, created_at=event.at, created_by=event.actor)
        changed = replace(changed, updated_at=event.at)
    # After the times are set, which release 0.1 has to arrive at too without seeing the kind.
    if isinstance(event, events.Edited):
        changed = replace(changed, kind=_edited_kind(task, event))
    if changed != task:
        _put(state, changed)
    return overwritten


def _existing(state: State, task_id: str) -> Task:
    task = state.get(path_of(task_id), Task)
    if task is None:
        raise Rejected(f"There is no task {task_id}.", "unknown_id")
    return task


def _put(state: State, task: Task) -> None:
    state.put(path_of(task.id), task)


def _add(state: State, task_id: str, event: events.Added) -> None:
    if state.get(path_of(task_id), Task):
        raise Rejected(f"There is already a task {task_id}.")
    task = _new_task(task_id, event)
    for needed in task.depends_on:
        _existing(state, needed)
    children = [_existing(state, child) for child in task.children]
    for child in children:
        if child.parent:
            raise Rejected(f"{child.id} has a parent already.")
    if task.parent:
        _refuse_cycle(state, task.parent, [task_id], task)
        _add_child(state, task.parent, task_id)
    for child in children:
        _put(state, replace(child, parent=task_id))
    _put(state, task)


def _new_task(task_id: str, event: events.Added) -> Task:
    fields = asdict(event)
    for name in Event.__struct_fields__:
        del fields[name]
    if not isinstance(event, events.Imported):
        return Task(
            id=task_id, created_by=event.actor, created_at=event.at, updated_at=event.at, **fields
        )
    if event.closed_at:
        return Task(id=task_id, state="closed", **fields)
    return Task(id=task_id, **fields)


def _edit(state: State, task: Task, event: events.Edited) -> Task:
    """Give the task as edited, and update its old and new parents."""
    changed = replace(
        task,
        tags=_amended(task.tags, event.add_tags, event.remove_tags),
        depends_on=_amended(task.depends_on, event.add_depends_on, event.remove_depends_on),
        gates=_edited_gates(task, event),
        specs=_amended(task.specs, event.add_specs, event.remove_specs),
        nodes=_amended(task.nodes, event.add_nodes, event.remove_nodes),
        **_values_set(event),
    )
    has_new_gate = any(gate not in task.gates for gate in changed.gates)
    if has_new_gate and task.state == "verified" and not task.landed:
        changed = replace(transitions.unproven(changed), state="claimed")
    if changed.parent == task.parent:
        _refuse_cycle(state, task.id, event.add_depends_on, changed)
        return changed
    _refuse_cycle(state, task.id, event.add_depends_on, changed, old_parent=task.parent)
    if changed.parent:
        _refuse_cycle(state, changed.parent, [task.id], changed, old_parent=task.parent)
        _add_child(state, changed.parent, task.id)
    if task.parent:
        _remove_child(state, task.parent, task.id)
    return changed


def _values_set(event: events.Edited) -> dict[str, Any]:
    """The single values that an edit sets, by field."""
    values: dict[str, Any] = {}
    for name in ("title", "description", "priority", "ref", "parent"):
        value = getattr(event, name)
        if value == "" and name in ("ref", "parent"):
            values[name] = None
        elif value is not None:
            values[name] = value
    return values


def _overwritten_unseen(task: Task, event: events.Edited) -> dict[str, Any] | None:
    """The values that an edit replaces although its author saw others."""
    unseen = {}
    for name, new in _values_set(event).items():
        old = getattr(task, name)
        if old not in (new, event.was.get(name)):
            unseen[name] = old
    return unseen or None


def _edited_gates(task: Task, event: events.Edited) -> list[TaskGate]:
    kept = [gate for gate in task.gates if gate.name not in event.remove_gates]
    if kept != task.gates and task.first_claimed_at and not event.override:
        raise Rejected(f"{task.id} has been claimed, so its gates cannot be removed or reworded.")
    added = [gate for gate in event.add_gates if gate not in kept]
    return kept + added


def _edited_kind(task: Task, event: events.Edited) -> Kind | None:
    """A lowering that meets a claim is passed over, not rejected: release 0.1 would accept it."""
    if event.kind is None:
        return task.kind
    is_lowered = task.kind in MUST_BE_SHOWN and event.kind not in MUST_BE_SHOWN
    if is_lowered and task.first_claimed_at and not event.override:
        return task.kind
    return event.kind


def _amended(items: Sequence[str], added: Sequence[str], removed: Sequence[str]) -> list[str]:
    """The items without `removed`, then `added`, each only once."""
    kept = [item for item in items if item not in removed]
    return list(dict.fromkeys([*kept, *added]))


def _add_child(state: State, parent_id: str, child: str) -> None:
    parent = _existing(state, parent_id)
    children = _amended(parent.children, added=[child], removed=[child])
    _put(state, replace(parent, children=children))


def _remove_child(state: State, parent_id: str, child: str) -> None:
    parent = _existing(state, parent_id)
    children = _amended(parent.children, added=[], removed=[child])
    _put(state, replace(parent, children=children))


def _refuse_cycle(
    state: State, waiter: str, awaited: Sequence[str], edited: Task, old_parent: str | None = None
) -> None:
    """Refuse to let `waiter` wait for `awaited` if that closes a cycle.

    A task waits for its dependencies and for its children. `edited` stands in for its stored
    record, and is no longer a child of `old_parent`.
    """

    def waits_for(task_id: str) -> list[str]:
        task = edited if task_id == edited.id else _existing(state, task_id)
        children = task.children
        if task_id == old_parent:
            children = [child for child in children if child != edited.id]
        return [*task.depends_on, *children]

    def edges_from(ids: list[str]) -> Iterator[tuple[str, str]]:
        state.preload([path_of(task_id) for task_id in ids])
        for task_id in ids:
            for other in waits_for(task_id):
                yield task_id, other

    _existing(state, waiter)
    cycles.refuse(waiter, awaited, edges_from, "dependency_cycle")
