"""Which ADRs there are, in which files, and whether each still holds."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.federation.model import Node
from decapod_git.subsystems.interview import decisions, merging, values
from decapod_git.subsystems.interview.drafts import as_text
from decapod_git.subsystems.interview.project_facts import ProjectFacts
from decapod_git.subsystems.interview.questions import QUESTIONS, Question
from decapod_git.subsystems.interview.stream import Answer, Value
from decapod_git.text import slug

FOLDER = "docs/decisions"


class Adr(NamedTuple):
    """`text` is what the file holds, and is empty for a new one."""

    file: str
    text: str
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


def _file_of(answer: Answer, node: Node | None, ending: str, texts: dict[str, str]) -> str | None:
    for name, text in texts.items():
        if mark_of(answer) in text:
            return name
    # A person may have taken the closing comment away, and with it the mark.
    for name, text in texts.items():
        is_named_so = node is not None and name.endswith(ending) and node.id in text
        if is_named_so and merging.is_handwritten(text.encode()):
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
            node = decisions.node_for(nodes, answer)
            ending = f"-{slug(values.decision_title(question, answer.value), 50)}.md"
            file = _file_of(answer, node, ending, texts)
            if file is None and answer == known.answer(question.id):
                number += 1
                file = f"ADR-{number:04}{ending}"
            if file is not None:
                found.append(Adr(file, texts.get(file, ""), question, answer, answer.value, node))
    return found


def answer_stands(known: ProjectFacts, adr: Adr) -> bool:
    return adr.answer == known.answer(adr.question.id)


def holds(known: ProjectFacts, adr: Adr) -> bool:
    """Whether its answer stands and its decision is active."""
    if adr.node is None or adr.node.status != "active":
        return False
    return answer_stands(known, adr)


def _standing(known: ProjectFacts, adr: Adr, every: list[Adr]) -> str:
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
    accepted = f"Accepted on {adr.answer.at[:10]}."
    if index > 0:
        accepted += f" It supersedes {siblings[index - 1].link}."
    return accepted


def status(known: ProjectFacts, adr: Adr, every: list[Adr]) -> str:
    """It names the node, by which the file is known if its closing comment is taken away."""
    standing = _standing(known, adr, every)
    if adr.node is None:
        return standing
    return f"{standing} Recorded as `{adr.node.id}`."
