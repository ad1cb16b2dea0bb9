"""Reading a Backlog.md folder: a Markdown file for each task, in a subfolder for each stage."""

import re
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from decapod_git import prose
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
from decapod_git.commands.transfer.trackers import front_matter
from decapod_git.subsystems.todo.model import Comment

NAME = "Backlog.md"
_ROOT_CONFIG = "backlog.config.yml"
# The archive comes last, since a newer task may have been given an archived one's id.
_STAGES = ("tasks", "completed", "drafts", "archive/tasks", "archive/drafts")
_FINISHED = {"done", "complete", "completed", "closed", "resolved", "finished", "shipped"}
_GIVEN_UP = {"cancelled", "canceled", "wont do", "wont fix", "wontfix", "rejected", "archived"}
_ON_HOLD = {"draft", "blocked", "deferred", "on hold", "waiting", "icebox", "someday"}
_UNDER_WAY = {"to do", "todo", "backlog", "in progress", "review", "in review"}
_MARKER = r"(?m)^<!-- [A-Z_:]+:(?:BEGIN|END) -->[ \t]*(?:\n|\Z)"
_COMMENTS_BEGIN = "<!-- COMMENTS:BEGIN -->"
_COMMENTS_END = "<!-- COMMENTS:END -->"


class Backlog(NamedTuple):
    """`stages` has the folder of each stage. The rest is from the settings, if there are any."""

    folder: Path
    stages: dict[str, Path]
    project: str = ""
    last_status: str = ""


class _Fields(Struct):
    id: str = ""
    title: str = ""
    status: str = ""
    priority: str = ""
    reporter: str = ""
    labels: list[str] | str = []
    assignee: list[str] | str = []
    dependencies: list[str] | str = []
    subtasks: list[str] | str = []
    parent_task_id: str = ""
    created_date: str = ""
    updated_date: str = ""


def is_task_file(name: str) -> bool:
    return bool(re.fullmatch(r"(?i)[a-z]+-\d[\d.]*( - .*)?\.md", name))


def find(given: Path) -> Backlog | None:
    """The backlog, given its project, its folder, or the folder of one of its stages."""
    folders = [given / "backlog", given / ".backlog", given]
    if chosen := _setting(given / _ROOT_CONFIG, "backlog_directory"):
        folders.insert(0, given / chosen)
    if given.name in _STAGES:
        folders.append(given.parent)
    for folder in folders:
        stages = {stage: folder / stage for stage in _STAGES}
        is_set_up = _setting(folder / "config.yml", "statuses") and stages["tasks"].is_dir()
        if is_set_up or any(map(_has_tasks, stages.values())):
            return _with_settings(Backlog(folder, stages))
    if _has_tasks(given):
        return Backlog(given, {"tasks": given})
    return None


def _markdown_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("*.[mM][dD]") if path.is_file())


def _has_tasks(folder: Path) -> bool:
    return any(is_task_file(path.name) for path in _markdown_in(folder))


def _setting(config: Path, key: str) -> str:
    """Backlog.md writes its settings line by line with no escapes, so they need not be YAML."""
    if not config.is_file():
        return ""
    text = prose.decoded(reading.content_of(config), config.name)
    found = re.search(rf"(?m)^{key}:(.*(?:\n[ -].*)*)", text)
    if found is None:
        return ""
    value = found[1].strip()
    if quoted := re.match(r"""(["'])(.*)\1""", value):
        return quoted[2]
    return re.sub(r"(?m)(^|\s)#.*", "", value).strip()


def _with_settings(backlog: Backlog) -> Backlog:
    configs = [backlog.folder / "config.yml", backlog.folder / "config.yaml"]
    for above in backlog.folder.parents:
        config = above / _ROOT_CONFIG
        named = _setting(config, "backlog_directory") or backlog.folder.name
        if above / named == backlog.folder:
            configs.append(config)
    for config in configs:
        if config.is_file():
            statuses = [_plain(one) for one in re.split(r"[,\n]", _setting(config, "statuses"))]
            last = next(filter(None, reversed(statuses)), "")
            return backlog._replace(project=_setting(config, "project_name"), last_status=last)
    return backlog


def _plain(status: str) -> str:
    return " ".join(re.findall(r"\w+", re.sub("['\u2019]", "", status.casefold())))


def read(backlog: Backlog) -> Batch:
    files = [(stage, path) for stage, at in backlog.stages.items() for path in _markdown_in(at)]
    reading.require_within_limit(backlog.folder, sum(path.stat().st_size for _, path in files))
    batch = Batch()
    taken = []
    for stage, path in files:
        place = str(path.relative_to(backlog.folder.parent))
        with reading.naming(place):
            reading.require_small_record(path.stat().st_size)
            text = prose.decoded(path.read_bytes(), place)
            if not is_task_file(path.name) and not re.match(r"(?s)---\n(.*?\n)?id:", text):
                batch.skipped["not a task"] += 1
                continue
            taken.append(_take(batch, backlog, stage, text, place))
    _link(batch, backlog, taken)
    return batch


def _normal(written: str) -> str:
    """The same for TASK-001.02 and task-1.2."""
    return re.sub(r"(?<!\d)0+(?=\d)", "", written.strip().lower())


