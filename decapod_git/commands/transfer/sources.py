"""Finding out which tracker wrote a file or a folder, and handing it to that tracker's reader."""

import codecs
import json
import os
import re
from pathlib import Path

from decapod_git import prose
from decapod_git.commands.transfer import json_lines, reading
from decapod_git.commands.transfer.incoming import Batch
from decapod_git.commands.transfer.trackers import backlog_md, github, spec_kit, task_master
from decapod_git.errors import BadInput
from decapod_git.text import one_line, some

# From a project's top, `.taskmaster`, or the file's own folder. Before 0.16 it was in `tasks/`.
_TASK_MASTER_FILES = (".taskmaster/tasks/tasks.json", "tasks/tasks.json", "tasks.json")
_SPEC_KIT_FILES = ("tasks.md", "specs/*/tasks.md", "*/tasks.md")
_FIELDS_OF_A_LINE = {"id", "title", "event_type", "_type"}


def read(path: Path) -> Batch:
    try:
        if path.is_dir():
            return _read_folder(path.resolve())
        if path.is_file() or path.is_fifo():
            return _parse(reading.content_of(path), path.name)
    except OSError as error:
        raise reading.broken(str(error.filename or path), str(error.strerror)) from None
    raise BadInput("bad_file", f"{one_line(str(path), 500)} is not a file or a folder.")


def _parse(content: bytes, name: str) -> Batch:
    """The content decides, so that a copy under any name, or a pipe, reads the same."""
    start = content.removeprefix(codecs.BOM_UTF8).lstrip()
    is_json = re.match(rb"\{|\[\s*[{\]]", start)
    if not is_json and (spec_kit.has_a_task(start) or name.lower().endswith(".md")):
        return _parse_markdown(content, name)
    if not _is_a_document(start):
        return json_lines.parse(content, name)
    values = _json_values(prose.decoded(content, name), name)
    if len(values) == 1 and task_master.wrote(values[0]):
        return task_master.parse(values[0], name)
    if all(isinstance(value, list) or github.wrote(value) for value in values):
        return github.parse(values, name)
    problem = (
        "it is neither Task Master's tasks.json, which has a list of `tasks`, nor a list from "
        "`gh issue list --json`, nor a record on each line"
    )
    raise reading.broken(name, problem)


def _parse_markdown(content: bytes, name: str) -> Batch:
    text = prose.decoded(content, name)
    if backlog_md.is_task_file(name) and text.startswith("---"):
        raise reading.broken(name, "it is one task of Backlog.md; import its folder")
    batch = Batch()
    spec_kit.take(batch, text, name)
    return batch


def _is_a_document(start: bytes) -> bool:
    """Whether it is JSON as Task Master or gh writes it, and not a released format of lines."""
    if start.startswith(b"["):
        return True
    if not start.startswith(b"{"):
        return False
    first_line = re.split(rb"[\r\n]", start, maxsplit=1)[0].rstrip()
    try:
        first = json.loads(first_line)
    except (ValueError, RecursionError):
        # Either a document of many lines begins so, or the first of many records is broken.
        return bool(re.search(rb'^\{\s*("[^"]*"\s*:\s*\{)?$|"tasks"\s*:', first_line))
    if github.wrote(first):
        return True
    is_alone = first_line == start.rstrip()
    return is_alone and task_master.wrote(first) and not _FIELDS_OF_A_LINE & first.keys()


def _json_values(text: str, name: str) -> list[object]:
    """There are several when the output of several runs of gh was put in one file."""
    # As a float, the id 1.10 would be taken for 1.1.
    decoder = json.JSONDecoder(parse_float=str, parse_constant=str)
    start_of_a_value = re.compile(r"\S")
    values = []
    end = 0
    with reading.naming(name):
        while start := start_of_a_value.search(text, end):
            try:
                value, end = decoder.raw_decode(text, start.start())
            except json.JSONDecodeError as error:
                problem = f"it is not JSON at column {error.colno} ({error.msg})"
                raise reading.broken(f"{name}, line {error.lineno}", problem) from None
            values.append(value)
    return values


def _first_found(folder: Path, patterns: tuple[str, ...]) -> list[Path]:
    for pattern in patterns:
        if found := sorted(path for path in folder.glob(pattern) if path.is_file()):
            return found
    return []


def _spec_kit_files(folder: Path) -> list[Path]:
    found = _first_found(folder, _SPEC_KIT_FILES)
    reading.require_within_limit(folder, sum(path.stat().st_size for path in found))
    return [path for path in found if spec_kit.has_a_task(reading.content_of(path))]


def _read_folder(folder: Path) -> Batch:
    tasks_json = _first_found(folder, _TASK_MASTER_FILES)
    features = _spec_kit_files(folder)
    backlog = backlog_md.find(folder)
    choices = [*tasks_json, *features[:1]]
    if backlog:
        choices.append(backlog.folder)
    if len(choices) > 1:
        names = some([os.path.relpath(path, folder) for path in choices])
        raise reading.broken(str(folder), f"it has several trackers' tasks ({names}); name one")
    if tasks_json:
        return read(tasks_json[0])
    if backlog:
        return backlog_md.read(backlog)
    if not features:
        problem = "it has no Backlog.md tasks, Task Master tasks.json or spec-kit tasks.md"
        raise reading.broken(str(folder), problem)
    batch = Batch()
    for path in features:
        name = str(path.relative_to(folder))
        spec_kit.take(batch, prose.decoded(reading.content_of(path), name), name)
    return batch
