"""An ADR for each architectural answer that was ever given. Its number comes from the files that are there."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.federation.model import Node
from decapod_git.subsystems.interview import decisions, drafts, values
from decapod_git.subsystems.interview.drafts import Draft, as_text
from decapod_git.subsystems.interview.project_facts import ProjectFacts
from decapod_git.subsystems.interview.questions import QUESTIONS, Question
from decapod_git.subsystems.interview.stream import Answer, Value
from decapod_git.text import slug

FOLDER = "docs/decisions"
_BEARS_ON = {
    "kind": ("constraints",),
    "language": ("kind", "platforms", "constraints"),
    "datastore": ("entities", "sensitive_data", "peak_load", "data_loss_hours"),
    "authentication": ("sensitive_data", "authorization"),
    "interface": ("integrations", "peak_load"),
    "deployment": ("peak_load", "availability", "constraints"),
    "distribution": ("kind", "platforms"),
}


class Record(NamedTuple):
    file: str
    question: Question
    answer: Answer
    value: Value
    node: Node | None

    @property
    def label(self) -> str:
        numbered = re.match(r"(?i)ADR-\d+", self.file)
        return numbered[0].upper() if numbered else "ADR"

    @property
    def title(self) -> str:
        return as_text(values.decision_title(self.question, self.value))

    @property
    def link(self) -> str:
        return f"[{self.label}]({self.file.replace(' ', '%20')})"


def find(clone: Clone, known: ProjectFacts) -> list[Record]:
    """An answer that was replaced before any document had it gets none."""
    present = {
        path.name: path.read_text("utf-8", "replace")
        for path in (clone.repo.path / FOLDER).glob("*.md")
        if path.is_file()
    }
    numbers = [
        int(found[1])
        for name in present
        if (found := re.match(r"(?i)(?:adr[-_]?)?(\d{1,5})\D", name))
    ]
    number, found_records = max(numbers, default=0), []
    for question in (one for one in QUESTIONS.values() if one.decision):
        nodes = decisions.nodes_of(clone.ledger, question)
        for answer in known.history.get(question.id, ()):
            file = next(
                (
                    name
                    for name, text in sorted(present.items())
                    if f"answer={answer.event[:12]}" in text
                ),
                None,
            )
            if answer.value is None or not (file or answer == known.answer(question.id)):
                continue
            if file is None:
                number += 1
                file = (
                    f"ADR-{number:04}-{slug(values.decision_title(question, answer.value), 50)}.md"
                )
            found_records.append(
                Record(file, question, answer, answer.value, decisions.node_for(nodes, answer))
            )
    return found_records


def holds(known: ProjectFacts, record: Record) -> bool:
    return record.answer == known.answer(record.question.id) and bool(
        record.node and record.node.status == "active"
    )


def _status(known: ProjectFacts, record: Record, siblings: list[Record]) -> str:
    place, node = siblings.index(record), record.node
    if place + 1 < len(siblings):
        return f"Superseded by {siblings[place + 1].link}."
    if node and node.superseded_by:
        return f"Superseded by the decision `{node.superseded_by}`."
    if not holds(known, record):
        return (
            "Disputed."
            if node and node.status == "disputed"
            else "Withdrawn: it no longer applies."
        )
    replaces = f" It supersedes {siblings[place - 1].link}." if place else ""
    return f"Accepted on {record.answer.at[:10]}.{replaces}"


def _context(known: ProjectFacts, question: Question) -> str:
    facts = [
        drafts.said(QUESTIONS[key], known.values[key])
        for key in _BEARS_ON[question.id]
        if key in known.values and not values.is_nothing(known.values[key])
    ]
    purpose = f"The purpose of {as_text(str(known.values['name']))}: {drafts.sentence(str(known.values['purpose']))}"
    return "\n\n".join(
        [
            purpose,
            *facts,
            f"The question to settle: {question.text[0].lower()}{question.text[1:]} {question.why}",
        ]
    )


def drafted(known: ProjectFacts, every: list[Record]) -> Iterator[tuple[Record, Draft]]:
    for record in every:
        question, answer = record.question, record.answer
        statement = values.exception_for(question, record.value) or f"{record.title}."
        reason = (
            f"The reason: {drafts.sentence(answer.reason)}"
            if answer.reason
            else "No reason was given."
        )
        draft = {
            "": f"# {record.label}: {record.title}",
            "Status": _status(known, record, [one for one in every if one.question is question]),
            "Context": _context(known, question),
            "Decision": f"{statement} {reason}",
        }
        if record.node and holds(known, record):
            draft["Consequences"] = (
                f"Agents are reminded of this with each change, as the decision `{record.node.id}`; no gate checks it. "
                f"To change it, answer `{question.id}` again."
            )
        yield record, draft
