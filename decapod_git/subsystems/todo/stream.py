"""The stream of tasks."""

from functools import cache

from decapod_git.ledger.stream import Grammar, Stream
from decapod_git.subsystems.todo.index import SEARCH, TASKS
from decapod_git.subsystems.todo.model import NEWER_FIELDS
from decapod_git.subsystems.todo.work_index import WORKS

_README = """\
# Tasks

This ref is written by `git decapod`. Read it with git; change it only through the tool.

    git log --first-parent refs/decapod/todo                 # what happened, newest first
    git ls-tree -r --name-only refs/decapod/todo tasks       # every task
    git show refs/decapod/todo:tasks/3f/t-3f0123456789.json  \
# one task; the folder is the id's first two digits
    git grep -l '"state": "verified"' refs/decapod/todo -- tasks

Each commit holds the events that it adds, in `events.jsonl`, and the tasks as they are after them.
"""


@cache
def _grammar() -> Grammar:
    from decapod_git.subsystems.todo import apply, events

    return Grammar(events.EVENTS, apply.apply, NEWER_FIELDS)


TODO = Stream("todo", _README, _grammar, (TASKS, SEARCH, WORKS))
