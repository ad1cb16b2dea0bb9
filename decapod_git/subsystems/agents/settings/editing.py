"""Putting our entries into the bytes of a settings file, and taking them out. All else stays."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from pathlib import Path
from types import ModuleType

from decapod_git import prose
from decapod_git.errors import BadInput
from decapod_git.subsystems.agents.entries import Entry, Settings
from decapod_git.subsystems.agents.settings import json_text, plain_text


def _format_of(file: str) -> ModuleType:
    if file.endswith(".toml"):
        from decapod_git.subsystems.agents.settings import toml_text

        return toml_text
    if file.endswith(("ignore", ".js")):
        return plain_text
    return json_text


@contextmanager
def _naming(file: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, RecursionError) as error:
        raise BadInput("bad_file", f"{file} cannot be edited: {error}.") from None


def parsed(content: bytes, file: str) -> Settings:
    with _naming(file):
        settings: Settings = _format_of(file).parsed(prose.decoded(content, file))
    return settings


def read_if_usable(path: Path) -> Settings:
    """Empty if the file is absent or broken, which the agent that reads it reports by itself."""
    try:
        return parsed(path.read_bytes(), path.name)
    except (OSError, BadInput):
        return {}


def _rewritten(content: bytes, file: str, settings: Settings) -> bytes:
    if settings == parsed(content, file):
        return content
    text = _format_of(file).rewritten(prose.decoded(content, file), settings)
    if not text:
        return b""
    return prose.encoded(text, content)


def with_entries(content: bytes, file: str, entries: Sequence[Entry]) -> bytes:
    settings = parsed(content, file)
    with _naming(file):
        for entry in entries:
            entry.add(settings)
        return _rewritten(content, file, settings)


def without_entries(
    content: bytes, file: str, entries: Sequence[Entry], original: bytes | None = None
) -> bytes:
    """Empty if nothing is left. `original` is the file before they were added, if that is known."""
    settings = parsed(content, file)
    earlier = None if original is None else parsed(original, file)
    with _naming(file):
        for entry in entries:
            entry.remove(settings, earlier)
        return _rewritten(content, file, settings)


def outdated(content: bytes, file: str, entries: Sequence[Entry]) -> list[Entry]:
    """The entries that are missing, or are there in an older form."""
    settings = parsed(content, file)
    found = []
    for entry in entries:
        updated = deepcopy(settings)
        with _naming(file):
            entry.add(updated)
        if updated != settings:
            found.append(entry)
    return found


def is_signed(content: bytes, file: str, entries: Sequence[Entry]) -> bool:
    settings = parsed(content, file)
    return any(entry.is_signed(settings) for entry in entries)
