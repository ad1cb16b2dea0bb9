"""The four documents, from what is known and nothing else."""

import re

from decapod_git.subsystems.interview import values
from decapod_git.subsystems.interview.project_facts import ProjectFacts
from decapod_git.subsystems.interview.questions import QUESTIONS, Question
from decapod_git.subsystems.interview.stream import Value

# Heading -> text. The heading "" stands for the title and what precedes the first section.
Draft = dict[str, str]

TITLES = {
    "spec.md": "specification",
    "architecture.md": "architecture",
    "security.md": "security",
    "ops.md": "operations",
}
_HEADINGS = {
    "spec.md": [
        "Purpose",
        "Users",
        "Requirements",
        "Out of scope",
        "Constraints",
        "Acceptance criteria",
    ],
    "architecture.md": ["Overview", "Components", "Data", "Interfaces", "Decisions"],
    "security.md": ["Sensitive data", "Access", "Secrets", "Threats"],
    "ops.md": ["Release", "Checks", "Capacity and availability", "Monitoring", "Recovery"],
}
_ON_DECISIONS = (
    "Agents are told to honour these. Unless its record names a rule, a change that goes against "
    "one is refused only if it fails a gate. To change one, answer its question again with "
    "`git decapod scaffold apply_answer`."
)
_NUMBERED = ("requirements", "rollback")
_STARTS_A_BLOCK = r"(?m)^([ \t]*)(#|```|~~~|[=*_-]{2,}\s*$|[=-]\s*$)"
_CODE_TAG_OR_IMAGE = r"(?P<code>`[^`\n]+`)|<(?=[A-Za-z/!?])|!(?=\[)"
_HOW_TO_ANSWER = r" (Give|Say|End) .*"


def as_text(text: str) -> str:
    """Markdown that shows the text as typed: it starts no heading, fence, image or HTML.

    Code spans are left as they are.
    """
    text = re.sub(_STARTS_A_BLOCK, r"\1\\\2", text)
    return re.sub(_CODE_TAG_OR_IMAGE, lambda found: found["code"] or f"\\{found[0]}", text)


def sentence(text: str) -> str:
    """The text as Markdown, with a full stop if it lacks an ending."""
    if re.search(r"[\w)`]\Z", text):
        return f"{as_text(text)}."
    return as_text(text)


def project_name(known: ProjectFacts) -> str:
    return as_text(str(known.values["name"]))


def code(command: str) -> str:
    """A Markdown code span, whatever backticks the text has."""
    runs_of_ticks = re.findall("`+", command)
    if not runs_of_ticks:
        return f"`{command}`"
    fence = max(runs_of_ticks, key=len) + "`"
    return f"{fence} {command} {fence}"


def _criteria(value: Value) -> list[str]:
    lines = []
    for number, (text, command) in enumerate(values.criteria(value), 1):
        check = "No command checks this yet."
        if command:
            check = f"Checked by {code(command)}."
        lines.append(f"{number}. {sentence(text)} {check}")
    return lines


def _items(question: Question, value: Value) -> list[str]:
    if question.id == "acceptance":
        return _criteria(value)
    markdown = code if question.id == "checks" else as_text
    lines = []
    number = 0
    for item in values.outline_of(value):
        if item.is_nested:
            mark = "    -"
        elif question.id in _NUMBERED:
            number += 1
            mark = f"{number}."
        else:
            mark = "-"
        lines.append(f"{mark} {markdown(item.text)}")
    return lines


def said(question: Question, value: Value) -> str:
    """An answer as a sentence or a list."""
    if special := values.special_sentence(question, value):
        return special
    text = str(value)
    if "{" in question.says and "\n" not in text:
        return sentence(values.filled(question.says, value))
    if not question.says:
        has_sentences = re.search(r"[.!?]\s", text)
        if "\n" in text and not has_sentences:
            return "\n".join(_items(question, value))
        return sentence(text)
    if values.is_nothing(value):
        return f"{question.text.partition('?')[0]}? None."
    return "\n".join([question.says.removesuffix(" {}"), "", *_items(question, value)])


def _said_with_grounds(known: ProjectFacts, question: Question) -> str:
    """An answer, with its source or its reason. The reason for a decision is left to its ADR."""
    text = said(question, known.values[question.id])
    if shown := known.shown.get(question.id):
        if question.id == "language":
            return f"{text[:-1]}, as its files show."
        return f"{text}\n\nThat is from `{shown.by}`."
    answer = known.answer(question.id)
    if answer and answer.reason and not question.decision:
        return f"{text}\n\nThe reason: {sentence(answer.reason)}"
    return text


def _section(known: ProjectFacts, lands_in: str) -> str:
    text = ""
    for key in known.values:
        question = QUESTIONS[key]
        if question.lands_in != lands_in or key == "name":
            continue
        part = _said_with_grounds(known, question)
        is_our_wording = question.says or question.instead
        if not text and is_our_wording and part.startswith("It "):
            part = project_name(known) + part.removeprefix("It")
        separator = "\n\n" if "\n" in text + part else " "
        text += separator + part
    return text.strip()


def _opening(known: ProjectFacts, name: str) -> str:
    links = [f"[{title}]({other})" for other, title in TITLES.items() if other != name]
    return f"# {project_name(known)}: {TITLES[name]}\n\nSee also {values.in_words(links)}."


def _open_questions(known: ProjectFacts, name: str) -> str:
    lines = []
    for question in known.open:
        if question.lands_in.startswith(name):
            asked = re.sub(_HOW_TO_ANSWER, "", question.text)
            lines.append(f"- {asked} {question.why}")
    return "\n".join(lines) or "None."


def document(known: ProjectFacts, name: str, decisions: list[str]) -> Draft:
    """The draft of one document. `decisions` are lines that lead to the ADRs."""
    draft = {"": _opening(known, name)}
    for heading in _HEADINGS[name]:
        if heading == "Decisions" and decisions:
            text = "\n".join([*decisions, "", _ON_DECISIONS])
        else:
            text = _section(known, f"{name}#{heading}")
        if text:
            draft[heading] = text
    draft["Open questions"] = _open_questions(known, name)
    return draft
