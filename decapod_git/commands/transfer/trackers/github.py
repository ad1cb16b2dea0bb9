"""Reading the output of `gh issue list --json`, with any fields beside `title`."""

import re
from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import Struct

from decapod_git.commands.transfer import reading
from decapod_git.commands.transfer.incoming import (
    Batch,
    Incoming,
    Line,
    Origin,
    facts_of,
    key_of,
    kind_among,
    shaped,
)
from decapod_git.commands.transfer.trackers import github_text
from decapod_git.commands.transfer.trackers.github_text import ISSUE_URL
from decapod_git.ledger.events import digest
from decapod_git.subsystems.todo.model import Comment, Priority

NAME = "GitHub"
_CLOSE_REASONS = {
    "COMPLETED": "Closed as completed on GitHub",
    "NOT_PLANNED": "Closed as not planned on GitHub",
    "DUPLICATE": "Closed as a duplicate on GitHub",
}
_PRIORITIES: dict[str, Priority] = {
    "p0": "critical",
    "p1": "high",
    "p2": "medium",
    "p3": "low",
    "p4": "low",
    "critical": "critical",
    "urgent": "critical",
    "high": "high",
    "medium": "medium",
    "low": "low",
}
# What gh calls an account that was deleted.
_NOBODY = "app/"


class _Named(Struct):
    """A user, a label, a type or a milestone."""

    login: str | None = None
    name: str | None = None
    title: str | None = None


class _Link(Struct):
    number: int | str | None = None
    url: str | None = None
    title: str | None = None
    state: str | None = None


class _Links(Struct):
    nodes: list[_Link] | None = None


class _Comment(Struct, rename="camel"):
    author: _Named | str | None = None
    body: str = ""
    created_at: str = ""


class _Issue(Struct, rename="camel"):
    number: int | str = ""
    url: str = ""
    title: str = ""
    body: str = ""
    state: str = ""
    state_reason: str = ""
    closed: bool = False
    author: _Named | str = ""
    assignees: list[_Named | str] = []
    labels: list[_Named | str] = []
    milestone: _Named | str = ""
    issue_type: _Named | str = ""
    comments: list[Line] = []
    parent: _Link | None = None
    sub_issues: _Links | list[_Link] = []
    blocked_by: _Links | list[_Link] = []
    blocking: _Links | list[_Link] = []
    created_at: str = ""
    updated_at: str = ""
    closed_at: str = ""


def wrote(record: object) -> bool:
    """Whether it is one issue, as `--jq '.[]'` writes it. With an `id`, it could be beads'."""
    if not isinstance(record, dict) or not isinstance(record.get("number"), int):
        return False
    if "id" in record:
        return bool(re.fullmatch(ISSUE_URL, str(record.get("url")))) and "status" not in record
    return "title" in record and "event_type" not in record


def lacks_a_number(old_id: str) -> bool:
    return not old_id.isdigit()


def parse(values: list[Any], file_name: str) -> Batch:
    batch = Batch()
    issues: dict[str, _Issue] = {}
    for position, record in enumerate(_records(values), 1):
        place = f"{file_name}, entry {position}"
        if not isinstance(record, dict):
            raise reading.broken(place, "it is not an issue")
        if record.get("number"):
            place = f"{file_name}, issue {record['number']}"
        with reading.naming(place):
            if "title" not in record:
                raise ValueError("it has no title; name `title` among the fields after --json")
            reading.require_small_record(len(msgspec.json.encode(record)))
            issue = shaped(record, _Issue)
            task = _task(batch, issue, place)
            if _replaces_any_earlier(batch, task):
                reading.add(batch, task)
                issues[task.id] = issue
    # The links that GitHub keeps come first, since they outrank what a text says.
    for key, issue in issues.items():
        _link(batch, batch.tasks[key], issue)
    for task in batch.tasks.values():
        _link_by_text(batch, task)
    return batch


def _records(values: list[Any]) -> Iterator[object]:
    for value in values:
        if isinstance(value, list):
            yield from value
        else:
            yield value


def _replaces_any_earlier(batch: Batch, task: Incoming) -> bool:
    """Two runs of gh may list the same issue. The newer record counts."""
    earlier = batch.tasks.get(task.id)
    if earlier is None:
        return True
    assert task.origin
    if not task.origin.project and earlier.title != task.title.strip():
        raise ValueError("another issue has this number; name `url` among the fields after --json")
    batch.skipped["an older record of the same id"] += 1
    if earlier.updated_at > task.updated_at:
        return False
    del batch.tasks[task.id]
    return True


def _name(named: _Named | str | None) -> str:
    if isinstance(named, _Named):
        named = named.login or named.name or named.title
    if not named or named == _NOBODY:
        return ""
    return named


