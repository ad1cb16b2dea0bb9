"""Clones take turns to land through a lease at home: a ref that its holder keeps moving.

It only saves runs. The trunk still moves by compare-and-swap, so whatever goes wrong here, the
landing goes on without it. No clock is compared: a lease has lapsed once it is seen to stand still.
"""

import os
import random
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from decapod_git import files
from decapod_git.errors import Fault
from decapod_git.git import transport
from decapod_git.git.repo import Repo
from decapod_git.progress import Watch

# Outside refs/decapod/, where every ref is a stream that is kept for good.
_REFS = "refs/decapod-turn/"
_LAPSE_KEY = "decapod.turnLease"
_DEFAULT_LAPSE = "30s"
_RENEWALS_PER_LAPSE = 3
_FIRST_POLL_SECONDS = 0.2
_LONGEST_POLL_SECONDS = 5


def _nobodys(repo: Repo) -> str:
    """The same commit in every clone. A free lease points at it where no ref may be deleted."""
    who = "git decapod <decapod@invalid> 0 +0000"
    commit = f"tree {repo.empty_tree}\nauthor {who}\ncommitter {who}\n\nThe turn is free\n"
    return repo.git("hash-object", "-t", "commit", "-w", "--stdin", stdin=commit.encode())


class _Lease:
    def __init__(self, repo: Repo, remote: str, holder: str, name: str) -> None:
        self.ref = _REFS + name
        self._repo = repo
        self._remote = remote
        self._holder = holder
        self._lapse = repo.config_seconds(_LAPSE_KEY, _DEFAULT_LAPSE)
        # The last ids that this clone gave the ref, so that a killed lander's is taken at once.
        self._ours = repo.private_dir / "cache" / f"turn-{name}"
        self._held: str | None = None
        self._is_over = threading.Event()
        self._keeper = threading.Thread(target=self._keep, daemon=True)

    def _move(self, expected: str | None) -> None:
        from decapod_git.git.writer import ObjectWriter

        writer = ObjectWriter(self._repo)
        message = f"A landing is being proven\n\n{os.urandom(8).hex()}"
        commit = writer.commit(self._repo.empty_tree, [], message, self._holder, int(time.time()))
        writer.flush()
        ours = commit
        if self._is_ours(expected):
            ours = f"{commit} {expected}"
        files.replace_file(self._ours, ours.encode())
        self._push(commit, expected)
        self._held = commit

    def _push(self, commit: str, expected: str | None) -> None:
        updates = {self.ref: (commit, expected)}
        transport.push_leased(self._repo, self._remote, updates, unattended=True)

    def _current(self) -> str | None:
        found = transport.advertised(self._repo, self._remote, self.ref, unattended=True)
        return found.tips.get(self.ref)

    def _is_ours(self, current: str | None) -> bool:
        return self._ours.exists() and current in self._ours.read_text().split()

    def is_free_at(self, current: str | None) -> bool:
        return current is None or self._is_ours(current) or current == _nobodys(self._repo)

    def _until_it_is_free(self, watch: Watch) -> str | None:
        """Gives what the ref then points at."""
        began = time.monotonic()
        seen = None
        seen_at = began
        while True:
            current = self._current()
            now = time.monotonic()
            if current != seen:
                if self.is_free_at(current):
                    return current
                seen, seen_at = current, now
            if current is None or now - seen_at > self._lapse:
                return current
            watch.tick()
            pause = min(_LONGEST_POLL_SECONDS, _FIRST_POLL_SECONDS + (now - began) / 10)
            time.sleep(random.uniform(pause / 2, pause))

    def take_from(self, current: str | None) -> bool:
        """False if another clone was quicker."""
        try:
            self._move(current)
        except transport.PushRefused as refused:
            if not refused.raced or self._current() == current:
                raise
            return False
        self._keeper.start()
        return True

    def take(self, watch: Watch) -> None:
        while not self.take_from(self._until_it_is_free(watch)):
            watch.tick()

    def _keep(self) -> None:
        with suppress(Fault, OSError):
            while not self._is_over.wait(self._lapse / _RENEWALS_PER_LAPSE):
                self._move(self._held)

    def close(self) -> None:
        self._is_over.set()
        if self._keeper.is_alive():
            self._keeper.join()
        if self._held is None:
            return
        with suppress(Fault, OSError):
            try:
                self._push("", self._held)
            except transport.PushRefused:
                self._push(_nobodys(self._repo), self._held)


def _take(repo: Repo, remote: str, holder: str, turn: _Lease, watch: Watch) -> None:
    """Whoever has to wait holds a second lease, or a busy clone would keep the first for ever."""
    next_turn = _Lease(repo, remote, holder, "next")
    tips = transport.advertised(repo, remote, f"{_REFS}*", unattended=True).tips
    current = tips.get(turn.ref)
    nobody_waits = next_turn.ref not in tips or tips[next_turn.ref] == _nobodys(repo)
    if nobody_waits and turn.is_free_at(current) and turn.take_from(current):
        return
    watch.say("Waiting for another clone to finish landing")
    with closing(next_turn):
        next_turn.take(watch)
        turn.take(watch)


@contextmanager
def taken(repo: Repo, remote: str, holder: str, watch: Watch) -> Iterator[None]:
    with closing(_Lease(repo, remote, holder, "land")) as turn:
        with suppress(Fault):
            _take(repo, remote, holder, turn, watch)
        yield
