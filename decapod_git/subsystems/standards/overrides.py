"""Reading .decapod/OVERRIDE.md, from the trunk and as people type it."""

import re
from typing import NamedTuple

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
_SETTING = r"\s*(?:(?:[-*+•]|\d+[.)])\s+(?:\[[ xX]\] )?)?([*_`]{0,3})([^\W_][\w ./+#'-]{0,80})[*_`]{0,3} *:(.*)"
_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}

Value = str | int | float | bool | list[str]


class Setting(NamedTuple):
    section: str
    key: str
    value: Value
    line: int


class Overrides(NamedTuple):
    """`additions` is the text added to each document of the constitution."""

    settings: list[Setting]
    additions: dict[str, str]
    fragments: list[Fragment]
    problems: list[str]


def _content(clone: Clone) -> bytes:
    repo, trunk = clone.repo, clone.trunk
    if trunk.rules.commit:
        folder = repo.objects.tree(f"{trunk.newest()}:.decapod")
        oid = next(
            (oid for name, (_, oid) in folder.items() if name.lower() == "override.md"), None
        )
        return repo.objects.read(oid) or b"" if oid else b""
    path = repo.primary / FILE if repo.primary else None
    if path is None or not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(_MOST_BYTES + 1)


def read(clone: Clone) -> Overrides:
    if len(content := _content(clone)) > _MOST_BYTES:
        raise BadInput("too_large", f"{FILE} is over the limit of 1 MiB.")
    return parse(prose.decoded(content, FILE))


def _name(text: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", text.lower()))


def _typed(key: str, written: str) -> Value:
    text = re.sub(r"^(\S+) +# .*", r"\1", written.partition("<!--")[0].strip())
    if quoted := re.fullmatch(r"([\"'])(.*)\1", text):
        return quoted[2]
    if marked := re.fullmatch(r"(\*{1,2}|`)([^*`]+)\1", text):
        text = marked[2]
    if text.lower().removesuffix(".") in _BOOLEANS:
        return _BOOLEANS[text.lower().removesuffix(".")]
    if not re.fullmatch(r"[-+]?(0|[1-9]\d{0,17})(\.\d{1,17})?", text, re.ASCII):
        return text
    number = float(text) if "." in text else int(text)
    is_a_version = re.search(r"version|(^|_)(python|node|go|ruby|rust|java)(_|$)", key)
    return text if is_a_version and str(number) != text else number  # 3.10 is not 3.1


def _settings(section: str, lines: list[str], first: int) -> list[Setting]:
    found: list[Setting] = []
    for number, line in enumerate(lines, first):
        item = re.fullmatch(r"\s*[-*+•]\s+(.+)", line)
        parsed = re.fullmatch(_SETTING, line)
        if parsed and len(parsed[2].split()) <= _MOST_KEY_WORDS and not parsed[3].startswith("//"):
            # In `**key:** value` the emphasis closes after the colon.
            value = (
                parsed[3].rstrip().replace(parsed[1], "", 1)
                if line.partition(":")[0].count(parsed[1] or "\n") < 2
                else parsed[3]
            )
            found.append(
                Setting(
                    section,
                    _name(parsed[2]),
                    _typed(_name(parsed[2]), value) if value.strip() else [],
                    number,
                )
            )
        elif item and found and isinstance(found[-1].value, list):
            found[-1].value.append(item[1].strip())
    return [setting for setting in found if setting.value != []]


def parse(text: str) -> Overrides:
    blocks = prose.blocks(text)
    found = Overrides([], {}, [], [])
    section, document = "", ""
    for block in blocks:
        body, title = text[block.start : block.end], block.title.strip("*_`: ")
        if block.level > 1 and (
            re.fullmatch(r"(?i)\S+\.md", title) or ("/" in title and documents.named(title))
        ):
            section, document = "", next(iter(documents.named(title)), "")
            if not document:
                hint = suggestion(title, list(sealed.DOCUMENTS))
                found.problems.append(
                    f"{FILE}:{block.line}: there is no document `{one_line(title)}`.{hint}"
                )
        elif block.level in (1, 2):
            section, document = (
                _name(title) if block.level == 2 or _name(title) in _SECTIONS else "",
                "",
            )
        elif document:
            found.additions[document] = f"{found.additions.get(document, '')}\n\n{body}".lstrip(
                "\n"
            )
        elif section and not block.level and not block.is_code:
            found.settings.extend(_settings(section, body.split("\n"), block.line))
    for passage in prose.passages(text, blocks, MOST_FRAGMENT):
        title = passage.headings[-1] if passage.headings else FILE
        if any(
            documents.named(heading.strip("*_`: "))
            for heading in passage.headings
            if "/" in heading
        ):
            title += f" ({CAVEAT})"
        found.fragments.append(fragment("override", f"{FILE}#{passage.lines}", title, passage.text))
    return found