def _origin(batch: Batch, issue: _Issue, place: str) -> Origin:
    project, number = "", reading.id_text(issue.number).removeprefix("#")
    if url := re.fullmatch(ISSUE_URL, issue.url.strip()):
        project, number = url[1].lower(), url[2]
    created = batch.time(issue.created_at)
    if not number:
        number = f"issue-{digest([issue.title.strip(), created])[:8]}"
    return Origin(NAME, project, number, place, created=created)


def _task(batch: Batch, issue: _Issue, place: str) -> Incoming:
    origin = _origin(batch, issue, place)
    labels = [name for name in map(_name, issue.labels) if name]
    facts = {
        "type": _name(issue.issue_type),
        "milestone": _name(issue.milestone),
        "assignees": ", ".join(map(_name, issue.assignees)),
    }
    task = Incoming(
        id=key_of(origin.project, origin.id),
        origin=origin,
        title=issue.title,
        description=reading.described(issue.body, {}),
        kind=kind_among(facts["type"], labels),
        priority=_priority(labels),
        tags=labels,
        ref=f"#{origin.id}",
        aliases=[origin.id],
        comments=[_comment(batch, comment) for comment in issue.comments],
        facts=facts_of(facts),
        created_by=_name(issue.author),
        created_at=origin.created or reading.time_by_position(_position(origin)),
        updated_at=batch.time(issue.updated_at),
        is_on_hold="blocked" in map(str.lower, labels),
    )
    if origin.project:
        repository = origin.project.partition("/")[2]
        task.aliases += [f"{repository}#{origin.id}", issue.url.strip()]
    if _is_closed(issue):
        task.closed_at = batch.time(issue.closed_at)
        task.close_reason = _CLOSE_REASONS.get(issue.state_reason.upper(), "Closed on GitHub")
    return task


def _position(origin: Origin) -> int:
    if lacks_a_number(origin.id):
        return 0
    return int(origin.id)


def _is_closed(issue: _Issue) -> bool:
    if issue.state:
        return issue.state.strip().upper() in ("CLOSED", "MERGED")
    reason = issue.state_reason.upper()
    if reason == "REOPENED":
        return False
    # Old versions of gh write the year 1 for a time that is not set.
    has_closing_time = bool(issue.closed_at) and not issue.closed_at.startswith("0001")
    return issue.closed or has_closing_time or reason in _CLOSE_REASONS


def _priority(labels: list[str]) -> Priority:
    """From a label such as `P1`, `priority: high` or `high priority`."""
    for label in labels:
        words = re.findall(r"[a-z0-9]+", label.lower())
        name = " ".join(word for word in words if word not in ("priority", "prio", "p"))
        if name in _PRIORITIES and (len(words) > 1 or name not in ("high", "medium", "low")):
            return _PRIORITIES[name]
    return "medium"


def _comment(batch: Batch, line: Line) -> Comment:
    comment = shaped(line, _Comment)
    text = reading.described(comment.body, {})
    return Comment(_name(comment.author), batch.time(comment.created_at), text)


def _listed(links: _Links | list[_Link]) -> list[_Link]:
    if isinstance(links, _Links):
        return links.nodes or []
    return links


def _linked(batch: Batch, task: Incoming, link: _Link) -> str:
    """The key of a linked issue, which may be in another repository."""
    assert task.origin
    url = re.fullmatch(ISSUE_URL, link.url or "")
    if url is None:
        return key_of(task.origin.project, reading.id_text(link.number))
    # A file without `url` does not say which repository it is of, so the title has to.
    unplaced = batch.tasks.get(key_of("", url[2]))
    if unplaced and (link.title or "").strip() in ("", unplaced.title):
        return unplaced.id
    return key_of(url[1].lower(), url[2])


def _link(batch: Batch, task: Incoming, issue: _Issue) -> None:
    if issue.parent and (issue.parent.number or issue.parent.url):
        task.parent = _linked(batch, task, issue.parent)
    outside = []
    for link in _listed(issue.blocked_by):
        key = _linked(batch, task, link)
        task.depends_on.append(key)
        if key not in batch.tasks and str(link.state).upper() == "OPEN":
            outside.append(link.url or f"#{link.number}")
    if outside:
        task.facts["blocked_by"] = " ".join(outside)
        task.is_on_hold = True
    for link in _listed(issue.blocking):
        if blocked := batch.tasks.get(_linked(batch, task, link)):
            blocked.depends_on.append(task.id)
    for link in _listed(issue.sub_issues):
        _adopt(batch, task, _linked(batch, task, link))


def _adopt(batch: Batch, parent: Incoming, key: str) -> None:
    child = batch.tasks.get(key)
    if child and child.parent is None and child is not parent:
        child.parent = parent.id


def _link_by_text(batch: Batch, task: Incoming) -> None:
    assert task.origin
    links = github_text.links_in(task.description, task.origin.project)
    task.depends_on += links.awaited
    for key in links.parts:
        _adopt(batch, task, key)
