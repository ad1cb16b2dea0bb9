"""Keeping repositories open between the calls of a server. Refs and config are still read anew for each."""

import os
import time
from collections.abc import Sequence
from pathlib import Path

from decapod_git.git.repo import Repo

_MOST_KEPT = 8
# An open `git cat-file` keeps packs that gc has deleted, and every commit that it has parsed.
_MOST_SECONDS = 60


def _identity(repo: Repo) -> tuple[int, ...] | None:
    """No new folder can get the top's inode while `git cat-file` stands in it."""
    try:
        return tuple(os.stat(path).st_ino for path in (repo.path, repo.path / ".git", repo.git_dir))
    except OSError:
        return None


class Pool:
    """Each call has its repository to itself, so threads may share a pool."""

    def __init__(self) -> None:
        self._idle: dict[Path | None, tuple[Repo, tuple[int, ...] | None]] = {}

    def take(self, start: Path | None, ahead: Sequence[tuple[str, ...]]) -> Repo:
        if kept := self._idle.pop(start, None):
            repo, identity = kept
            is_fresh = time.monotonic() < repo.opened_at + _MOST_SECONDS and repo.objects.is_running
            if (
                is_fresh
                and identity
                and identity == _identity(repo)
                and repo.path == Path(os.path.realpath(start or "."))
            ):
                repo.reuse(ahead)
                return repo
            repo.close()
        return Repo(start, ahead)

    def give_back(self, start: Path | None, repo: Repo) -> None:
        repo.drop_answers()
        if self._idle.setdefault(start, (repo, _identity(repo)))[0] is not repo:
            repo.close()
        for oldest in list(self._idle)[:-_MOST_KEPT]:
            if kept := self._idle.pop(oldest, None):
                kept[0].close()
