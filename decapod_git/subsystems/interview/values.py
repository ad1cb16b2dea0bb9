"""Checking an answer against its question, and saying it in a sentence."""

import math
import re
from typing import NamedTuple

from decapod_git.errors import BadInput
from decapod_git.subsystems.interview.questions import NONE, Question
from decapod_git.subsystems.interview.stream import Value
from decapod_git.text import one_line, some

_MOST_TEXT = 20_000
_MOST_NAME = 200
_SHORTEST_PREFIX = 4
_BOOLEANS = {"yes": True, "y": True, "true": True, "no": False, "n": False, "false": False}
_LANGUAGE_ALIASES = {"golang": "go", "node": "javascript", "js": "javascript", "ts": "typescript"}
_BULLET = r"^([-*+•]|\d{1,3}[.)])(\s+|$)"
_THOUSANDS_COMMA = r"(?<=\d),(?=\d{3}\b)"


class Item(NamedTuple):
    """A line of an answer. It is nested if it is indented under the one before."""

    is_nested: bool
    text: str


class Criterion(NamedTuple):
    """`command` checks it, and is empty if none does."""

    text: str
    command: str


class Rejection(NamedTuple):
    """An option that the person turned down. `why` may be empty."""

    option: str
    why: str


def _wrong(question: Question, wanted: str, given: object) -> BadInput:
    return BadInput("bad_answer", f"`{question.id}` takes {wanted}, not `{one_line(str(given))}`.")


def _plain(option: str) -> str:
    """An option without its case, its hyphens and its article."""
    words = re.sub(r"[\s_-]+", " ", option.strip().lower())
    return re.sub(r"^(an?|the) ", "", words)


def _options_meant(question: Question, typed: str) -> list[str]:
    other = re.fullmatch(r"(?is)\s*other\s*:\s*(\S.*)", typed)
    name = " ".join(other[1].split()) if other else typed
    if exact := [option for option in question.options if _plain(option) == _plain(name)]:
        return exact
    if other:
        return [name]
    if len(name) < _SHORTEST_PREFIX:
        return []
    return [option for option in question.options if _plain(option).startswith(_plain(name))]


def _option(question: Question, given: object) -> str:
    if isinstance(given, str) and len(given) <= _MOST_NAME:
        meant = _options_meant(question, given)
        if len(meant) == 1:
            return meant[0]
    raise _wrong(question, f"one of {some(question.options)}, or `other: NAME`", given)


def _options(question: Question, given: object) -> list[str]:
    items = []
    if isinstance(given, str):
        items = [item for item in re.split(",| and ", given) if item.strip()]
    elif isinstance(given, list):
        items = given
    chosen = list(dict.fromkeys(_option(question, item) for item in items))
    if not chosen or (NONE in chosen and len(chosen) > 1):
        wanted = f"one or more of {some(question.options)} (`none` only alone)"
        raise _wrong(question, wanted, given)
    return chosen


def _boolean(question: Question, given: object) -> bool:
    word = str(given).strip().lower()
    if word not in _BOOLEANS:
        raise _wrong(question, "yes or no", given)
    return _BOOLEANS[word]


def _number(question: Question, given: object) -> int | float:
    digits = re.sub(_THOUSANDS_COMMA, "", str(given)).strip().removesuffix("%")
    try:
        number = float(digits)
    except ValueError:
        number = math.nan  # which is in no range
    if not 0 <= number <= question.most:
        raise _wrong(question, f"a number from 0 to {question.most:,.0f}", given)
    if number.is_integer():
        return int(number)
    return number


def _text(question: Question, given: object) -> str:
    lines = given if isinstance(given, list) else [given]
    if not all(isinstance(line, str) for line in lines):
        raise _wrong(question, "some text", given)
    text = "\n".join(map(str, lines)).replace("\r\n", "\n").removeprefix("\ufeff").strip()
    if not outline_of(text):
        raise _wrong(question, "some text", given)
    if question.decision or question.id == "name":  # it goes into a title
        text = " ".join(text.split())
        if len(text) > _MOST_NAME:
            raise _wrong(question, f"a name of at most {_MOST_NAME} characters", given)
    return text


