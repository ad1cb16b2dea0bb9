"""Reading .decapod/OVERRIDE.md, from the trunk and as people type it."""

import re
from typing import NamedTuple

from msgspec import Struct

from decapod_git import prose
from decapod_git.errors import BadInput
from decapod_git.reports import MOST_FRAGMENT, Fragment, fragment
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.constitution import documents, sealed
from decapod_git.text import one_line, suggestion

FILE = ".decapod/OVERRIDE.md"
CAVEAT = "added by this project; it switches off no binding clause"
_MOST_BYTES = 1 << 20
_MOST_KEY_WORDS = 6
_SECTIONS = (
    "code_style",
    "testing",
    "documentation",
    "security",
    "git",
    "ci",
    "agent_behaviour",
    "agent_behavior",
)
_SETTING = (
    r"\s*(?:(?:[-*+•]|\d+[.)])\s+(?:\[[ xX]\] )?)?"  # a bullet or a number, and a checkbox
    r"(?P<emphasis>[*_`]{0,3})(?P<key>[^\W_][\w ./+#'-]{0,80})[*_`]{0,3}"
    r" *:(?P<value>.*)"
)
_ITEM = r"\s*[-*+•]\s+(.+)"
_NUMBER = r"[-+]?(0|[1-9]\d{0,17})(\.\d{1,17})?"
_VERSION_KEY = r"version|(^|_)(python|node|go|ruby|rust|java)(_|$)"
_AROUND_TITLES = "*_`: "
_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}

Value = str | int | float | bool | list[str]


class Setting(NamedTuple):
    section: str
    key: str
    value: Value
    line: int


class Overrides(Struct, frozen=True):
    """`additions` is the text added to each document of the constitution."""

    settings: list[Setting]
    additions: dict[str, str]
    fragments: list[Fragment]
    problems: list[str]


def _committed(clone: Clone) -> bytes:
    objects = clone.repo.objects
    folder = objects.tree(f"{clone.trunk.newest()}:.decapod")
    for name, (_, oid) in folder.items():
        if name.lower() == "override.md":
            return objects.read(oid) or b""
    return b""


def _content(clone: Clone) -> bytes:
    """The trunk's file or, until a policy is committed, the primary checkout's."""
    if clone.trunk.rules.commit:
        return _committed(clone)
    primary = clone.repo.primary
    if primary is None or not (primary / FILE).is_file():
        return b""
    with (primary / FILE).open("rb") as file:
        return file.read(_MOST_BYTES + 1)


def read(clone: Clone) -> Overrides:
    content = _content(clone)
    if len(content) > _MOST_BYTES:
        raise BadInput("too_large", f"{FILE} is over the limit of 1 MiB.")
    return parse(prose.decoded(content, FILE))


def _name(text: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", text.lower()))


def _typed(key: str, written: str) -> Value:
    """A value as text, a boolean or a number, without its comment and its emphasis."""
    text = written.partition("<!--")[0].strip()
    text = re.sub(r"^(\S+) +# .*", r"\1", text)
    if quoted := re.fullmatch(r"([\"'])(.*)\1", text):
        return quoted[2]
    if marked := re.fullmatch(r"(\*{1,2}|`)([^*`]+)\1", text):
        text = marked[2]
    word = text.lower().removesuffix(".")
    if word in _BOOLEANS:
        return _BOOLEANS[word]
    if not re.fullmatch(_NUMBER, text, re.ASCII):
        return text
    number = float(text) if "." in text else int(text)
    if re.search(_VERSION_KEY, key) and str(number) != text:
        return text  # 3.10 is not 3.1
    return number


def _key_and_value(line: str) -> tuple[str, Value] | None:
    """What a line sets, if anything. A key with no value begins a list."""
    parsed = re.fullmatch(_SETTING, line)
    if not parsed:
        return None
    is_a_sentence = len(parsed["key"].split()) > _MOST_KEY_WORDS
    is_a_url = parsed["value"].startswith("//")
    if is_a_sentence or is_a_url:
        return None
    key = _name(parsed["key"])
    written = parsed["value"]
    emphasis = parsed["emphasis"]
    before_colon = line.partition(":")[0]
    if emphasis and before_colon.count(emphasis) < 2:
        # In `**key:** value` the emphasis closes after the colon.
        written = written.replace(emphasis, "", 1)
    if not written.strip():
        return key, []
    return key, _typed(key, written)


def _settings(section: str, lines: list[str], first: int) -> list[Setting]:
    found: list[Setting] = []
    for number, line in enumerate(lines, first):
        if stated := _key_and_value(line):
            key, value = stated
            found.append(Setting(section, key, value, number))
            continue
        item = re.fullmatch(_ITEM, line)
        if item and found and isinstance(found[-1].value, list):
            found[-1].value.append(item[1].strip())
    return [setting for setting in found if setting.value != []]


def _is_path_of_document(title: str) -> bool:
    return "/" in title and bool(documents.named(title))


def _means_a_document(title: str) -> bool:
    return bool(re.fullmatch(r"(?i)\S+\.md", title)) or _is_path_of_document(title)


def _no_such_document(title: str, line: int) -> str:
    hint = suggestion(title, list(sealed.DOCUMENTS))
    return f"{FILE}:{line}: there is no document `{one_line(title)}`.{hint}"


def _section_under(title: str, level: int) -> str:
    """The section that a heading begins. At the first level it may only be the file's title."""
    name = _name(title)
    if level == 1 and name not in _SECTIONS:
        return ""
    return name


def _fragment(passage: prose.Passage) -> Fragment:
    title = passage.headings[-1] if passage.headings else FILE
    if any(_is_path_of_document(heading.strip(_AROUND_TITLES)) for heading in passage.headings):
        title += f" ({CAVEAT})"
    return fragment("override", f"{FILE}#{passage.lines}", title, passage.text)


def parse(text: str) -> Overrides:
    """Under a heading that names a document, text adds to it. Under any other, it has settings."""
    blocks = prose.blocks(text)
    found = Overrides([], {}, [], [])
    section = ""
    document = ""
    for block in blocks:
        body = text[block.start : block.end]
        title = block.title.strip(_AROUND_TITLES)
        if block.level > 1 and _means_a_document(title):
            section = ""
            document = ""
            if refs := documents.named(title):
                document = documents.now_at(refs[0])
            else:
                found.problems.append(_no_such_document(title, block.line))
        elif block.level in (1, 2):
            section = _section_under(title, block.level)
            document = ""
        elif document:
            so_far = found.additions.get(document, "")
            found.additions[document] = f"{so_far}\n\n{body}".lstrip("\n")
        elif section and not block.level and not block.is_code:
            found.settings.extend(_settings(section, body.split("\n"), block.line))
    found.fragments.extend(map(_fragment, prose.passages(text, blocks, MOST_FRAGMENT)))
    return found
