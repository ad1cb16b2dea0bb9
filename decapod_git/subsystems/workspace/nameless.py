"""The names that `start` makes up for callers who have none.

Only the workspace carries such a name. So that a start which never handed one over does not
strand its task, each name has a file that is locked while its start runs, and then deleted.
"""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from decapod_git import files
from decapod_git.errors import Step
from decapod_git.git.repo import Repo
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.todo import heartbeat, lookup
from decapod_git.subsystems.todo.model import HELD, Task

_TOLD = b"The caller was told where the workspace is.\n"


def is_minted(name: str) -> bool:
    return re.fullmatch(r"agent-[0-9a-f]{8}", name) is not None


def _folder(repo: Repo) -> Path:
    return repo.private_dir / "starting"


@contextmanager
def minted(repo: Repo) -> Iterator[str]:
    """A new name. It stays on record until `forget`."""
    while True:
        name = f"agent-{os.urandom(4).hex()}"
        with files.locked_if_free(_folder(repo) / name) as is_taken:
            if is_taken:  # or else another start saw the file before it was locked
                yield name
                return


def forget(repo: Repo, name: str) -> None:
    if is_minted(name):
        (_folder(repo) / name).unlink(missing_ok=True)


def note_told(repo: Repo, name: str) -> None:
    """The start failed, but its error named the workspace, so its caller may yet go there."""
    if name in on_record(repo):
        (_folder(repo) / name).write_bytes(_TOLD)


def was_told(repo: Repo, name: str) -> bool:
    return (_folder(repo) / name).read_bytes() == _TOLD


def on_record(repo: Repo) -> list[str]:
    return sorted(record.name for record in _folder(repo).glob("agent-*"))


@contextmanager
def stranded_task(clone: Clone, name: str) -> Iterator[Task | None]:
    """The task that this name holds, if its start has ended and nobody has used the name since.

    No other process can take the task up meanwhile.
    """
    repo = clone.repo
    with files.locked_if_free(_folder(repo) / name, create=False) as is_taken:
        if not is_taken:
            yield None
            return
        clone.ledger.refresh()
        held = [task for task in lookup.held_by(clone.ledger, name) if task.state in HELD]
        is_in_use = any(beat.agent == name and beat.count for beat in heartbeat.all_beats(repo))
        if held and not is_in_use:
            yield held[0]
            return
        forget(repo, name)
        yield None


def stranded_tasks(clone: Clone) -> list[Task]:
    found = []
    with suppress(OSError):  # a read is answered even where nothing can be written
        for name in on_record(clone.repo):
            with stranded_task(clone, name) as task:
                if task:
                    found.append(task)
    return found


def sentence(stranded: Task) -> str:
    return (
        f"The start of {stranded.id} did not finish. `git decapod start {stranded.id}` takes it up."
    )


def step(stranded: Task) -> Step:
    return Step("start", "Take it up: its start did not finish.", {"id": stranded.id})
