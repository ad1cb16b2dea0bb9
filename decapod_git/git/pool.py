"""Keeping repositories open between a server's calls. Each call reads refs and config anew."""

import os
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from decapod_git.git.repo import Repo

_MOST_KEPT = 8
# An open `git cat-file` keeps packs that gc has deleted, and every commit that it has parsed.
_MOST_SECONDS = 60


class _Idle(NamedTuple):
    repo: Repo
    inodes: list[int] | None


def _inodes(repo: Repo) -> list[int] | None:
    """What tells the repository from a later one in its place.

    No new folder can get the top's inode while `git cat-file` stands in it.
    """
    try:
        return [os.stat(path).st_ino for path in (repo.path, repo.path / ".git", repo.git_dir)]
    except OSError:
        return None


def _can_serve(idle: _Idle, start: Path | None) -> bool:
    repo = idle.repo
    if time.monotonic() >= repo.opened_at + _MOST_SECONDS or not repo.objects.is_running:
        return False
    if idle.inodes is None or idle.inodes != _inodes(repo):
        return False
    return repo.path == Path(os.path.realpath(start or "."))


class Pool:
    """Open repositories. Each call has its own to itself, so threads may share a pool."""

    def __init__(self) -> None:
        self._idle: dict[Path | None, _Idle] = {}

    def take(self, start: Path | None, ahead: Sequence[tuple[str, ...]]) -> Repo:
        if idle := self._idle.pop(start, None):
            if _can_serve(idle, start):
                idle.repo.reuse(ahead)
                return idle.repo
            idle.repo.close()
        return Repo(start, ahead)

    def give_back(self, start: Path | None, repo: Repo) -> None:
        repo.drop_answers()
        kept = self._idle.setdefault(start, _Idle(repo, _inodes(repo)))
        if kept.repo is not repo:
            repo.close()
        for oldest in list(self._idle)[:-_MOST_KEPT]:
            if idle := self._idle.pop(oldest, None):
                idle.repo.close()
