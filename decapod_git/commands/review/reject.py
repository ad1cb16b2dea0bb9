"""The reject operation."""

from decapod_git.errors import BadInput, Step
from decapod_git.subsystems.declare import Reason, Reply, TaskId
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.todo import claims, lookup, sending_back
from decapod_git.subsystems.todo.model import Task
from decapod_git.subsystems.todo.render import OneTask
from decapod_git.text import one_line, required


def reject(session: Session, id: TaskId, *, reason: Reason) -> Reply[OneTask]:
    """Send a task's work back to its holder. It cannot land until it has changed."""
    required(reason, "The reason")
    known = lookup.matching(session.ledger, id)
    seen = lookup.load(session.ledger, known[:1])
    claims.catch_up(session.caller, session.home)
    task = lookup.find(session.ledger, id)
    if seen and seen[0].id == task.id:
        _require_the_same_work(seen[0], task)
    # Standing in an agent's workspace must not put the agent's name on a person's act.
    reviewer = session.caller.named_agent or session.caller.email
    sending_back.record(session.ledger, task.id, reviewer, reason)
    session.home.push()

    task = lookup.find(session.ledger, task.id)
    if task.settled:
        message = f"{task.id} ended in another clone first, so your reason is only a comment on it."
        step = Step("todo.reopen", "Have it worked on again.", {"id": task.id}, ["reason"])
        raise BadInput("not_applicable", message, [step])
    holder = one_line(task.holder or "its next holder")
    text = f"Sent {task.id} back to {holder}. It cannot land until its work has changed."
    return Reply(OneTask(task), text, [Step("review", "See what else waits.")])


def _require_the_same_work(seen: Task, now: Task) -> None:
    """Work that arrived with this very call cannot be what the reviewer read."""
    if seen.done_event is None or now.done_event is None or now.landed:
        return
    if seen.work and now.work and seen.work.tree != now.work.tree:
        message = f"{now.id} has newer work than this clone knew of. Nothing was sent back."
        step = Step("review", "Read it, and reject it again if need be.", {"id": now.id})
        raise BadInput("not_applicable", message, [step])
