"""`start --title`: the task to add, unless an earlier try has added it."""

from decapod_git import clock
from decapod_git.errors import BadInput
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.todo import lookup
from decapod_git.subsystems.todo.events import Added
from decapod_git.subsystems.todo.model import HELD, Kind, Task
from decapod_git.subsystems.workspace import nameless
from decapod_git.text import required


def addition(
    task_id: str | None, title: str | None, kind: Kind | None, description: str | None
) -> Added | None:
    if title is None:
        if kind or description:
            message = "--kind and --description are for a new task, and need --title."
            raise BadInput("bad_params", f"{message} `todo edit` changes a task that exists.")
        return None
    if task_id is not None:
        raise BadInput("bad_params", "Give the id of a task or the --title of a new one, not both.")
    return Added(title=required(title, "The title"), description=description or "", kind=kind)


def _is_the_same(task: Task, added: Added) -> bool:
    return (task.title, task.kind, task.description) == (added.title, added.kind, added.description)


def earlier_try(session: Session, added: Added) -> str | None:
    """An agent whose shell gave up on a slow `setup` types the same command again."""
    begun = nameless.stranded_tasks(session.clone)
    if not session.caller.identity.anonymous:
        held = lookup.held_by(session.ledger, session.actor)
        begun += [task for task in held if task.state in HELD and not task.lapsed(clock.now())]
    for task in begun:
        if _is_the_same(task, added):
            session.notes.add(f"{task.id} was started with this title already, so none was added.")
            return task.id
    return None
