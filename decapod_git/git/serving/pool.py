"""Keeping repositories open between calls."""

import os
import threading
from pathlib import Path
from typing import NamedTuple

from decapod_git.git.repo import Repo
from decapod_git.git.serving.kept_repo import KeptRepo

_MOST_KEPT = 8


class _Idle(NamedTuple):
    start: Path | None
    repo: KeptRepo


def _leads_to(start: Path | None, top: Path) -> bool:
    """Whether git, started in that folder, would still find the repository at `top`."""
    try:
        folder = Path(os.path.realpath(start or ".", strict=True))
    except OSError:
        return False
    if not folder.is_relative_to(top):
        return False
    while folder != top:
        # A worktree has the first, and a bare repository the second.
        if os.path.lexists(folder / ".git") or os.path.lexists(folder / "HEAD"):
            return False
        folder = folder.parent
    return True


def _can_serve(repo: KeptRepo, start: Path | None) -> bool:
    # To a forked process its parent's git is not running, so the two never share a pipe.
    return repo.objects.is_running and repo.is_as_opened and _leads_to(start, repo.path)


class Pool:
    """Open repositories. Each call has its own to itself, so threads may share a pool."""

    def __init__(self) -> None:
        self._idle: list[_Idle] = []
        self._lock = threading.Lock()

    def take(self, start: Path | None) -> Repo:
        while repo := self._pop(start):
            if _can_serve(repo, start):
                repo.begin_again()
                return repo
            repo.close()
        return KeptRepo(start)

    def _pop(self, start: Path | None) -> KeptRepo | None:
        with self._lock:
            for idle in reversed(self._idle):
                if idle.start == start:
                    self._idle.remove(idle)
                    return idle.repo
        return None

    def give_back(self, start: Path | None, repo: Repo) -> None:
        assert isinstance(repo, KeptRepo)
        repo.drop_answers()
        with self._lock:
            self._idle.append(_Idle(start, repo))
            oldest = self._idle[:-_MOST_KEPT]
            del self._idle[:-_MOST_KEPT]
        for idle in oldest:
            idle.repo.close()

    def close(self) -> None:
        """End the git processes that wait for a call. The pool can still be used."""
        with self._lock:
            waiting = self._idle
            self._idle = []
        for idle in waiting:
            idle.repo.close()
