"""Reading spec-kit's tasks.md. Each line with a box and an id such as T001 is a task."""

import re
from itertools import count
from textwrap import dedent

from decapod_git.commands.transfer import reading
from decapod_git.commands.transfer.incoming import Batch, Incoming, Origin, facts_of, key_of
from decapod_git.commands.transfer.trackers import spec_kit_order
from decapod_git.commands.transfer.trackers.spec_kit_outline import (
    BEFORE_ID,
    CHECKBOX,
    TASK_ID,
    Item,
    Outline,
    Phase,
    outline_of,
)
from decapod_git.subsystems.todo.model import Priority

NAME = "spec-kit"
_MOST_TASKS = 1000
_MOST_LINES = 20_000
_PRIORITIES: dict[str, Priority] = {"0": "critical", "1": "high", "2": "medium"}


def has_a_task(content: bytes) -> bool:
    pattern = rf"(?im)(?:^|\r|\xef\xbb\xbf)[ \t]*{CHECKBOX}{BEFORE_ID}{TASK_ID}"
    return bool(re.search(pattern.encode(), content.replace(b"\xc2\xa0", b" ")))


def take(batch: Batch, text: str, file_name: str) -> None:
    with reading.naming(file_name):
        reading.require_small_record(len(text))
        if text.count("\n") > _MOST_LINES:
            raise ValueError(f"it is over the limit of {_MOST_LINES:,} lines")
        outline = outline_of(text.replace("\N{NO-BREAK SPACE}", " "))
        if not outline.items:
            raise ValueError("it has no task in spec-kit's form, such as `- [ ] T001 Do this`")
        if len(outline.items) > _MOST_TASKS:
            raise ValueError(f"it is over the limit of {_MOST_TASKS:,} tasks")
        needs = spec_kit_order.dependencies(outline)
    if outline.other_boxes:
        batch.skipped["a checkbox with no id such as T001"] += outline.other_boxes
    project = outline.folder or outline.title[: reading.MOST_ID]
    positions = count(1)
    for phase in outline.phases:
        for item in phase.items:
            origin = Origin(NAME, project, item.id, f"{file_name}, line {item.line}")
            task = _task(outline, phase, item, origin)
            task.created_at = reading.time_by_position(next(positions))
            task.depends_on = [key_of(project, name) for name in needs[item.id]]
            with reading.naming(origin.place):
                reading.add(batch, task)


def _task(outline: Outline, phase: Phase, item: Item, origin: Origin) -> Incoming:
    feature = reading.short_name(origin.project)
    task = Incoming(
        id=key_of(origin.project, item.id),
        origin=origin,
        title=item.title,
        description=_description(outline, phase, item),
        priority=_priority(phase),
        tags=_tags(feature, phase, item),
        ref=item.id,
        aliases=[item.id.lower()],
        facts=facts_of({"phase": phase.heading, "section": item.section}),
    )
    if feature:
        task.aliases.append(f"{feature}:{item.id}")
    if outline.folder:
        task.specs = [f"specs/{outline.folder}/spec.md"]
    if item.is_ticked:
        task.close_reason = "Ticked in spec-kit's tasks.md"
    elif item.box:
        task.facts["box"] = item.box
    return task


def _priority(phase: Phase) -> Priority:
    """That of the story, as in "(Priority: P1)"."""
    found = re.search(r"(?i)(?:priority:? *|\()P(\d)\b", phase.heading)
    if found is None:
        return "medium"
    return _PRIORITIES.get(found[1], "low")


def _tags(feature: str, phase: Phase, item: Item) -> list[str]:
    tags = [feature, *(item.stories or phase.stories)]
    if number := re.match(r"(?i)\W*phase (\d[\d.]*\w?)", phase.heading):
        tags.append(f"phase-{number[1].rstrip('.')}")
    if item.is_parallel:
        tags.append("parallel")
    return [tag for tag in tags if tag]


def _description(outline: Outline, phase: Phase, item: Item) -> str:
    notes = phase.notes
    within = " / ".join(filter(None, [outline.title, phase.heading, item.section]))
    lead = [dedent("\n".join(item.details)), within, notes.get("goal"), notes.get("purpose")]
    tests = [text for label, text in notes.items() if re.match("independent test|accept", label)]
    sections = {
        "Acceptance criteria of the story": "\n\n".join(tests),
        "Checkpoint of the phase": notes.get("checkpoint", ""),
    }
    return reading.described("\n\n".join(filter(None, lead)), sections)
