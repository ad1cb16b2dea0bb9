"""Sorting the tasks into the board's groups, and choosing those that the page has room for."""

from collections.abc import Collection, Sequence

from decapod_git.commands.report import limits
from decapod_git.ledger.store import Ledger
from decapod_git.subsystems.todo import lookup
from decapod_git.subsystems.todo.model import Task

# In the page's order: work to read, work under way, work to come, and the past.
GROUPS = {
    "verified": "Verified, not landed",
    "claimed": "Said to be done",
    "sent_back": "Sent back",
    "executing": "In progress",
    "ready": "Ready",
    "draft": "Not ready",
    "reverted": "Reverted",
    "landed": "Landed",
    "closed": "Closed, unproven",
}
_IN_HAND = ("verified", "claimed", "sent_back", "executing")
_PAST = ("reverted", "landed", "closed")

Board = dict[str, list[Task]]


def state_of(task: Task) -> str:
    """Its group, unless it is ready."""
    if task.is_reverted:
        return "reverted"
    if task.landed:
        return "landed"
    if task.open_request:
        return "sent_back"
    return task.state


def of(ledger: Ledger, tasks: Sequence[Task]) -> Board:
    """Each group by priority, but the past with the newest first."""
    ready_tasks, _ = lookup.ready(ledger, limit=0)
    ready = {task.id for task in ready_tasks}
    board: Board = {key: [] for key in GROUPS}
    for task in tasks:
        group = state_of(task)
        if group != "sent_back" and task.id in ready:
            group = "ready"
        board[group].append(task)
    for key in _PAST:
        board[key].sort(key=lambda task: task.updated_at, reverse=True)
    return board


def most_pressing(board: Board, waiting: Sequence[Task]) -> dict[str, Task]:
    """The tasks to list, by id, in the order in which they get a diff and their details."""
    ordered = list(waiting)
    for key in _IN_HAND:
        ordered += board[key]
    # A long backlog must not push out what has just landed.
    for key in _PAST:
        ordered += board[key][: limits.COMMITS]
    for tasks in board.values():
        ordered += tasks
    by_id = {task.id: task for task in ordered}
    return dict(list(by_id.items())[: limits.TASKS])


def only(board: Board, ids: Collection[str]) -> Board:
    return {key: [task for task in tasks if task.id in ids] for key, tasks in board.items()}
