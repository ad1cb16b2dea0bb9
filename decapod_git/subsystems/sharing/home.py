"""Talking to the home remote in the course of other work. A failure is a note, never an error."""

import time
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from decapod_git import clock, files
from decapod_git.errors import BadInput, Fault, Step
from decapod_git.progress import Progress
from decapod_git.reports import Notes
from decapod_git.subsystems.clone import Clone
from decapod_git.text import one_line

if TYPE_CHECKING:
    from decapod_git.ledger.carrier import Carrier
    from decapod_git.ledger.sync import Exchange

_CURRENT_SECONDS = 30


class Home:
    """The remote that this repository shares its ledger with, if it does."""

    def __init__(self, clone: Clone, notes: Notes, progress: Progress) -> None:
        self._clone = clone
        self._notes = notes
        self._progress = progress
        # Set once the remote has failed, so that one command waits for it only once.
        self.offline = False
        self._trunk_has_failed = False
        self._has_refused = False

    def forget_failures(self) -> None:
        """For long work, during which the remote may have come back."""
        self.offline = False
        self._trunk_has_failed = False
        self._has_refused = False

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

    def may_have_news(self) -> bool:
        """Whether plain git has fetched since home was last asked. It brings no ledger."""
        if not self.name:
            return False
        if not self._last_talk.exists():
            return True
        asked = self._last_talk.stat().st_mtime
        repo = self._clone.repo
        fetches = [folder / "FETCH_HEAD" for folder in (repo.git_dir, repo.common_dir)]
        return any(fetch.exists() and fetch.stat().st_mtime >= asked for fetch in fetches)

    def exchange(self) -> "Exchange":
        from decapod_git.ledger.sync import Exchange
        from decapod_git.subsystems.sharing import notices

        with suppress(OSError):
            files.replace_file(self._last_talk, b"")
        ledger = self._clone.ledger
        return Exchange(ledger, self._clone.streams(), partial(notices.add, ledger))

    def carrier(self) -> "Carrier":
        from decapod_git.ledger.carrier import Carrier
        from decapod_git.subsystems.sharing import notices

        ledger = self._clone.ledger
        return Carrier(ledger, self._clone.streams(), partial(notices.add, ledger))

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
            warning = f"Warning: the ledger was not synced with {remote}. "
            warning += one_line(fault.message, 400)
            if fault.code == "push_refused":  # it can still be fetched from
                self._has_refused = True
                warning += " `git decapod status` shows other ways to get the events out."
            else:
                self.offline = True
            self._notes.add(warning)
            return False
        return True

    def fetch_trunk(self) -> None:
        """Unlike the rest here, this raises if it fails."""
        from decapod_git.subsystems.sharing import fresh_trunk

        fresh_trunk.fetch(self._clone, self._notes)

    def refresh_trunk(self, *, may_prompt: bool = False) -> bool:
        """Ask which branch is the trunk and fetch it, whether or not the ledger is shared."""
        from decapod_git.subsystems.sharing import fresh_trunk

        fetch = partial(fresh_trunk.fetch, self._clone, self._notes)
        return self._try_for_trunk(fetch, may_prompt=may_prompt)

    def _try_for_trunk(self, fetch: Callable[..., None], *, may_prompt: bool = False) -> bool:
        repo = self._clone.repo
        remote = repo.trunk_remote
        if remote is None or self._trunk_has_failed or (self.offline and not repo.is_fork):
            return False
        # Nobody has asked to talk to any remote but home, so no other may hold them up.
        unattended = remote != self.name and not may_prompt
        self._progress.say(f"Fetching the trunk from {remote}")
        try:
            fetch(unattended=unattended)
        except Fault as fault:
            self._trunk_has_failed = True
            may_want_a_password = unattended and fault.code != "remote_silent"
            if not repo.is_fork and not may_want_a_password:
                self.offline = True
            self._notes.add(
                f"Warning: the trunk was not fetched from {remote}, so {self._clone.trunk.name} "
                f"is used as it is here, and may be out of date. {one_line(fault.message, 400)}"
            )
            return False
        return True

    def pull(self, *, trunk: bool = False) -> bool:
        """Whether all that was asked for was fetched. With no home, no remote is asked."""

        def talk(remote: str) -> None:
            self.exchange().with_home(remote, push=False)
            self._carry(remote, push=False)

        is_fetched = self._best_effort(talk)
        # After the ledger, so that a task which is said to have landed is in what we fetch.
        if trunk and self.name:
            from decapod_git.subsystems.sharing import fresh_trunk

            return self._try_for_trunk(partial(fresh_trunk.fetch_known, self._clone))
        return is_fetched

    def push(self, moot: Callable[[], bool] = lambda: False, skip: Collection[str] = ()) -> bool:
        return self._send(fetch=False, moot=moot, skip=skip)

    def pull_and_push(self) -> bool:
        return self._send(fetch=True, moot=lambda: False, skip=())

    def _send(self, *, fetch: bool, moot: Callable[[], bool], skip: Collection[str]) -> bool:
        from decapod_git.subsystems.sharing import refusal

        def talk(remote: str) -> None:
            if self._carry(remote, push=True):
                return
            exchange = self.exchange()
            with refusal.watched(self._clone.repo, exchange):
                exchange.with_home(remote, fetch=fetch, moot=moot, skip=skip)

        return not self._has_refused and self._best_effort(talk)

    def _carry(self, remote: str, *, push: bool) -> bool:
        """Sync through the branch that stands in for our refs, if one does."""
        from decapod_git.subsystems.sharing import refusal

        repo = self._clone.repo
        branch = refusal.branch(repo)
        if branch is None or refusal.reason(repo) is None:
            return False
        try:
            self.carrier().with_branch(remote, branch, push=push)
        except BadInput as taken_for_other_work:
            self._notes.add(f"Warning: {taken_for_other_work.message}")
            return False
        return True

    def forget_conflict(self, event_id: str) -> None:
        from decapod_git.subsystems.sharing import notices

        notices.drop(self._clone.ledger, event_id)