def checked(question: Question, given: object) -> Value:
    """The value that an answer means as a person types it: `Yes`, `99.9`, `Linux, macOS`."""
    if len(str(given)) > _MOST_TEXT:
        raise BadInput("too_large", f"An answer is at most {_MOST_TEXT:,} characters.")
    match question.answer_type:
        case "boolean":
            return _boolean(question, given)
        case "number":
            return _number(question, given)
        case "choice":
            return _option(question, given)
        case "multi_choice":
            return _options(question, given)
        case "text":
            return _text(question, given)


def rejection(question: Question, typed: str) -> Rejection:
    """What `MySQL: nobody here knows it` means. An offered choice gets its usual spelling."""
    text = re.sub(r"(?i)^other ?: ?", "", " ".join(typed.split()))
    name, *why = re.split(r":(?: |\Z)", text, maxsplit=1)
    name = name.strip()
    if not name or len(name) > _MOST_NAME:
        wanted = f"for `rejected` an `OPTION: WHY`, with at most {_MOST_NAME} characters of OPTION"
        raise _wrong(question, wanted, typed)
    offered = _options_meant(question, name)
    if len(offered) == 1:
        name = offered[0]
    return Rejection(name, "".join(why))


def is_same(one: Value, other: Value) -> bool:
    """Whether two names of a choice differ only in how they were typed."""
    return _plain(str(one)) == _plain(str(other))


def languages_in(value: Value) -> set[str]:
    """The words of `Python 3.12 and Golang`, lower case, with aliases resolved."""
    words = re.findall(r"[a-z#+]+", str(value).lower())
    return {_LANGUAGE_ALIASES.get(word, word) for word in words}


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def outline_of(value: Value) -> list[Item]:
    """The lines of an answer, without typed bullets or numbers."""
    lines = [line for line in str(value).split("\n") if line.strip()]
    # The first line's own indent was stripped, so the others give the margin, unless it heads them.
    margin = 0
    if len(lines) > 1 and not lines[0].rstrip().endswith(":"):
        margin = min(_indent(line) for line in lines[1:])
    items = []
    for line in lines:
        if text := re.sub(_BULLET, "", line.strip()):
            items.append(Item(_indent(line) > margin, text))
    return items


def criteria(value: Value) -> list[Criterion]:
    """The acceptance criteria in an answer. A nested one begins with its heading's words."""
    items = outline_of(value)
    found = []
    heading = ""
    for index, item in enumerate(items):
        if not item.is_nested:
            heading = ""
            has_nested = index + 1 < len(items) and items[index + 1].is_nested
            if has_nested and item.text.endswith(":"):
                heading = f"{item.text} "
                continue
        before, _, after = item.text.partition("=>")
        text = before.strip() or after.strip()
        command = re.sub(r"^`([^`]*)`$", r"\1", after.strip())
        found.append(Criterion(heading + text, command))
    return found


def in_words(value: Value) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if not isinstance(value, list):
        return str(value)
    if len(value) < 2:
        return "".join(value)
    return f"{', '.join(value[:-1])} and {value[-1]}"


def is_nothing(value: Value) -> bool:
    return in_words(value).lower().rstrip(".") in (NONE, "n/a", "nothing")


def special_sentence(question: Question, value: Value) -> str | None:
    """The question's own sentence for an answer that would not read well in the usual one."""
    if isinstance(value, int | float):
        return question.instead.get(value)
    if is_nothing(value):
        return question.instead.get(NONE)
    return None


def _with_article(words: str) -> str:
    if re.match(r"(?i)(an?|the) ", words):
        return words
    if re.match(r"(?i)[aeio]", words):
        return f"an {words}"
    return f"a {words}"


def filled(template: str, value: Value) -> str:
    """The template with the answer for `{}`, or with the answer and its article for `{a}`."""
    words = in_words(value)
    if template.endswith("."):
        words = words.removesuffix(".")
    return template.format(words, a=_with_article(words))


def decision_title(question: Question, value: Value) -> str:
    title = special_sentence(question, value) or filled(question.decision, value)
    return title.removesuffix(".")
