"""What is known about the project: what its files show, and what the person has answered."""

import json
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.interview.questions import QUESTIONS, Question
from decapod_git.subsystems.interview.stream import INTERVIEW, Answer, Answers, Value, path_of
from decapod_git.subsystems.policy.model import POLICY_FILE
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.standards import languages

_MANIFESTS = {
    "pyproject.toml": (("project",), ("tool", "poetry")),
    "Cargo.toml": (("package",),),
    "package.json": ((),),
}
_SPELLED = {"javascript": "JavaScript", "typescript": "TypeScript", "php": "PHP"}


class Shown(NamedTuple):
    value: str
    by: str


def _shown_by_the_repository(clone: Clone) -> Iterator[tuple[str, Shown]]:
    for name, tables in _MANIFESTS.items():
        for keys in tables:
            for question, key in (("name", "name"), ("purpose", "description")):
                with suppress(OSError, ValueError, KeyError, TypeError):
                    text = (clone.repo.path / name).read_text("utf-8-sig")
                    value = json.loads(text) if name.endswith(".json") else tomllib.loads(text)
                    for step in (*keys, key):
                        value = value[step]
                    # The second is what `uv init` leaves.
                    if isinstance(value, str) and value.strip() not in (
                        "",
                        "Add your description here",
                    ):
                        yield question, Shown(value.strip(), name)
    if used := languages.detect(clone.repo):
        yield (
            "language",
            Shown(" and ".join(_SPELLED.get(one, one.title()) for one in used), "the source files"),
        )
    if gates := clone.trunk.rules.policy.required_gates:
        yield "checks", Shown("\n".join(" ".join(gate.run.split()) for gate in gates), POLICY_FILE)


class ProjectFacts:
    """`values` has only what holds now: an answer that a later one has ruled out is in `history` alone."""

    def __init__(self, session: Session) -> None:
        state = session.ledger.state(INTERVIEW)
        state.preload([path_of(key) for key in QUESTIONS])
        stored = {key: state.get(path_of(key), Answers) for key in QUESTIONS}
        self.history: dict[str, list[Answer]] = {
            key: one.history for key, one in stored.items() if one
        }
        answered = {
            key: value
            for key, past in self.history.items()
            if (value := past[-1].value) is not None
        }
        self.shown = {
            key: one
            for key, one in reversed(list(_shown_by_the_repository(session.clone)))
            if key not in answered
        }
        self.values: dict[str, Value] = {}
        for key, question in QUESTIONS.items():
            if (key in answered or key in self.shown) and not self.rules_out(question):
                self.values[key] = answered[key] if key in answered else self.shown[key].value

    def rules_out(self, question: Question) -> str | None:
        """The earlier question whose answer does."""
        return next(
            (key for key, answers in question.unless.items() if self.values.get(key) in answers),
            None,
        )

    def answer(self, key: str) -> Answer | None:
        """The person's, if it holds now."""
        return self.history[key][-1] if key in self.values and key not in self.shown else None

    @property
    def open(self) -> list[Question]:
        """Blocking ones first."""
        unknown = [
            one
            for key, one in QUESTIONS.items()
            if key not in self.values and not self.rules_out(one)
        ]
        return sorted(unknown, key=lambda question: not question.blocking)

    @property
    def to_ask(self) -> list[Question]:
        return [
            question
            for question in self.open
            if question.blocking or question.id not in self.history
        ]
