"""Applying an event to the tasks. It reads the state and the event, and nothing else."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from msgspec.structs import replace

from decapod_git import clock
from decapod_git.ledger import cycles
from decapod_git.ledger.events import Event, Rejected
from decapod_git.ledger.state import State
from decapod_git.subsystems.todo import events
from decapod_git.subsystems.todo.model import (
    FINISHED,
    HELD,
    Attempt,
    Claim,
    Comment,
    Task,
    id_from,
    path_of,
)

_UNPROVEN: dict[str, Any] = {"done_event": None, "verified_at": None, "proofs": [], "intent": {}}
_UNHELD: dict[str, Any] = {"holder": None, "claim": None, "branch": None}


def apply(state: State, event_id: str, event: Event) -> dict[str, Any] | None:
    if isinstance(event, events.Added):
        _add(state, id_from(event_id), event)
        return None
    if not isinstance(event, events.TaskEvent):
        return None
    task = _existing(state, event.task)
    overwritten = None
    if isinstance(event, events.Edited):
        changed, overwritten = _edited(state, task, event)
    elif isinstance(event, events.HolderEvent):
        changed = _by_holder(task, event_id, event)
    else:
        changed = _by_anyone(task, event_id, event)
    if changed != task:
        if not changed.created_at:  # its first event was a repeatable one
            changed = replace(changed, created_at=event.at, created_by=event.actor)
        _put(state, replace(changed, updated_at=event.at))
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
    fields = {
        name: getattr(event, name)
        for name in event.__struct_fields__
        if name not in ("actor", "at", "nonce")
    }
    fields = {"created_by": event.actor, "created_at": event.at, "updated_at": event.at} | fields
    task = Task(id=task_id, state="closed" if fields.get("closed_at") else "draft", **fields)
    for needed in task.depends_on:
        _existing(state, needed)
    children = [_existing(state, child) for child in task.children]
    if taken := [child.id for child in children if child.parent]:
        raise Rejected(f"{taken[0]} has a parent already.")
    if task.parent:
        _refuse_cycle(state, task.parent, [task_id], task)
        _set_child(state, task.parent, task_id, True)
    for child in children:
        _put(state, replace(child, parent=task_id))
    _put(state, task)


def _refuse_cycle(
    state: State, waiter: str, awaited: Sequence[str], edited: Task, left: str | None = None
) -> None:
    """Refuse to let `waiter` wait for `awaited`. A task waits for its dependencies and for its children.

    `edited` stands in for its stored record, and is no longer a child of `left`.
    """

    def leaving(ids: list[str]) -> Iterator[tuple[str, str]]:
        state.preload([path_of(task_id) for task_id in ids])
        for task in (
            edited if task_id == edited.id else _existing(state, task_id) for task_id in ids
        ):
            children = [child for child in task.children if (task.id, child) != (left, edited.id)]
            yield from ((task.id, onward) for onward in [*task.depends_on, *children])

    _existing(state, waiter)
    cycles.refuse(waiter, awaited, leaving, "dependency_cycle")


def _set_child(state: State, parent_id: str, child: str, present: bool) -> None:
    parent = _existing(state, parent_id)
    _put(state, replace(parent, children=_amended(parent.children, [child] * present, [child])))


def _amended(items: Iterable[str], added: Sequence[str], removed: Sequence[str]) -> list[str]:
    return list(dict.fromkeys([*(item for item in items if item not in removed), *added]))


def _edited(state: State, task: Task, event: events.Edited) -> tuple[Task, dict[str, Any] | None]:
    values = {
        name: value
        for name in ("title", "description", "priority")
        if (value := getattr(event, name)) is not None
    }
    values |= {
        name: value or None
        for name in ("ref", "parent")
        if (value := getattr(event, name)) is not None
    }
    unseen = {
        name: old
        for name, new in values.items()
        if (old := getattr(task, name)) not in (new, event.was.get(name))
    }
    kept = [gate for gate in task.gates if gate.name not in event.remove_gates]
    if kept != task.gates and task.first_claimed_at and not event.override:
        raise Rejected(f"{task.id} has been claimed, so its gates cannot be removed or reworded.")
    gates = kept + [gate for gate in event.add_gates if gate not in kept]
    changed = replace(
        task,
        tags=_amended(task.tags, event.add_tags, event.remove_tags),
        depends_on=_amended(task.depends_on, event.add_depends_on, event.remove_depends_on),
        gates=gates,
        specs=_amended(task.specs, event.add_specs, event.remove_specs),
        nodes=_amended(task.nodes, event.add_nodes, event.remove_nodes),
        **values,
    )
    if (
        task.state == "verified"
        and any(gate not in task.gates for gate in gates)
        and not task.landed
    ):
        changed = replace(changed, state="claimed", **_UNPROVEN)
    moved = changed.parent != task.parent
    left = task.parent if moved else None
    _refuse_cycle(state, task.id, event.add_depends_on, changed, left)
    if moved and changed.parent:
        _refuse_cycle(state, changed.parent, [task.id], changed, left)
        _set_child(state, changed.parent, task.id, True)
    if left:
        _set_child(state, left, task.id, False)
    return changed, unseen or None


def _new_claim(
    event_id: str, at: str, seconds: int, anonymous: bool = False, taken_from: str | None = None
) -> Claim:
    return Claim(event_id, event_id, at, seconds, clock.later(at, seconds), anonymous, taken_from)


def _renewed(claim: Claim, event_id: str, at: str) -> Claim:
    return replace(claim, renewal=event_id, expires_at=clock.later(at, claim.lease_seconds))


def _on_branch(task: Task, attempt: Attempt | None) -> Task:
    if attempt is None:
        return task
    known = any(earlier.branch == attempt.branch for earlier in task.attempts)
    return replace(
        task, branch=attempt.branch, attempts=task.attempts if known else [*task.attempts, attempt]
    )


def _remarked(task: Task, event: events.TaskEvent, text: str, kind: str) -> Task:
    return replace(task, comments=[*task.comments, Comment(event.actor, event.at, text, kind)])


def _standing(task: Task) -> str:
    if task.landed or task.state == "closed":
        return f"{task.id} is {'landed' if task.landed else 'closed'}."
    if task.state == "verified":
        return f"{task.id} is verified, by {task.holder}."
    return f"{task.id} is held by {task.holder or 'nobody'}."


def _by_anyone(task: Task, event_id: str, event: events.TaskEvent) -> Task:
    renewal = task.claim.renewal if task.claim else None
    claim_id = task.claim.id if task.claim else None
    match event:
        case events.Commented():
            return _remarked(task, event, event.text, "comment")
        case events.Claimed() if task.state == "draft" or (
            task.state in HELD and event.replaces == renewal
        ):
            claim = _new_claim(
                event_id, event.at, event.lease_seconds, event.anonymous, task.holder
            )
            task = replace(
                task,
                state="executing",
                holder=event.holder,
                claim=claim,
                branch=None,
                escalation=None,
            )
            return _on_branch(
                replace(task, first_claimed_at=task.first_claimed_at or event.at, **_UNPROVEN),
                event.attempt,
            )
        case events.Claimed() if task.state in HELD and task.holder == event.holder != event.actor:
            return task  # several clones may assign the same repair
        case events.Landed() if task.landed:
            return task  # several clones may notice the same landing
        case events.Landed() if (
            task.state == "verified" and task.work and task.work.commit == event.work
        ):
            return replace(
                task, landed=True, landed_at=event.at, landed_commit=event.commit, escalation=None
            )
        case events.Escalated() if not task.settled:
            return _remarked(
                replace(task, escalation=event.reason), event, event.reason, "escalation"
            )
        case events.Approved():
            renewed = task.claim and _renewed(task.claim, event_id, event.at)
            return _remarked(
                replace(task, escalation=None, claim=renewed), event, event.reason, "approval"
            )
        case events.Closed() if not task.settled and (
            not claim_id or claim_id == event.claim or renewal == event.replaces
        ):
            task = replace(
                task, state="closed", closed_at=event.at, close_reason=event.reason, escalation=None
            )
            return replace(task, **_UNHELD, **_UNPROVEN)
        case events.Reopened() if event.claim == claim_id and (
            task.state in FINISHED or task.escalation
        ):
            task = replace(task, state="draft", escalation=None, closed_at=None, close_reason=None)
            return replace(
                task, landed=False, landed_at=None, landed_commit=None, **_UNHELD, **_UNPROVEN
            )
    raise Rejected(_standing(task))


def _by_holder(task: Task, event_id: str, event: events.HolderEvent) -> Task:
    claim = task.claim
    if claim is None or claim.id != event.claim or task.landed:
        raise Rejected(f"The claim is no longer current: {_standing(task)}")
    renewed = _renewed(claim, event_id, event.at)
    match event:
        case events.Started() if event.holder is None:
            return _on_branch(task, event.attempt)
        case events.Started() if claim.anonymous and task.branch is None:
            return _on_branch(
                replace(task, holder=event.holder, claim=replace(renewed, anonymous=False)),
                event.attempt,
            )
        case events.Renewed():
            return replace(task, claim=renewed)
        case events.Released():
            return replace(task, state="draft", **_UNHELD, **_UNPROVEN)
        case events.HandedOff():
            task = replace(
                task, holder=event.to, claim=_new_claim(event_id, event.at, claim.lease_seconds)
            )
            return _remarked(task, event, event.summary, "handoff")
        case events.Done():
            return replace(
                task,
                state="claimed",
                claim=renewed,
                work=event.work,
                **_UNPROVEN | {"done_event": event_id},
            )
        case events.Verified():
            if task.done_event != event.done or task.gates != event.gates:
                raise Rejected(
                    f"The work or the gates of {task.id} changed while it was being proven."
                )
            return replace(
                task,
                state="verified",
                verified_at=event.at,
                proofs=event.proofs,
                intent=event.intent,
                escalation=None,
            )
    raise Rejected(_standing(task))
