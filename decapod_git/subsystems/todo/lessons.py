"""The nodes that other work leaves behind."""

from collections.abc import Sequence

from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.federation.events import Added
from decapod_git.subsystems.federation.model import id_from
from decapod_git.subsystems.federation.stores import Store
from decapod_git.subsystems.federation.stream import FEDERATION
from decapod_git.subsystems.todo.model import Task
from decapod_git.text import one_line


def handoff(caller: Caller, task: Task, summary: str, event_id: str) -> None:
    title = f"Handoff of {task.id} to {one_line(task.holder or '', 40)}: {one_line(task.title)}"
    node = Added(
        "handoff", title, summary, "background", sources=[f"event:{event_id}"], task=task.id
    )
    caller.clone.ledger.append(FEDERATION, caller.name, node)


def lesson(
    caller: Caller, task: Task, text: str, commit: str | None, attestations: Sequence[str]
) -> str:
    """Gives its id. Saying `done` twice teaches it once."""
    if known := [
        node
        for node in Store(caller.clone.ledger).where("task = ? AND type = 'lesson'", task.id)
        if node.body == text
    ]:
        return known[0].id
    sources = [
        *(f"event:{event_id}" for event_id in attestations),
        *([f"commit:{commit}"] if commit else []),
    ]
    node = Added(
        "lesson",
        one_line(text.strip().partition("\n")[0], 200),
        text,
        tags=task.tags,
        sources=sources,
        task=task.id,
    )
    return id_from(caller.clone.ledger.append(FEDERATION, caller.name, node))
