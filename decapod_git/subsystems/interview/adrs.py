"""An architecture decision record (ADR) for each architectural answer that was ever given."""

import re
from collections.abc import Iterable
from pathlib import Path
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
# For each architectural question, the others whose answers are its context.
_BEARS_ON = {
    "kind": ("constraints",),
    "language": ("kind", "platforms", "constraints"),
    "datastore": ("entities", "sensitive_data", "peak_load", "data_loss_hours"),
    "authentication": ("sensitive_data", "authorization"),
    "interface": ("integrations", "peak_load"),
    "deployment": ("peak_load", "availability", "constraints"),
    "distribution": ("kind", "platforms"),
}


class Adr(NamedTuple):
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


def mark_of(answer: Answer) -> str:
    """What an ADR's file holds to say which answer it records."""
    return f"answer={answer.event[:12]}"


def _texts_in(folder: Path) -> dict[str, str]:
    paths = sorted(path for path in folder.glob("*.md") if path.is_file())
    return {path.name: path.read_text("utf-8", "replace") for path in paths}


def _last_number(names: Iterable[str]) -> int:
    last = 0
    for name in names:
        if numbered := re.match(r"(?i)(?:adr[-_]?)?(\d{1,5})\D", name):
            last = max(last, int(numbered[1]))
    return last


def _file_of(answer: Answer, texts: dict[str, str]) -> str | None:
    for name, text in texts.items():
        if mark_of(answer) in text:
            return name
    return None


def find(clone: Clone, known: ProjectFacts) -> list[Adr]:
    """The ADRs that there are or should be. New ones are numbered after the files that are there.

    An answer that was replaced before any document had it gets none.
    """
    texts = _texts_in(clone.repo.path / FOLDER)
    number = _last_number(texts)
    found = []
    for question in QUESTIONS.values():
        if not question.decision:
            continue
        nodes = decisions.nodes_of(clone.ledger, question)
        for answer in known.history.get(question.id, ()):
            if answer.value is None:
                continue
            file = _file_of(answer, texts)
            if file is None and answer == known.answer(question.id):
                number += 1
                title = values.decision_title(question, answer.value)
                file = f"ADR-{number:04}-{slug(title, 50)}.md"
            if file is not None:
                node = decisions.node_for(nodes, answer)
                found.append(Adr(file, question, answer, answer.value, node))
    return found


def answer_stands(known: ProjectFacts, adr: Adr) -> bool:
    return adr.answer == known.answer(adr.question.id)


def holds(known: ProjectFacts, adr: Adr) -> bool:
    """Whether its answer stands and its decision is active."""
    if adr.node is None or adr.node.status != "active":
        return False
    return answer_stands(known, adr)


def _status(known: ProjectFacts, adr: Adr, every: list[Adr]) -> str:
    siblings = [other for other in every if other.question is adr.question]
    index = siblings.index(adr)
    if index + 1 < len(siblings):
        return f"Superseded by {siblings[index + 1].link}."
    if adr.node and adr.node.superseded_by:
        return f"Superseded by the decision `{adr.node.superseded_by}`."
    if adr.node and adr.node.status == "disputed":
        return "Disputed."
    if not holds(known, adr):
        return "Withdrawn: it no longer applies."
    status = f"Accepted on {adr.answer.at[:10]}."
    if index > 0:
        status += f" It supersedes {siblings[index - 1].link}."
    return status


def _context(known: ProjectFacts, question: Question) -> str:
    purpose = drafts.sentence(str(known.values["purpose"]))
    paragraphs = [f"The purpose of {drafts.project_name(known)}: {purpose}"]
    for key in _BEARS_ON[question.id]:
        if key in known.values and not values.is_nothing(known.values[key]):
            paragraphs.append(drafts.said(QUESTIONS[key], known.values[key]))
    asked = question.text[0].lower() + question.text[1:]
    paragraphs.append(f"The question to settle: {asked} {question.why}")
    return "\n\n".join(paragraphs)


def _decision(adr: Adr) -> str:
    statement = values.special_sentence(adr.question, adr.value) or f"{adr.title}."
    if adr.answer.reason:
        return f"{statement} The reason: {drafts.sentence(adr.answer.reason)}"
    return f"{statement} No reason was given."


def draft_of(known: ProjectFacts, adr: Adr, every: list[Adr]) -> Draft:
    draft = {
        "": f"# {adr.label}: {adr.title}",
        "Status": _status(known, adr, every),
        "Context": _context(known, adr.question),
        "Decision": _decision(adr),
    }
    if adr.node and holds(known, adr):
        draft["Consequences"] = (
            f"Agents are reminded of this with each change, as the decision `{adr.node.id}`; "
            f"no gate checks it. To change it, answer `{adr.question.id}` again."
        )
    return draft
