"""What is known about the project: what its files show, and what the person has answered."""

import json
import tomllib
from pathlib import Path
from typing import NamedTuple

from decapod_git.ledger.store import Ledger
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.interview.questions import QUESTIONS, Question
from decapod_git.subsystems.interview.stream import INTERVIEW, Answer, Answers, Value, path_of
from decapod_git.subsystems.policy.model import POLICY_FILE
from decapod_git.subsystems.standards import languages

# Each manifest, and the keys that lead to a table about the project. The first to answer wins.
_MANIFEST_TABLES = [
    ("pyproject.toml", ["project"]),
    ("pyproject.toml", ["tool", "poetry"]),
    ("Cargo.toml", ["package"]),
    ("package.json", []),
]
_MANIFEST_KEYS = {"name": "name", "purpose": "description"}
_LEFT_BY_UV_INIT = "Add your description here"


class Shown(NamedTuple):
    """An answer that the repository gives, and the file that gives it."""

    value: str
    by: str


def _manifest_text(path: Path, keys: list[str]) -> str:
    """The text under those keys. It is empty if there is none, or the file cannot be read."""
    parse = json.loads if path.suffix == ".json" else tomllib.loads
    try:
        value = parse(path.read_text("utf-8-sig"))
        for key in keys:
            value = value[key]
    except (OSError, ValueError, KeyError, TypeError):
        return ""
    if isinstance(value, str):
        return value.strip()
    return ""


def _shown_by_the_repository(clone: Clone) -> dict[str, Shown]:
    shown: dict[str, Shown] = {}
    for name, table in _MANIFEST_TABLES:
        for question_id, key in _MANIFEST_KEYS.items():
            text = _manifest_text(clone.repo.path / name, [*table, key])
            if text and text != _LEFT_BY_UV_INIT:
                shown.setdefault(question_id, Shown(text, name))
    if used := languages.detect(clone.repo):
        names = [languages.spelled(language) for language in used]
        shown["language"] = Shown(" and ".join(names), "the source files")
    if gates := clone.trunk.rules.policy.required_gates:
        commands = [" ".join(gate.command_line.split()) for gate in gates]
        shown["checks"] = Shown("\n".join(commands), POLICY_FILE)
    return shown


def _history(ledger: Ledger) -> dict[str, list[Answer]]:
    state = ledger.state(INTERVIEW)
    keys = [*QUESTIONS, *(one.rejected_id for one in QUESTIONS.values() if one.decision)]
    state.preload([path_of(key) for key in keys])
    history = {}
    for key in keys:
        if answers := state.get(path_of(key), Answers):
            history[key] = answers.history
    return history


class ProjectFacts:
    """The answers, by the id of their question.

    `values` has only what holds now. An answer that another has ruled out is in `history` alone.
    `shown` has what the repository gives for the questions that the person has not answered.
    """

    def __init__(self, clone: Clone) -> None:
        self.history = _history(clone.ledger)
        self.shown = _shown_by_the_repository(clone)
        self.values: dict[str, Value] = {}
        for key, question in QUESTIONS.items():
            value = None
            if last := self.last_answer(key):
                value = last.value
            if value is not None:
                self.shown.pop(key, None)
            elif key in self.shown:
                value = self.shown[key].value
            if value is not None and not self.rules_out(question):
                self.values[key] = value

    def rules_out(self, question: Question) -> str | None:
        """The id of the earlier question whose answer rules this one out, if any does."""
        for key, answers in question.unless.items():
            if self.values.get(key) in answers:
                return key
        return None

    def last_answer(self, key: str) -> Answer | None:
        """What the person said last, even if that was a skip or is now ruled out."""
        if key in self.history:
            return self.history[key][-1]
        return None

    def answer(self, key: str) -> Answer | None:
        """The person's answer, if it holds now."""
        if key in self.values and key not in self.shown:
            return self.last_answer(key)
        return None

    @property
    def open(self) -> list[Question]:
        """The questions that apply and have no answer, the blocking ones first."""
        unknown = [question for key, question in QUESTIONS.items() if key not in self.values]
        applying = [question for question in unknown if not self.rules_out(question)]
        return sorted(applying, key=lambda question: not question.blocking)

    @property
    def to_ask(self) -> list[Question]:
        """The open questions that were not skipped."""
        return [one for one in self.open if one.blocking or one.id not in self.history]
