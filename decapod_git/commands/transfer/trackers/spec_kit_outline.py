"""The parts of spec-kit's tasks.md: phases, their tasks, and the section on dependencies."""

import re

from msgspec import Struct

from decapod_git import prose

TASK_ID = r"T\d{1,6}(?:\.\d{1,3}|[a-z]{1,2})?\b"
CHECKBOX = r"(?:[-*+]|\d{1,4}[.)])[ \t]+\[(.?)\][ \t]*"
BEFORE_ID = r"[*_`\[]{0,3}"
_TASK = rf"(?i){CHECKBOX}{BEFORE_ID}({TASK_ID})(?:[*_`\]:.]{{1,4}}(?=\s|$))?(.*)"
_MARKER = r"(?i)[\s*`]*\[(P|US ?\d+(?: ?[,/+] ?US ?\d+)*)\][*`]*(?=\s|\[|$)"
_STORY = r"(?i)\b(?:US|User Story) ?(\d{1,4})\b"
_LABELLED = r"\*\*([^*:]+)(?:\*\*:|:\*\*)(.*)"
_BULLET = r"(?:[-*+]|\d+[.)])\s"


class Item(Struct):
    """One task. `section` is the heading right above it, and `details` the lines under it."""

    id: str
    line: int
    box: str
    title: str
    section: str
    is_parallel: bool = False
    stories: list[str] = []
    details: list[str] = []

    @property
    def is_ticked(self) -> bool:
        return self.box.lower() == "x"


class Phase(Struct):
    """`notes` has the lines that begin with a bold label, such as Goal, by that in lower case."""

    heading: str
    items: list[Item] = []
    notes: dict[str, str] = {}

    @property
    def stories(self) -> list[str]:
        """The user stories that the phase is for, by its heading or else by all its tasks."""
        if named := stories_in(self.heading):
            return named
        if all(item.stories for item in self.items):
            return list(dict.fromkeys(story for item in self.items for story in item.stories))
        return []


class Outline(Struct):
    """`folder` is the feature's, under `specs/`. `statements` are the lines on dependencies."""

    title: str = ""
    folder: str = ""
    phases: list[Phase] = []
    statements: list[str] = []
    other_boxes: int = 0

    @property
    def items(self) -> list[Item]:
        return [item for phase in self.phases for item in phase.items]


def stories_in(text: str) -> list[str]:
    return [f"US{int(number)}" for number in re.findall(_STORY, text)]


def normal(task_id: str) -> str:
    """The same for T7, t007 and T007."""
    parts = re.fullmatch(r"(?i)T(\d+)(.*)", task_id)
    assert parts
    return f"T{int(parts[1]):03}{parts[2].lower()}"


def outline_of(text: str) -> Outline:
    reader = _Reader()
    for block in prose.blocks(text):
        lines = text[block.start : block.end].expandtabs(4).split("\n")
        # A line with `---` right under it is meant as text above a rule, not as a heading.
        if block.level and lines[0].lstrip().startswith("#"):
            reader.heading(block.level, block.title)
        elif block.is_code:
            reader.code(lines)
        elif block.level:
            reader.paragraph(lines[:1], block.line)
        else:
            reader.paragraph(lines, block.line)
    outline = reader.outline
    outline.phases = [phase for phase in outline.phases if phase.items]
    return outline


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _item(found: re.Match[str], line: int, section: str) -> Item:
    box, task_id, rest = found.groups()
    item = Item(normal(task_id), line, box.strip(), "", section)
    start = 0
    while marker := re.compile(_MARKER).match(rest, start):
        if marker[1].upper() == "P":
            item.is_parallel = True
        item.stories += stories_in(marker[1])
        start = marker.end()
    item.title = re.sub(r"^[-\u2013\u2014] ", "", rest[start:].strip())
    return item


class _Reader:
    def __init__(self) -> None:
        self.outline = Outline(phases=[Phase("")])
        self._section = ""
        # Of the heading that began the phase, and of the one that began the dependencies.
        self._phase_level = 2
        self._dependencies_level = 0
        # The task or the note that further lines may belong to.
        self._item: Item | None = None
        self._item_indent = 0
        self._note = ""

    def heading(self, level: int, title: str) -> None:
        self._item = None
        self._note = ""
        if level <= self._dependencies_level:
            self._dependencies_level = 0
        is_phase = bool(re.match(r"(?i)\W*phase \d", title))
        is_on_dependencies = level > 1 and not is_phase and "dependenc" in title.lower()
        if is_on_dependencies and not self._dependencies_level:
            self._dependencies_level = level
        if level == 1 and not is_phase and not self.outline.title:
            self.outline.title = re.sub(r"(?i)^tasks\s*[:\u2013\u2014-]\s*|^tasks$", "", title)
        elif is_phase or level <= self._phase_level:
            self._phase_level = level
            self._section = ""
            self.outline.phases.append(Phase(title))
        else:
            self._section = title

    def code(self, lines: list[str]) -> None:
        if self._item and _indent(lines[0]) > self._item_indent:
            self._item.details += lines

    def paragraph(self, lines: list[str], first: int) -> None:
        for number, line in enumerate(lines, first):
            self._line(line.rstrip(), number, is_first=number == first)

    def _line(self, line: str, number: int, *, is_first: bool) -> None:
        bare = line.strip()
        phase = self.outline.phases[-1]
        if found := re.match(_TASK, bare):
            self._item = _item(found, number, self._section)
            self._item_indent = _indent(line)
            self._note = ""
            phase.items.append(self._item)
            return
        is_wrapped = not is_first and not re.match(_BULLET, bare)
        if self._item and _indent(line) > self._item_indent:
            if is_wrapped and not self._item.details and not re.match(_LABELLED, bare):
                self._item.title += f" {bare}"
            else:
                self._item.details.append(line)
            return
        self._item = None
        if self._dependencies_level:
            self.outline.statements.append(bare)
        if not self.outline.folder:
            self._look_for_folder(bare)
        if labelled := re.match(_LABELLED, bare):
            self._note = labelled[1].strip().lower()
            phase.notes[self._note] = labelled[2].strip()
        elif self._note and (not is_first or not phase.notes[self._note]):
            phase.notes[self._note] = f"{phase.notes[self._note]}\n{line}".strip()
        else:
            self._note = ""
            if re.match(CHECKBOX, bare):
                self.outline.other_boxes += 1

    def _look_for_folder(self, line: str) -> None:
        if found := re.match(r"(?i)\W*input\b.*?\bspecs/(\w[\w.-]*)", line):
            self.outline.folder = found[1].rstrip(".")
