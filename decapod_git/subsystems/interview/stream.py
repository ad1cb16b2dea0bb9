"""The stream of answers."""

from typing import Annotated, Any

from msgspec import Meta, Struct

from decapod_git.ledger.events import Event
from decapod_git.ledger.state import State
from decapod_git.ledger.stream import Grammar, Stream
from decapod_git.text import one_line

_README = """\
# Interview

This ref is written by `git decapod`. Each file under `answers/` has every answer given to one question, oldest first.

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
        return (
            f"Leave {self.question} open"
            if self.value is None
            else f"Answer {self.question}: {one_line(str(self.value))}"
        )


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
    known = state.get(path_of(event.question), Answers)
    earlier = known.history if known else []
    answer = Answer(event.value, event.reason, event.actor, event.at, event_id)
    state.put(path_of(event.question), Answers(event.question, [*earlier, answer]))
    unseen = (
        earlier
        and earlier[-1].event != event.follows
        and earlier[-1].value not in (None, event.value)
    )
    return {event.question: earlier[-1].value} if unseen else None


INTERVIEW = Stream("interview", _README, lambda: Grammar((Answered,), _apply))
