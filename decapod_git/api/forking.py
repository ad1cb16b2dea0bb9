"""Making a fork of the caller's process wait for the calls that its other threads are making.

A child would inherit such a call's locks and pipes and never let go of them. Every writer of the
ledger, in any process, would then hang for as long as the child lives.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager


class _Calls:
    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        self._changed = threading.Condition()
        self._threads: list[int] = []
        self._forks = 0

    @contextmanager
    def one(self) -> Iterator[None]:
        thread = threading.get_ident()
        with self._changed:
            self._changed.wait_for(lambda: not self._forks or thread in self._threads)
            threads = self._threads
            threads.append(thread)
        try:
            yield
        finally:
            with self._changed:
                threads.remove(thread)
                self._changed.notify_all()

    def pause(self) -> None:
        forking = {threading.get_ident()}
        with self._changed:
            self._forks += 1
            self._changed.wait_for(lambda: forking.issuperset(self._threads))

    def resume(self) -> None:
        with self._changed:
            self._forks -= 1
            self._changed.notify_all()


_CALLS = _Calls()
# `subprocess` does not run these, and need not: its children close what they inherit.
os.register_at_fork(
    before=_CALLS.pause, after_in_parent=_CALLS.resume, after_in_child=_CALLS.forget
)
held_off = _CALLS.one
