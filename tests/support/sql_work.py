"""Counting SQLite's work, which unlike its time is the same on every run."""

from contextlib import contextmanager
from types import SimpleNamespace


@contextmanager
def counted_steps(db):
    """Gives a counter of the steps that SQLite's virtual machine takes."""
    counter = SimpleNamespace(steps=0)

    def count():
        counter.steps += 1

    db.set_progress_handler(count, 1)
    try:
        yield counter
    finally:
        db.set_progress_handler(None, 1)
