"""Applying a stream's events in memory, with no repository."""

import pytest
from msgspec.structs import replace

from decapod_git import clock
from decapod_git.ledger.events import Rejected, entry_for
from decapod_git.ledger.state import State

BEGINNING = "2026-01-01T00:00:00.000000Z"


class NoObjects:
    """All that a state with no commit asks of a repository."""

    def read_many(self, names):
        assert names == []
        return []


class Replay:
    """Each event comes a second after the last. `id`, `at` and `overwritten` are the last one's."""

    def __init__(self, stream):
        self.stream = stream
        self.state = State(NoObjects(), stream.name, None)
        self.at = BEGINNING
        self.id = None
        self.overwritten = None

    def accept(self, event, actor="ann"):
        """Gives the event's id."""
        self.at = clock.later(self.at, 1)
        return self.accept_as_is(replace(event, actor=actor, at=self.at))

    def accept_as_is(self, event):
        """With no author or time added, as a repeatable event is."""
        entry = entry_for(event)
        self.id = entry.id
        as_stored = self.stream.event(entry)
        self.overwritten = self.stream.grammar().apply(self.state, entry.id, as_stored)
        return entry.id

    def reject(self, event, actor="ann"):
        """Gives the rejection, having checked that nothing changed."""
        self.state.take_changes()
        with pytest.raises(Rejected) as raised:
            self.accept(event, actor)
        assert self.state.take_changes() == {}
        return raised.value

    def ignore(self, event, actor="ann"):
        """Check that the event is accepted, and changes nothing."""
        self.state.take_changes()
        self.accept(event, actor)
        assert self.state.take_changes() == {}
