"""A diff for a person to read, file by file, and of bounded size."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from decapod_git.git import history
from decapod_git.git.history import FileChange
from decapod_git.git.repo import Repo

MOST_FILES = 500
MOST_FILE_BYTES = 2 << 20
MOST_BYTES_READ = 32 << 20


class FilePatch(NamedTuple):
    """`left_out` says why `text` is empty, if it is."""

    path: str
    old_path: str | None = None
    added: int = 0
    removed: int = 0
    text: str = ""
    left_out: str | None = None


def _blobs(file: FileChange) -> list[str]:
    entries = [entry for entry in (file.old, file.new) if entry and not history.is_submodule(entry)]
    return [entry.partition(" ")[2] for entry in entries]


def _is_binary(content: bytes) -> bool:
    """Git goes by a NUL byte alone, with which a comment could hide a source file."""
    if b"\0" not in content:
        return False
    try:
        content.decode()
    except UnicodeDecodeError:
        return True
    return False


def _reasons_to_leave_out(repo: Repo, files: Sequence[FileChange]) -> Iterator[str | None]:
    bytes_read = 0
    for number, file in enumerate(files):
        if number >= MOST_FILES or bytes_read > MOST_BYTES_READ:
            yield "the change is too large"
            continue
        blobs = _blobs(file)
        sizes = [info.size for info in repo.objects.info_many(blobs) if info]
        if max(sizes, default=0) > MOST_FILE_BYTES:
            yield f"over {MOST_FILE_BYTES >> 20} MiB"
            continue
        bytes_read += sum(sizes)
        contents = list(repo.objects.read_many(blobs))
        if any(_is_binary(content or b"") for content in contents):
            yield "binary"
        else:
            yield None


def _names(fields: Sequence[str]) -> Iterator[tuple[str, str | None]]:
    """The path and the path before a rename, from the output of `--name-status -z`."""
    remaining = iter(fields)
    for status in remaining:
        old_path = None
        if status.startswith("R"):
            old_path = next(remaining)
        yield next(remaining), old_path


def _sections(patch: str) -> list[str]:
    """One for each file. Git writes two, with one header, for a file that becomes a link."""
    by_header: dict[str, str] = {}
    for section in re.split(r"^(?=diff --git )", patch + "\n", flags=re.MULTILINE)[1:]:
        header = section.partition("\n")[0]
        by_header[header] = by_header.get(header, "") + section
    return list(by_header.values())


def _counted(path: str, old_path: str | None, text: str) -> FilePatch:
    signs = []
    is_in_hunk = False
    for line in text.split("\n"):
        if line.startswith(("@@", "diff --git ")):
            is_in_hunk = line.startswith("@@")
        elif is_in_hunk:
            signs.append(line[:1])
    return FilePatch(path, old_path, signs.count("+"), signs.count("-"), text)


def of(repo: Repo, old: str | None, new: str, files: Sequence[FileChange]) -> list[FilePatch]:
    """The patches of `files`, in their order, which also decides what a limit leaves out."""
    found = {}
    shown = []
    for file, reason in zip(files, _reasons_to_leave_out(repo, files), strict=True):
        if reason:
            found[file.path] = FilePatch(file.path, left_out=reason)
        else:
            shown.append(file.path)
    if shown:
        names = _names(history.name_status(repo, old, new, shown))
        sections = _sections(history.patch(repo, old, new, shown))
        for (path, old_path), text in zip(names, sections, strict=True):
            # A folder that took a shown file's name brings its files, left out or not.
            found.setdefault(path, _counted(path, old_path, text))
    return [found[file.path] for file in files if file.path in found]
