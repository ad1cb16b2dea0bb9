"""Reading beads' issues.jsonl."""

from msgspec import Struct

from decapod_git.commands.transfer.incoming import (
    MOST_TYPE_NAME,
    Batch,
    Incoming,
    Line,
    facts_of,
    kind_called,
    shaped,
)
from decapod_git.subsystems.todo.model import Comment, Priority

_PRIORITIES: dict[str, Priority] = {
    "0": "critical",
    "1": "high",
    "2": "medium",
    "3": "low",
    "4": "low",
}
_TEXTS = {"design": "Design", "acceptance_criteria": "Acceptance criteria", "notes": "Notes"}
_UNFINISHED = ("open", "in_progress", "blocked", "deferred", "pinned", "hooked")
_DERIVED = {"_type", "content_hash", "dependency_count", "dependent_count", "comment_count"}


class _Edge(Struct):
    depends_on_id: str
    type: str = "blocks"


class _Comment(Struct):
    text: str = ""
    author: str = ""
    created_at: str = ""


class _Issue(Struct):
    id: str = ""
    title: str = ""
    description: str = ""
    design: str = ""
    acceptance_criteria: str = ""
    notes: str = ""
    priority: int | float | str = 2
    labels: list[str] = []
    dependencies: list[Line] = []
    comments: list[Line] = []
    created_by: str = ""
    created_at: str = ""
    updated_at: str = ""
    closed_at: str = ""
    close_reason: str = ""


def take(batch: Batch, line: Line) -> None:
    """Add one line's issue to the batch, or count why it is skipped."""
    has_id_or_title = "id" in line or "title" in line
    if line.get("_type", "issue") != "issue" or not has_id_or_title:
        batch.skipped["not an issue"] += 1
        return
    status = str(line.get("status") or "open").lower()
    # The status alone decides: an issue that was brought back can keep its `deleted_at`.
    if status in ("tombstone", "deleted"):
        batch.delete(str(line.get("id", "")), _deleted_at(batch, line))
        return
    issue = shaped(line, _Issue)
    task = Incoming(
        id=issue.id,
        title=issue.title,
        kind=kind_called(str(line.get("issue_type", ""))),
        description=_description(issue),
        priority=_priority(batch, issue),
        tags=issue.labels,
        aliases=_aliases(line),
        comments=[_comment(batch, comment) for comment in issue.comments],
        facts=_other_fields(line),
        created_by=issue.created_by,
        created_at=batch.time(issue.created_at),
        updated_at=batch.time(issue.updated_at),
    )
    if _is_closed(issue, status):
        task.closed_at = batch.time(issue.closed_at)
        task.close_reason = issue.close_reason or "Closed in beads"
    for dependency in issue.dependencies:
        _link(batch, task, shaped(dependency, _Edge))
    batch.add(task)


def _deleted_at(batch: Batch, line: Line) -> str:
    return max(batch.time(str(line.get(field) or "")) for field in ("deleted_at", "updated_at"))


def _description(issue: _Issue) -> str:
    sections = []
    if issue.description:
        sections.append(issue.description)
    for field, heading in _TEXTS.items():
        if text := getattr(issue, field):
            sections.append(f"## {heading}\n\n{text}")
    return "\n\n".join(sections)


def _priority(batch: Batch, issue: _Issue) -> Priority:
    """beads writes one as 1, 1.0 or P1."""
    digit = str(issue.priority).upper().removeprefix("P").removesuffix(".0")
    if digit not in _PRIORITIES:
        batch.dropped["unknown priority"] += 1
        return "medium"
    return _PRIORITIES[digit]


def _aliases(line: Line) -> list[str]:
    external_ref = line.get("external_ref")
    if external_ref and isinstance(external_ref, str):
        return [external_ref]
    return []


def _comment(batch: Batch, line: Line) -> Comment:
    comment = shaped(line, _Comment)
    return Comment(comment.author, batch.time(comment.created_at), comment.text)


def _other_fields(line: Line) -> dict[str, str]:
    not_facts = {*_Issue.__struct_fields__, *_DERIVED}
    return facts_of({key: value for key, value in line.items() if key not in not_facts})


def _is_closed(issue: _Issue, status: str) -> bool:
    if status in ("closed", "done"):
        return True
    # `closed_at` outlives a reopening, so it speaks only for a status of the project's own.
    return bool(issue.closed_at) and status not in _UNFINISHED


def _link(batch: Batch, task: Incoming, edge: _Edge) -> None:
    """Make the edge a dependency or the parent. Any other is kept only as a fact."""
    kind = edge.type.lower()
    target = edge.depends_on_id
    if kind in ("blocks", "waits-for", ""):
        task.depends_on.append(target)
        return
    if kind == "parent-child":
        if task.parent in (None, target):
            task.parent = target
            return
        batch.dropped["second parent"] += 1
    else:
        batch.dropped[f"edge of type {kind[:MOST_TYPE_NAME]}"] += 1
    earlier_targets = task.facts.get(kind, "")
    task.facts[kind] = f"{earlier_targets} {target}".strip()
