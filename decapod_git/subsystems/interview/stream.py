"""The stream of answers."""

from typing import Annotated, Any

from msgspec import Meta, Struct

from decapod_git.ledger.events import Event
from decapod_git.ledger.state import State
from decapod_git.ledger.stream import Grammar, Stream
from decapod_git.text import one_line

_README = """\
# Interview

This ref is written by `git decapod`. Each file under `answers/` has every answer given to one \
question, oldest first.

    git log --first-parent refs/decapod/interview
    git show refs/decapod/interview:answers/purpose.json
"""

Value = str | bool | int | float | list[str]


class Answered(Event, tag="answered", frozen=True):
    """With no `value` the question is left open. `follows` is the answer that the author saw."""

    question: Annotated[str, Meta(pattern=r"^[a-z_]{1,40}\Z")]
    value: Value | None = None
    reason: str = ""
    follows: str | None = None

    def sentence(self, event_id: str) -> str:
        if self.value is None:
            return f"Leave {self.question} open"
        return f"Answer {self.question}: {one_line(str(self.value))}"


class Answer(Struct, frozen=True):
    value: Value | None
    reason: str
    actor: str
    at: str
    event: str


class Answers(Struct, frozen=True):
    question: str
    history: Annotated[list[Answer], Meta(min_length=1)]


def path_of(question: str) -> str:
    return f"answers/{question}.json"


def _apply(state: State, event_id: str, event: Answered) -> dict[str, Any] | None:
    """Add the answer. Gives the one before it, if that differs and the author had not seen it."""
    path = path_of(event.question)
    answer = Answer(event.value, event.reason, event.actor, event.at, event_id)
    known = state.get(path, Answers)
    if known is None:
        state.put(path, Answers(event.question, [answer]))
        return None
    state.put(path, Answers(event.question, [*known.history, answer]))
    previous = known.history[-1]
    if previous.event == event.follows or previous.value in (None, event.value):
        return None
    return {event.question: previous.value}


INTERVIEW = Stream("interview", _README, lambda: Grammar((Answered,), _apply))
