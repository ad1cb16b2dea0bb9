"""The text for a pull request."""

import re

from msgspec import Struct

from decapod_git.commands.proving import coverage, grading
from decapod_git.judge.case import Case
from decapod_git.judge.verdict import judge
from decapod_git.subsystems.evidence import weakening
from decapod_git.subsystems.forge import markup
from decapod_git.subsystems.proof import render
from decapod_git.subsystems.setup import commit_messages, commit_style
from decapod_git.subsystems.todo import stacks
from decapod_git.subsystems.todo.model import PullRequestState, Task
from decapod_git.subsystems.todo.render import evidence_lines
from decapod_git.text import one_line, printable, some

_TITLE_WIDTH = 200
_COMMAND_WIDTH = 300
_MOST_FILES = 50
# There are five blocks at most, and GitHub takes 65,536 characters in all.
_MOST_IN_A_BLOCK = 10_000
_INDENT = " " * 9


class PullRequest(Struct):
    """The last three fields are null unless it was opened."""

    title: str
    body: str
    head: str
    base: str
    number: int | None = None
    url: str | None = None
    state: PullRequestState | None = None


def _fenced(text: str) -> str:
    """Markdown shows it as it is: no mention, link or HTML in it takes effect."""
    if len(text) > _MOST_IN_A_BLOCK:
        text = text[:_MOST_IN_A_BLOCK] + "\n… (cut short)"
    text = markup.without_closing(text)
    longest = max(map(len, re.findall("`+", text)), default=0)
    fence = "`" * max(3, longest + 1)
    return f"{fence}text\n{printable(text)}\n{fence}"


def _gates(case: Case) -> str:
    lines = []
    for check, result in zip(case.checks, case.results, strict=True):
        lines.append(render.line(result))
        lines.append(f"{_INDENT}$ {one_line(check.gate.command_line, _COMMAND_WIDTH)}")
        if result.attestation:
            lines.append(f"{_INDENT}attestation {result.attestation[:12]}")
    return "\n".join(lines)


def _evidence(case: Case) -> list[str]:
    lines = []
    if evidence := grading.on_record(case):
        lines += evidence_lines(evidence)
    if case.task and case.task.untested:
        lines.append(f"Why it has no test: {one_line(case.task.untested, _COMMAND_WIDTH)}")
    return lines + weakening.flags(case.change)


def _approvals(case: Case) -> list[str]:
    finding = judge(case).first
    if finding is None or finding.code != "approval_required":
        return []
    subject = case.task.id if case.task else case.change.commit[:12]
    return [
        "These changes need a person's approval, which a review here does not give:",
        _fenced(some(finding.evidence["files"], _MOST_FILES)),
        f"To give it: `git decapod approve {subject} --reason WHY`",
    ]


def _body(case: Case) -> str:
    change = case.change
    short = change.commit[:12]
    parts = []
    if task := case.task:
        parts.append(f"Task {task.id}:")
        parts.append(_fenced(f"{task.title}\n\n{task.description}".strip()))
        if wait := stacks.waiting(change.clone, task):
            parts.append(markup.inert(wait.sentence))
    parts += _approvals(case)
    parts.append(f"Gates run by git decapod on commit {short}, tree {change.tree}:")
    parts.append(_fenced(_gates(case)))
    if ungated := coverage.ungated_files(case):
        parts.append("No gate covers these changed source files, so nothing above tested them:")
        parts.append(_fenced(some(ungated, _MOST_FILES)))
    if evidence := _evidence(case):
        parts.append("Whether a test fails without the change, and passes with it:")
        parts.append(_fenced("\n".join(evidence)))
    parts.append(f"To check: `git decapod sync && git decapod proof check {short}`")
    return "\n\n".join(parts)


def _title(case: Case, task: Task) -> str:
    """A forge that squashes makes it the commit's subject."""
    style = commit_style.of_project(case.change.repo, case.change.commit)
    if not style.conventional:
        return task.title
    message = commit_messages.worded(style, task.title, commit_messages.type_for(task.kind))
    return message.partition("\n")[0]


def _base_branch(case: Case) -> str:
    clone = case.change.clone
    wait = stacks.waiting(clone, case.task) if case.task else None
    if wait is None or wait.base.settled or not wait.base.attempts:
        return clone.trunk.name
    return wait.base.branch or wait.base.attempts[-1].branch


def for_branch(case: Case, branch: str) -> PullRequest:
    change = case.change
    if case.task:
        title = _title(case, case.task)
    else:
        title = change.repo.git("log", "-1", "--format=%s", change.commit)
    title = markup.inert(one_line(title, _TITLE_WIDTH))
    return PullRequest(title, _body(case), branch, _base_branch(case))
