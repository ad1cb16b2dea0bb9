"""The desk, and one task's review, as text."""

from itertools import groupby

from decapod_git import clock
from decapod_git.commands.review import decisions
from decapod_git.commands.review.desk import Desk, Item
from decapod_git.commands.review.files import File
from decapod_git.commands.review.model import Judgement, Reading
from decapod_git.subsystems.proof import render as gates
from decapod_git.subsystems.todo.model import Task
from decapod_git.subsystems.todo.render import evidence_lines, standing
from decapod_git.text import count, indented, one_line, some

_HEADINGS = {
    "approval": "Needs an approval",
    "answer": "Needs an answer",
    "review": "Verified, not landed",
}
_FILE_HEADINGS = {
    "guarded": "Guarded files",
    "test": "Tests, and what runs them",
    "code": "Code",
    "document": "Documents and settings",
}
_TITLE_WIDTH = 80
_NAME_WIDTH = 40
_LINE_WIDTH = 300
_MOST_COMMENTS = 5
_MOST_FILES = 40


def _item(item: Item) -> list[str]:
    task = item.task
    facts = [f"{_HEADINGS[item.wait.needs]}, {clock.ago(item.wait.since)}"]
    if task.holder:
        facts.append(f"held by {one_line(task.holder, _NAME_WIDTH)}")
    if task.stacked_on:
        facts.append(f"stacked on {task.stacked_on.task}")
    return [
        f"{task.id}  {task.priority:<8}  {one_line(task.title, _TITLE_WIDTH)}",
        f"    {', '.join(facts)}: {item.wait.detail}",
    ]


def desk(found: Desk, at_work: list[Task]) -> str:
    lines = [line for item in found.items for line in _item(item)]
    if not lines:
        lines.append("Nothing waits for a person.")
    if found.total > len(found.items):
        lines.append(f"{len(found.items)} of {found.total}; --limit 0 shows all {found.total}")
    if at_work:
        lines += ["", "Still being worked on, longest silent first:"]
    for task in at_work:
        holder = one_line(task.holder or "", _NAME_WIDTH)
        title = one_line(task.title, _TITLE_WIDTH)
        facts = [holder, clock.ago(task.updated_at)]
        if task.open_request:
            facts.append("sent back")
        elif task.state == "claimed":
            facts.append("called done but not verified")
        lines.append(f"{task.id}  {title}  ({', '.join(facts)})")
    return "\n".join(lines)


def _heading(reading: Reading) -> list[str]:
    task = reading.task
    facts = [standing(task), task.kind, f"{task.priority} priority"]
    if task.holder:
        facts.append(f"by {one_line(task.holder, _NAME_WIDTH)}")
    if task.stacked_on:
        facts.append(f"stacked on {task.stacked_on.task}")
    if reading.commit:
        facts.append(f"at {reading.commit[:12]}")
    lines = [
        f"{task.id}  {one_line(task.title, _LINE_WIDTH)}",
        "  " + ", ".join(filter(None, facts)),
    ]
    if request := task.pull_request:
        lines.append(f"  {one_line(request.url, _LINE_WIDTH)} ({request.state})")
    return lines


def _asked(task: Task) -> list[str]:
    """The heading has the title, unless that is too long for it."""
    lines = []
    if task.description or len(task.title) > _LINE_WIDTH:
        lines.append(indented(task.description or task.title))
    if task.specs:
        lines.append(f"  It cites {some(task.specs)}.")
    return lines


def _said(task: Task) -> list[str]:
    lines = []
    if earlier := task.comments[:-_MOST_COMMENTS]:
        lines.append(f"  `todo show` has {count(len(earlier), 'earlier comment')}.")
    for comment in task.comments[-_MOST_COMMENTS:]:
        author = one_line(comment.author, _NAME_WIDTH)
        lines.append(f"  {comment.kind} by {author}, {clock.ago(comment.at)}:")
        lines.append(indented(comment.text))
    return lines


def _evidence(task: Task, judgement: Judgement) -> list[str]:
    lines = ["Evidence: not graded."]
    if judgement.evidence:
        lines = evidence_lines(judgement.evidence)
    if task.untested:
        lines.append(
            f"  Its holder says why no test shows it: {one_line(task.untested, _LINE_WIDTH)}"
        )
    return lines


def _gates(judgement: Judgement) -> list[str]:
    """Runs of one gate share its command, which is given below the last of them."""
    lines = []
    runs = zip(judgement.gates, judgement.commands, strict=True)
    for command, same_command in groupby(runs, key=lambda run: run[1]):
        lines += [f"  {gates.line(result)}" for result, _ in same_command]
        lines.append(f"           $ {one_line(command, _LINE_WIDTH)}")
    return lines


def _file(file: File) -> str:
    name = one_line(file.path, _LINE_WIDTH)
    if file.old_path:
        name = f"{one_line(file.old_path, _LINE_WIDTH)} => {name}"
    facts = []
    if file.added or file.removed:
        facts.append(f"+{file.added} -{file.removed}")
    if file.left_out:
        facts.append(f"not shown: {file.left_out}")
    if file.approved is not None:
        facts.append("approved" if file.approved else "NOT APPROVED")
    return f"  {file.status:<8} {name}  {', '.join(facts)}".rstrip()


def _files(reading: Reading) -> dict[str, list[str]]:
    sections = {}
    for role, heading in _FILE_HEADINGS.items():
        rows = [_file(file) for file, _ in reading.files if file.role == role]
        if len(rows) > _MOST_FILES:
            rows[_MOST_FILES:] = [f"  and {len(rows) - _MOST_FILES} more"]
        sections[heading] = rows
    return sections


def _sections(sections: dict[str, list[str]]) -> list[str]:
    lines = []
    for heading, rows in sections.items():
        if rows:
            lines += ["", f"{heading}:", *rows]
    return lines


def review(reading: Reading, diff: str | None, remarks: list[str]) -> str:
    """`remarks` are about the review itself, and must be seen before the diff."""
    task = reading.task
    judgement = reading.judgement
    lines = [*_heading(reading), *remarks]
    lines += _sections({"Asked": _asked(task), "Said": _said(task)})
    lines += ["", *_evidence(task, judgement)]
    lines += _sections(
        {
            "Gates": _gates(judgement),
            "In its way": [indented(one.message) for one in judgement.obstacles],
            "Look twice": [indented(doubt) for doubt in judgement.doubts],
            **_files(reading),
            "Decisions in scope": [decisions.line(node) for node in reading.decisions],
        }
    )
    if diff:
        # As git shows it. Otherwise a change of line ends would look like no change.
        lines += ["", diff.replace("\r\n", "^M\n").removesuffix("\n")]
    return "\n".join(lines)
