"""What a settings file held before our entries, so that it can be put back byte for byte.

`agents install` keeps a record. Where the entries came with a commit, git's history has the file.
"""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import Struct

from decapod_git import files, prose
from decapod_git.errors import BadInput
from decapod_git.git import history
from decapod_git.subsystems.agents.settings import editing, json_text
from decapod_git.subsystems.agents.settings.on_disk import SettingsFile

_MOST_VERSIONS = 200


class Record(Struct):
    """A file without us and with us. The release noted only whether it made the nearest folder."""

    before: bytes | None
    after: bytes
    made_folder: bool
    made_folders: int = 0


class _Original(NamedTuple):
    """`with_us` has each form that the file can have if only our entries were added to it."""

    content: bytes | None
    with_us: list[bytes]


def _record_paths(file: SettingsFile, git_dir: Path) -> list[Path]:
    """The release named a record after the link, and not after the file."""
    names = (file.real_name, file.name)
    return [git_dir / "decapod" / "agent-settings" / name.replace("/", "_") for name in names]


def record_of(file: SettingsFile, git_dir: Path | None = None) -> Record | None:
    for path in _record_paths(file, git_dir or file.repo.git_dir):
        with suppress(OSError, msgspec.DecodeError):
            return msgspec.json.decode(path.read_bytes(), type=Record)
    return None


def remember(file: SettingsFile, record: Record) -> None:
    path = _record_paths(file, file.repo.git_dir)[0]
    files.replace_file(path, msgspec.json.encode(record), 0o600)


def forget(file: SettingsFile) -> None:
    for path in _record_paths(file, file.repo.git_dir):
        path.unlink(missing_ok=True)


def _holds_us(file: SettingsFile, content: bytes) -> bool:
    """A server of ours that the user has altered is the user's."""
    return file.is_signed(content) and file.stripped(content) != content


def _recorded(file: SettingsFile, record: Record) -> _Original:
    before = record.before
    if before and _holds_us(file, before):  # the release recorded an earlier install too
        before = file.stripped(before) or None
    return _Original(before, [record.after])


def _laid_out_by_the_release(file: SettingsFile, content: bytes) -> bytes:
    """It wrote the whole of a JSON file anew."""
    indent = json_text.indent_of(prose.decoded(content, file.name))
    text = json.dumps(editing.parsed(content, file.name), indent=indent, ensure_ascii=False)
    return prose.encoded(f"{text}\n", content)


def _committed(file: SettingsFile) -> _Original | None:
    """The newest version without us, as it would be checked out."""
    repo = file.repo
    for commit in history.commits(repo, "HEAD", paths=[file.real_name], most=_MOST_VERSIONS):
        shown = repo.attempt("cat-file", "--filters", f"{commit}:{file.real_name}")
        if shown.returncode:
            return None
        if _holds_us(file, shown.stdout):
            continue
        forms = [shown.stdout]
        if file.name.endswith(".json"):
            forms.append(_laid_out_by_the_release(file, shown.stdout))
        return _Original(shown.stdout, [file.with_us(form) for form in forms])
    return None


def _candidates(file: SettingsFile) -> Iterator[_Original]:
    """The likeliest first. A worktree may have a copy of the main one's untracked file."""
    if record := record_of(file):
        yield _recorded(file, record)
    with suppress(BadInput):  # a version that does not parse says nothing
        if original := _committed(file):
            yield original
    if file.repo.is_linked and (record := record_of(file, file.repo.common_dir)):
        yield _recorded(file, record)


def without_us(file: SettingsFile) -> bytes | None:
    """The original if only our entries have changed since; else the file with those taken out."""
    content = file.content()
    if not content:
        return content
    record = record_of(file)
    is_known_by_record = record is not None and not file.is_signed(record.after)
    if not file.is_signed(content) and not is_known_by_record:
        return content
    guesses = []
    for original in _candidates(file):
        before = original.content or b""
        left = file.stripped(content, before)
        if any(left == file.stripped(form, before) for form in original.with_us):
            return original.content
        guesses.append(left)
    if not guesses:
        guesses.append(file.stripped(content))
    return guesses[0] or None
