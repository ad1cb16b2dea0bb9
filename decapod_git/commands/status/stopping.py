"""What to tell an agent that is about to stop with a task unproven."""

import os
from contextlib import suppress
from pathlib import Path

from decapod_git import clock
from decapod_git.commands import guidance
from decapod_git.commands.runs import records
from decapod_git.git.repo import Repo
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.todo import feedback, lookup
from decapod_git.subsystems.todo.model import HELD, Task
from decapod_git.subsystems.workspace import worktrees
from decapod_git.subsystems.workspace.worktrees import LinkedWorktree
from decapod_git.text import one_line

_MOST_WORKSPACES = 50
_MOST_REMINDERS = 5
_TITLE_WIDTH = 80
_WAYS_OUT = (
    "Before you stop, do one of these in the task's workspace: prove it with `git decapod done`, "
    "give it up with `git decapod todo release ID`, "
    'or ask a person with `git decapod todo escalate ID --reason "why"`.'
)


def _read(transcript: str | None) -> bytes:
    with suppress(OSError, ValueError):
        if transcript and Path(transcript).is_file():
            return Path(transcript).read_bytes()
    return b""


def _started_without_a_name(caller: Caller, transcript: str | None) -> list[LinkedWorktree]:
    """Such a task is known only by its workspace, which this session's transcript would name."""
    if not caller.identity.anonymous:
        return []
    said = _read(transcript)
    if not said:
        return guidance.maybe_own(caller, most=_MOST_WORKSPACES)
    everywhere = worktrees.everywhere(caller.clone.repo)
    return [linked for linked in everywhere if linked.task and os.fsencode(linked.path) in said]


def _is_being_proven(repo: Repo, task: Task) -> bool:
    runs = records.of(repo, "done", task.id)
    return any(record.is_live and not record.is_cancelled for record in runs)


def _sentence(repo: Repo, task: Task) -> str:
    sentence = f"You hold {task.id} ({one_line(task.title, _TITLE_WIDTH)}), which is not proven."
    if linked := worktrees.of_task(repo, task):
        sentence += f" Its workspace is {linked.path}."
    return "\n".join([sentence, *feedback.sentences(task)])


def reminder(caller: Caller, transcript: str | None) -> str | None:
    if os.environ.get("DECAPOD_TASK_ID"):  # the worker loop proves the task itself
        return None
    ledger = caller.clone.ledger
    started = _started_without_a_name(caller, transcript)
    tasks = lookup.held_by(ledger, caller.name)
    tasks += lookup.load(ledger, [linked.task or "" for linked in started])
    lines = []
    for task in tasks:
        if task.state not in HELD or task.escalation or task.lapsed(clock.now()):
            continue
        if not _is_being_proven(caller.clone.repo, task):
            lines.append(_sentence(caller.clone.repo, task))
    if not lines:
        return None
    return "\n".join([*lines[:_MOST_REMINDERS], _WAYS_OUT])
