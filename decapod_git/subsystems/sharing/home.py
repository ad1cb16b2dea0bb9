"""Talking to the home remote in the course of other work. A failure is a note, never an error."""

import time
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from decapod_git import clock, files
from decapod_git.errors import Fault, Step
from decapod_git.progress import Progress
from decapod_git.reports import Notes
from decapod_git.subsystems.clone import Clone
from decapod_git.text import one_line

if TYPE_CHECKING:
    from decapod_git.ledger.sync import Exchange

_CURRENT_SECONDS = 30


def fetch_trunk(clone: Clone, remote: str) -> None:
    from decapod_git.git import transport

    transport.fetch_branch(clone.repo, remote, clone.trunk.name)
    clone.reread_trunk()


class Home:
    """The remote that this repository shares its ledger with, if it does."""

    def __init__(self, clone: Clone, notes: Notes, progress: Progress) -> None:
        self._clone = clone
        self._notes = notes
        self._progress = progress
        # Set once the remote has failed, so that one command waits for it only once.
        self.offline = False

    @property
    def name(self) -> str | None:
        return self._clone.repo.home

    @property
    def _last_talk(self) -> Path:
        return self._clone.repo.private_dir / "last-talk"

    def if_behind(self) -> list[Step]:
        """Reads never ask the remote, so they offer to once it has not been asked for a while."""
        if not self.name:
            return []
        if not self._last_talk.exists():
            return [Step("sync", "Fetch what other clones have done.")]
        asked = self._last_talk.stat().st_mtime
        if time.time() - asked < _CURRENT_SECONDS:
            return []
        since = clock.brief(clock.of(asked))
        return [Step("sync", f"Fetch what other clones have done since {since}.")]

    def exchange(self) -> "Exchange":
        from decapod_git.ledger.sync import Exchange
        from decapod_git.subsystems.sharing import notices

        with suppress(OSError):
            files.replace_file(self._last_talk, b"")
        ledger = self._clone.ledger
        return Exchange(ledger, self._clone.streams(), partial(notices.add, ledger))

    def _best_effort(self, talk: Callable[[str], None]) -> bool:
        remote = self.name
        if not remote or self.offline:
            return False
        self._progress.say(f"Talking to {remote}")
        try:
            talk(remote)
        except Fault as fault:
            if fault.code == "read_only":
                raise
            self.offline = True
            reason = one_line(fault.message, 400)
            self._notes.add(f"Warning: the ledger was not synced with {remote}. {reason}")
            return False
        return True

    def pull(self, *, trunk: bool = False) -> bool:
        def talk(remote: str) -> None:
            self.exchange().with_home(remote, push=False)
            # After the ledger, so that a task which is said to have landed is in what we fetch.
            if trunk:
                fetch_trunk(self._clone, remote)

        return self._best_effort(talk)

    def push(self, moot: Callable[[], bool] = lambda: False, skip: Collection[str] = ()) -> bool:
        def talk(remote: str) -> None:
            self.exchange().with_home(remote, fetch=False, moot=moot, skip=skip)

        return self._best_effort(talk)

    def pull_and_push(self) -> bool:
        return self._best_effort(lambda remote: self.exchange().with_home(remote))

    def forget_conflict(self, event_id: str) -> None:
        from decapod_git.subsystems.sharing import notices

        notices.drop(self._clone.ledger, event_id)
