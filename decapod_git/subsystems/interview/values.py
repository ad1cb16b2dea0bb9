"""Checking an answer against its question, and saying it in a sentence."""

import math
import re

from decapod_git.errors import BadInput
from decapod_git.subsystems.interview.questions import NONE, Question
from decapod_git.subsystems.interview.stream import Value
from decapod_git.text import one_line, some

_MOST_TEXT, _MOST_NAME = 20_000, 200
_BOOLEANS = {"yes": True, "y": True, "true": True, "no": False, "n": False, "false": False}


def _wrong(question: Question, wanted: str, given: object) -> BadInput:
    return BadInput("bad_answer", f"`{question.id}` takes {wanted}, not `{one_line(str(given))}`.")


def _option(question: Question, given: object) -> str:
    def plain(text: str) -> str:
        return re.sub(r"^(an?|the) ", "", re.sub(r"[\s_-]+", " ", text.strip().lower()))

    if isinstance(given, str) and len(given) <= _MOST_NAME:
        own = re.fullmatch(r"(?is)\s*other\s*:\s*(\S.*)", given)
        name = " ".join(own[1].split()) if own else given
        known = [option for option in question.options if plain(option) == plain(name)] or (
            [name] if own else []
        )
        begun = [
            option
            for option in question.options
            if len(name) >= 4 and plain(option).startswith(plain(name))
        ]
        if len(known or begun) == 1:
            return (known or begun)[0]
    raise _wrong(question, f"one of {some(question.options)}, or `other: NAME`", given)


def checked(question: Question, given: object) -> Value:
    """Text as a person types it is taken for what it means: `Yes`, `99.9`, `Linux, macOS`."""
    if len(str(given)) > _MOST_TEXT:
        raise BadInput("too_large", f"An answer is at most {_MOST_TEXT:,} characters.")
    match question.answer_type:
        case "boolean":
            if (word := str(given).strip().lower()) not in _BOOLEANS:
                raise _wrong(question, "yes or no", given)
            return _BOOLEANS[word]
        case "number":
            try:
                number = float(
                    re.sub(r"(?<=\d),(?=\d{3}\b)", "", str(given)).strip().removesuffix("%")
                )
            except ValueError:
                number = math.nan
            if not 0 <= number <= question.most:
                raise _wrong(question, f"a number from 0 to {question.most:,.0f}", given)
            return int(number) if number.is_integer() else number
        case "choice":
            return _option(question, given)
        case "multi_choice":
            items = (
                [item for item in re.split(",| and ", given) if item.strip()]
                if isinstance(given, str)
                else given
            )
            chosen = (
                list(dict.fromkeys(_option(question, item) for item in items))
                if isinstance(items, list)
                else []
            )
            if not chosen or (NONE in chosen and len(chosen) > 1):
                raise _wrong(
                    question, f"one or more of {some(question.options)} (`none` only alone)", given
                )
            return chosen
    lines = given if isinstance(given, list) else [given]
    text = "\n".join(map(str, lines)).replace("\r\n", "\n").removeprefix("\ufeff").strip()
    if not all(isinstance(line, str) for line in lines) or not outline_of(text):
        raise _wrong(question, "some text", given)
    if (question.decision or question.id == "name") and len(
        text := " ".join(text.split())
    ) > _MOST_NAME:
        raise _wrong(question, f"a name of at most {_MOST_NAME} characters", given)
    return text


def outline_of(value: Value) -> list[tuple[bool, str]]:
    """(whether it is indented under the one before, its text) for each line, without typed bullets or numbers."""
    lines = [line for line in str(value).split("\n") if line.strip()]
    margin = min((len(line) - len(line.lstrip()) for line in lines[1:]), default=0)
    margin = (
        0 if lines and lines[0].rstrip().endswith(":") else margin
    )  # the first line's own indent is gone
    found = [
        (
            len(line) - len(line.lstrip()) > margin,
            re.sub(r"^([-*+•]|\d{1,3}[.)])(\s+|$)", "", line.strip()),
        )
        for line in lines
    ]
    return [(is_nested, text) for is_nested, text in found if text]


def criteria(value: Value) -> list[tuple[str, str]]:
    """Each acceptance criterion, and the command that checks it, if one does. A nested line has its heading's words."""
    found, heading = [], ""
    lines = outline_of(value)
    for place, (is_nested, line) in enumerate(lines):
        if (
            not is_nested
            and line.endswith(":")
            and lines[place + 1 : place + 2]
            and lines[place + 1][0]
        ):
            heading = f"{line} "
            continue
        heading = heading if is_nested else ""
        text, _, command = line.partition("=>")
        found.append(
            (
                heading + (text.strip() or command.strip()),
                re.sub(r"^`([^`]*)`$", r"\1", command.strip()),
            )
        )
    return found


def in_words(value: Value) -> str:
    if isinstance(value, list):
        return " and ".join(filter(None, [", ".join(value[:-1]), *value[-1:]]))
    return ("yes" if value else "no") if isinstance(value, bool) else str(value)


def is_nothing(value: Value) -> bool:
    return in_words(value).lower().rstrip(".") in (NONE, "n/a", "nothing")


def exception_for(question: Question, value: Value) -> str | None:
    if isinstance(value, int | float):
        return question.instead.get(value)
    return question.instead.get(NONE) if is_nothing(value) else None


def filled(template: str, value: Value) -> str:
    words = in_words(value).removesuffix(".") if template.endswith(".") else in_words(value)
    article = (
        ""
        if re.match(r"(?i)(an?|the) ", words)
        else "an "
        if re.match(r"(?i)[aeio]", words)
        else "a "
    )
    return template.format(words, a=article + words)


def decision_title(question: Question, value: Value) -> str:
    return (exception_for(question, value) or filled(question.decision, value)).removesuffix(".")