def _items(value: list[str] | str) -> list[str]:
    if isinstance(value, str):
        value = value.split(",")
    return [item.strip() for item in value if item.strip()]


def _take(
    batch: Batch, backlog: Backlog, stage: str, text: str, place: str
) -> tuple[Incoming, _Fields]:
    written, body = front_matter.split(text)
    written = {key: value for key, value in written.items() if value not in ("", "null", "~")}
    fields = shaped(written, _Fields)
    old_id = _normal(fields.id)
    ref = fields.id.strip()
    while stage.startswith("archive") and key_of(backlog.project, old_id) in batch.tasks:
        old_id = f"archive/{old_id}"
        ref = f"archive/{ref}"
    created = batch.time(fields.created_date)
    body, comments = _without_comments(batch, body)
    labels = _items(fields.labels)
    facts = _other_fields(written, fields)
    task = Incoming(
        id=key_of(backlog.project, old_id),
        origin=Origin(NAME, backlog.project, old_id, place, _summary(body), created),
        title=fields.title,
        description=_description(body),
        kind=kind_among(facts.get("type", ""), labels),
        priority=reading.priority_called(batch, fields.priority),
        tags=labels,
        ref=ref,
        aliases=_aliases(backlog, ref, old_id),
        comments=comments,
        facts=facts,
        created_by=fields.reporter,
        created_at=created or reading.time_by_position(0),
        updated_at=batch.time(fields.updated_date),
        close_reason=_close_reason(backlog, stage, fields.status),
        is_on_hold=stage == "drafts" or _plain(fields.status) in _ON_HOLD,
    )
    if stage == "drafts":
        task.tags.append("draft")
    reading.add(batch, task)
    return task, fields


def _aliases(backlog: Backlog, ref: str, old_id: str) -> list[str]:
    names = [
        ref.lower(),
        ref.upper(),
        old_id,
        f"{reading.short_name(backlog.project) or 'backlog'}:{ref}",
    ]
    return [name for name in dict.fromkeys(names) if name != ref]


def _other_fields(written: Line, fields: _Fields) -> dict[str, str]:
    others = {key: value for key, value in written.items() if key not in _Fields.__struct_fields__}
    others |= {"status": fields.status, "assignee": ", ".join(_items(fields.assignee))}
    return facts_of(others)


def _close_reason(backlog: Backlog, stage: str, status: str) -> str | None:
    if stage.startswith("archive"):
        return "Archived in Backlog.md"
    plain = _plain(status)
    # The board's last column is the finished one, unless its name says otherwise.
    is_last = bool(plain) and plain == backlog.last_status and plain not in _ON_HOLD | _UNDER_WAY
    if is_last or plain in _FINISHED | _GIVEN_UP:
        return f"{status.strip()} in Backlog.md"
    if stage == "completed":
        return "Completed in Backlog.md"
    return None


def _without_comments(batch: Batch, body: str) -> tuple[str, list[Comment]]:
    """Each comment is its fields, a line of `---`, its text, and another such line."""
    before, _, rest = body.partition(_COMMENTS_BEGIN)
    inside, is_closed, after = rest.partition(_COMMENTS_END)
    *parts, left_over = re.split(r"(?m)^---[ \t]*$", inside)
    if not is_closed or len(parts) % 2 or left_over.strip():
        return body, []
    comments = []
    for head, text in zip(parts[::2], parts[1::2], strict=True):
        fields = dict(re.findall(r"(?m)^(\w+): *(.*)", head))
        at = batch.time(fields.get("created"))
        comments.append(Comment(fields.get("author", "").strip(), at, text.strip()))
    return before.rstrip().removesuffix("## Comments") + after.lstrip(), comments


def _description(body: str) -> str:
    """All the sections, the acceptance criteria among them, without the tool's markers."""
    text = re.sub(_MARKER, "", body).strip()
    return text.removeprefix("## Description\n").strip()


def _summary(body: str) -> str:
    """The first section, which work on the task does not change."""
    return f"\n{_description(body)}".partition("\n## ")[0].strip()


def _link(batch: Batch, backlog: Backlog, taken: list[tuple[Incoming, _Fields]]) -> None:
    for task, fields in taken:
        for needed in _items(fields.dependencies):
            task.depends_on.append(_key(backlog, fields, needed))
        if fields.parent_task_id:
            task.parent = _key(backlog, fields, fields.parent_task_id)
    for task, fields in taken:
        for name in _items(fields.subtasks):
            child = batch.tasks.get(_key(backlog, fields, name))
            if child and child.parent is None:
                child.parent = task.id
        # Old files show a subtask only by its id.
        by_id = task.id.rpartition(".")[0]
        if task.parent is None and by_id in batch.tasks:
            task.parent = by_id


def _key(backlog: Backlog, fields: _Fields, named: str) -> str:
    """The key of a task that another names. A bare number has that other's prefix."""
    old_id = _normal(named)
    prefix, dash, _ = _normal(fields.id).rpartition("-")
    if old_id[:1].isdigit():
        old_id = f"{prefix.replace('draft', 'task')}{dash}{old_id}"
    return key_of(backlog.project, old_id)
