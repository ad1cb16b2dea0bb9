"""Reading beads' issues.jsonl."""

from msgspec import Struct

from decapod_git.commands.transfer.incoming import Batch, Incoming, Line, facts_of, shaped
from decapod_git.subsystems.todo.model import Comment, Priority

_PRIORITIES: dict[str, Priority] = {
    "0": "critical",
    "1": "high",
    "2": "medium",
    "3": "low",
    "4": "low",
}
_TEXTS = {"design": "Design", "acceptance_criteria": "Acceptance criteria", "notes": "Notes"}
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
    if line.get("_type", "issue") != "issue" or not {"id", "title"} & line.keys():
        batch.skipped["not an issue"] += 1
        return
    status = str(line.get("status") or "open").lower()
    if status in ("tombstone", "deleted") or line.get("deleted_at"):
        batch.skipped["deleted"] += 1
        return
    issue = shaped(line, _Issue)
    texts = [
        issue.description,
        *(
            f"## {title}\n\n{text}"
            for key, title in _TEXTS.items()
            if (text := getattr(issue, key))
        ),
    ]
    priority = _PRIORITIES.get(str(issue.priority).upper().removeprefix("P").removesuffix(".0"))
    batch.dropped["unknown priority"] += priority is None
    comments = [shaped(comment, _Comment) for comment in issue.comments]
    task = Incoming(
        id=issue.id,
        title=issue.title,
        description="\n\n".join(filter(None, texts)),
        priority=priority or "medium",
        tags=issue.labels,
        aliases=[line["external_ref"]]
        if isinstance(line.get("external_ref"), str) and line["external_ref"]
        else [],
        comments=[Comment(one.author, batch.time(one.created_at), one.text) for one in comments],
        facts=facts_of(
            {key: line[key] for key in line if key not in (*_Issue.__struct_fields__, *_DERIVED)}
        ),
        created_by=issue.created_by,
        created_at=batch.time(issue.created_at),
        updated_at=batch.time(issue.updated_at),
    )
    if status in ("closed", "done") or (issue.closed_at and status not in ("open", "in_progress")):
        task.closed_at, task.close_reason = (
            batch.time(issue.closed_at),
            issue.close_reason or "Closed in beads",
        )
    for edge in (shaped(dependency, _Edge) for dependency in issue.dependencies):
        kind = edge.type.lower()
        if kind in ("blocks", "waits-for", ""):
            task.depends_on.append(edge.depends_on_id)
        elif kind == "parent-child" and task.parent in (None, edge.depends_on_id):
            task.parent = edge.depends_on_id
        else:
            batch.dropped[
                "second parent" if kind == "parent-child" else f"edge of type {kind[:40]}"
            ] += 1
            task.facts[kind] = f"{task.facts.get(kind, '')} {edge.depends_on_id}".strip()
    batch.add(task)
