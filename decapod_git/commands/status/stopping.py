"""What to tell an agent that is about to stop with a task unproven."""

import os
from contextlib import suppress
from pathlib import Path

from decapod_git import clock
from decapod_git.commands import guidance
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.todo import lookup
from decapod_git.subsystems.todo.model import HELD
from decapod_git.subsystems.workspace import worktrees
from decapod_git.text import one_line


def reminder(caller: Caller, transcript: str | None) -> str | None:
    if os.environ.get("DECAPOD_TASK_ID"):  # the worker loop proves the task itself
        return None
    # A nameless agent's task is known only by its workspace. The transcript tells whether this session started it.
    started = guidance.maybe_own(caller, most=50)
    with suppress(OSError, ValueError):
        if (
            caller.identity.anonymous
            and transcript
            and Path(transcript).is_file()
            and (said := Path(transcript).read_bytes())
        ):
            started = [
                place
                for place in worktrees.everywhere(caller.clone.repo)
                if place.task and os.fsencode(place.path) in said
            ]
    lines = []
    for task in [
        *lookup.held_by(caller.clone.ledger, caller.name),
        *lookup.load(caller.clone.ledger, [place.task or "" for place in started]),
    ]:
        if task.state in HELD and not task.escalation and not task.lapsed(clock.now()):
            place = worktrees.of_task(caller.clone.repo, task)
            where = f" Its workspace is {place.path}." if place else ""
            lines.append(
                f"You hold {task.id} ({one_line(task.title, 80)}), which is not proven.{where}"
            )
    ways = (
        "Before you stop, do one of these in the task's workspace: prove it with `git decapod done`, give it up with "
        '`git decapod todo release ID`, or ask a person with `git decapod todo escalate ID --reason "why"`.'
    )
    return "\n".join([*lines[:5], ways]) if lines else None
