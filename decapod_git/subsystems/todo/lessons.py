"""The nodes that other work leaves behind."""

from collections.abc import Sequence

from decapod_git.secret_formats import mask
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.federation.events import Added
from decapod_git.subsystems.federation.model import id_from
from decapod_git.subsystems.federation.stores import Store
from decapod_git.subsystems.federation.stream import FEDERATION
from decapod_git.subsystems.todo.model import Task
from decapod_git.text import one_line

_MOST_TITLE = 200


def handoff(caller: Caller, task: Task, summary: str, event_id: str) -> None:
    title = f"Handoff of {task.id} to {one_line(task.holder or '', 40)}: {one_line(task.title)}"
    node = Added(
        "handoff", mask(title), summary, "background", sources=[f"event:{event_id}"], task=task.id
    )
    caller.clone.ledger.append(FEDERATION, caller.name, node)


def takeover(caller: Caller, taker: str, task: Task, said: str, event_id: str) -> None:
    """`start` shows its title, in release 0.1 too."""
    title = one_line(mask(said), _MOST_TITLE)
    node = Added("handoff", title, said, "background", sources=[f"event:{event_id}"], task=task.id)
    caller.clone.ledger.append(FEDERATION, taker, node)


def lesson(
    caller: Caller, task: Task, text: str, commit: str | None, attestations: Sequence[str]
) -> str:
    """Record what a task taught, and give the node's id. Saying `done` twice records it once."""
    ledger = caller.clone.ledger
    for earlier in Store(ledger).where("task = ? AND type = 'lesson'", task.id):
        if earlier.body == text:
            return earlier.id
    sources = [f"event:{event_id}" for event_id in attestations]
    if commit:
        sources.append(f"commit:{commit}")
    first_line = text.strip().partition("\n")[0]
    title = one_line(mask(first_line), _MOST_TITLE)
    tags = [mask(tag) for tag in task.tags]
    node = Added("lesson", title, text, tags=tags, sources=sources, task=task.id)
    return id_from(ledger.append(FEDERATION, caller.name, node))
