"""Seeing which files a gate never opens. Only Linux can tell."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from decapod_git.git import history
from decapod_git.subsystems.policy.model import Gate
from decapod_git.subsystems.proof import plan
from decapod_git.subsystems.proof.change import Change

MOST_FILES = 500
_PROSE = (".md", ".rst", ".txt")


def worth_watching(change: Change) -> list[str]:
    if sys.platform != "linux":
        return []
    paths = [file.path for file in change.files if file.new and not file.path.endswith(_PROSE)]
    return paths[:MOST_FILES]


def meant_to_stay_shut(change: Change, gate: Gate) -> list[str]:
    """The files that the gate's inputs leave out. A test that reads one may have come since."""
    if sys.platform != "linux" or not gate.left_out:
        return []
    names = []
    for file in plan.left_out(gate, change.every_file):
        if not history.is_link(file.new) and not history.is_submodule(file.new):
            names.append(file.path)
    return names


def _plain_files(top: Path, names: Sequence[str]) -> list[str]:
    """Those that are there, and that no link leads to."""
    top = top.resolve()
    return [
        name for name in names if (top / name).is_file() and (top / name).resolve() == top / name
    ]


def make_stale(top: Path, names: Sequence[str]) -> None:
    """A build that has a file's result from an earlier run would not open it again."""
    for name in _plain_files(top, names):
        os.utime(top / name)


def _opened(notifier: Any) -> set[int]:
    return {event.wd for event in notifier.read(timeout=0)}


@contextmanager
def watching(top: Path, names: Sequence[str]) -> Iterator[list[str]]:
    """Gives a list that, when the block has ended, has the files that nothing opened in it."""
    unopened: list[str] = []
    if not names:
        yield unopened
        return
    from inotify_simple import INotify, flags

    try:
        notifier = INotify()
        wanted = flags.OPEN | flags.ONESHOT
        watches = {
            name: notifier.add_watch(top / name, wanted) for name in _plain_files(top, names)
        }
    except OSError:  # the user's share of watches is used up
        yield unopened
        return
    with notifier:
        yield unopened
        opened = _opened(notifier)
        silent = _plain_files(top, [name for name in watches if watches[name] not in opened])
        if not silent:
            return
        # Some file systems report nothing at all, so see that this one does.
        (top / silent[0]).open("rb").close()
        if watches[silent[0]] in _opened(notifier):
            unopened += silent
