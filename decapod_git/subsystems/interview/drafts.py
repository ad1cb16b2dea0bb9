"""The four documents, from what is known and nothing else."""

import re

from decapod_git.subsystems.interview import values
from decapod_git.subsystems.interview.project_facts import ProjectFacts
from decapod_git.subsystems.interview.questions import QUESTIONS, Question
from decapod_git.subsystems.interview.stream import Value

# Heading -> text. The heading "" stands for the title and what precedes the first section.
Draft = dict[str, str]

DOCUMENTS = {
    "spec.md": (
        "Specification",
        "Purpose, Users, Requirements, Out of scope, Constraints, Acceptance criteria",
    ),
    "architecture.md": ("Architecture", "Overview, Components, Data, Interfaces, Decisions"),
    "security.md": ("Security", "Sensitive data, Access, Secrets, Threats"),
    "ops.md": ("Operations", "Release, Checks, Capacity and availability, Monitoring, Recovery"),
}


def as_text(text: str) -> str:
    """Markdown that shows it as typed: it starts no heading, fence, image or HTML. Code spans are left as they are."""
    text = re.sub(r"(?m)^([ \t]*)(#|```|~~~|[=*_-]{2,}\s*$|[=-]\s*$)", r"\1\\\2", text)
    return re.sub(
        r"(`[^`\n]+`)|<(?=[A-Za-z/!?])|!(?=\[)", lambda found: found[1] or f"\\{found[0]}", text
    )


def sentence(text: str) -> str:
    return as_text(text) + "." * bool(re.search(r"[\w)`]\Z", text))


def _code(command: str) -> str:
    ticks = "`" * (1 + max(map(len, re.findall("`+", command)), default=0))
    return f"{ticks} {command} {ticks}" if len(ticks) > 1 else f"`{command}`"


def _items(question: Question, value: Value) -> list[str]:
    if question.id == "acceptance":
        checks = [
            f"{sentence(text)} "
            + (f"Checked by {_code(command)}." if command else "No command checks this yet.")
            for text, command in values.criteria(value)
        ]
        return [f"{number}. {line}" for number, line in enumerate(checks, 1)]
    lines, number = [], 0
    for is_nested, text in values.outline_of(value):
        number += not is_nested
        mark = (
            "    -"
            if is_nested
            else f"{number}."
            if question.id in ("requirements", "rollback")
            else "-"
        )
        lines.append(f"{mark} {_code(text) if question.id == 'checks' else as_text(text)}")
    return lines


def said(question: Question, value: Value) -> str:
    if exception := values.exception_for(question, value):
        return exception
    if "{" in question.says and "\n" not in str(value):
        return sentence(values.filled(question.says, value))
    if not question.says:
        is_a_list = "\n" in str(value) and not re.search(r"[.!?]\s", str(value))
        return "\n".join(_items(question, value)) if is_a_list else sentence(str(value))
    if values.is_nothing(value):
        return f"{question.text.partition('?')[0]}? None."
    return "\n".join([question.says.removesuffix(" {}"), "", *_items(question, value)])


def _section(known: ProjectFacts, place: str) -> str:
    """The reason for a decision is left to its ADR."""
    text = ""
    for key, value in known.values.items():
        if QUESTIONS[key].lands_in == place and key != "name":
            answer, part = known.answer(key), said(QUESTIONS[key], value)
            if key in known.shown and key == "language":
                part = f"{part[:-1]}, as its files show."
            elif key in known.shown:
                part = f"{part}\n\nThat is from `{known.shown[key].by}`."
            elif answer and answer.reason and not QUESTIONS[key].decision:
                part += f"\n\nThe reason: {sentence(answer.reason)}"
            if not text and (QUESTIONS[key].says or QUESTIONS[key].instead):
                part = re.sub("^It ", lambda _: f"{as_text(str(known.values['name']))} ", part)
            text += ("\n\n" if "\n" in text + part else " ") + part
    return text.strip()


def document(known: ProjectFacts, name: str, decisions: list[str]) -> Draft:
    """`decisions` are lines that lead to the ADRs."""
    title, headings = DOCUMENTS[name]
    others = [
        f"[{other_title.lower()}]({other})"
        for other, (other_title, _) in DOCUMENTS.items()
        if other != name
    ]
    draft = {
        "": f"# {as_text(str(known.values['name']))}: {title.lower()}\n\nSee also {values.in_words(others)}."
    }
    for heading in headings.split(", "):
        if (
            text := "\n".join(decisions)
            if heading == "Decisions"
            else _section(known, f"{name}#{heading}")
        ):
            draft[heading] = text
    still_open = [
        f"- {re.sub(r' (Give|Say|End) .*', '', question.text)} {question.why}"
        for question in known.open
        if question.lands_in.startswith(name)
    ]
    return draft | {"Open questions": "\n".join(still_open) or "None."}
