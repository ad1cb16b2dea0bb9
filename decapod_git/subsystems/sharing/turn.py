"""Clones take turns to land through a lease at home: a ref that its holder keeps moving.

It only saves runs. The trunk still moves by compare-and-swap, so whatever goes wrong here, the
landing goes on without it. No clock is compared: a lease has lapsed once it is seen to stand still.
"""

import os
import random
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from decapod_git import files
from decapod_git.errors import Fault
from decapod_git.git import transport
from decapod_git.git.repo import Repo
from decapod_git.progress import Watch

# Outside refs/decapod/, where every ref is a stream that is kept for good.
REF = "refs/decapod-turn/land"
_LAPSE_KEY = "decapod.turnLease"
_DEFAULT_LAPSE = "30s"
_RENEWALS_PER_LAPSE = 3
_FIRST_POLL_SECONDS = 0.2
_LONGEST_POLL_SECONDS = 5


class _Lease:
    def __init__(self, repo: Repo, remote: str, holder: str) -> None:
        self._repo = repo
        self._remote = remote
        self._holder = holder
        self._lapse = repo.config_seconds(_LAPSE_KEY, _DEFAULT_LAPSE)
        # The last ids that this clone gave the ref, so that a killed lander's is taken at once.
        self._ours = repo.private_dir / "cache" / "turn"
        self._held: str | None = None
        self._has_said_so = False
        self.is_over = threading.Event()

    def _move(self, expected: str | None) -> None:
        from decapod_git.git.writer import ObjectWriter

        writer = ObjectWriter(self._repo)
        message = f"A landing is being proven\n\n{os.urandom(8).hex()}"
        commit = writer.commit(self._repo.empty_tree, [], message, self._holder, int(time.time()))
        writer.flush()
        files.replace_file(self._ours, f"{commit} {self._held or ''}".encode())
        self._push(commit, expected)
        self._held = commit

    def _push(self, commit: str, expected: str | None) -> None:
        transport.push_leased(self._repo, self._remote, {REF: (commit, expected)}, unattended=True)

    def _current(self) -> str | None:
        return transport.advertised(self._repo, self._remote, REF, unattended=True).tips.get(REF)

    def _until_it_is_free(self, watch: Watch) -> str | None:
        """Gives the lapsed lease, if that is how it ended."""
        began = time.monotonic()
        seen = None
        seen_at = began
        while current := self._current():
            now = time.monotonic()
            if current != seen:
                seen, seen_at = current, now
            is_ours = self._ours.exists() and current in self._ours.read_text()
            if is_ours or now - seen_at > self._lapse:
                return current
            if not self._has_said_so:
                watch.say("Waiting for another clone to finish landing")
            self._has_said_so = True
            watch.tick()
            pause = min(_LONGEST_POLL_SECONDS, _FIRST_POLL_SECONDS + (now - began) / 10)
            time.sleep(random.uniform(pause / 2, pause))
        return None

    def take(self, watch: Watch) -> None:
        while self._held is None:
            lapsed = self._until_it_is_free(watch)
            try:
                self._move(lapsed)
            except transport.PushRefused as refused:
                if not refused.raced or self._current() == lapsed:
                    raise

    def keep(self) -> None:
        with suppress(Fault, OSError):
            while self._held and not self.is_over.wait(self._lapse / _RENEWALS_PER_LAPSE):
                self._move(self._held)

    def give_up(self) -> None:
        if self._held:
            with suppress(Fault):
                self._push("", self._held)


@contextmanager
def taken(repo: Repo, remote: str, holder: str, watch: Watch) -> Iterator[None]:
    lease = _Lease(repo, remote, holder)
    with suppress(Fault):
        lease.take(watch)
    keeper = threading.Thread(target=lease.keep, daemon=True)
    keeper.start()
    try:
        yield
    finally:
        lease.is_over.set()
        keeper.join()
        lease.give_up()
