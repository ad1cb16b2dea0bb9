"""Checking a node's sources when it is made, and noticing when cited text has since changed."""

import codecs
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from blake3 import blake3

from decapod_git.errors import BadInput
from decapod_git.git import workfiles
from decapod_git.git.repo import Repo
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.federation import stores
from decapod_git.subsystems.federation.model import Node, Pin
from decapod_git.subsystems.federation.stream import FEDERATION
from decapod_git.text import one_line

_MOST_FILE_BYTES = 16 << 20
_MOST_FILES_SEARCHED = 2000
_FORMS = "file:PATH[#L3-L9], commit:REV, event:ID, url:... or cmd:..."
_KINDS = ("file", "commit", "event", "url", "cmd")
# A command or a URL may hold commas of its own.
_BETWEEN_SOURCES = r"(?i),(?=\s*(?:file|commit|event|url|cmd):)"
_FILE_AND_LINES = r"(?is)(.*?)(?:#L(\d{1,9})(?:-L?(\d{1,9}))?)?"


def _bad(source: str, problem: str) -> BadInput:
    return BadInput("bad_source", f"The source `{one_line(source)}` {problem}.")


def _split(given: Sequence[str]) -> list[str]:
    sources = []
    for text in given:
        sources += [part.strip() for part in re.split(_BETWEEN_SOURCES, text)]
    return [source for source in sources if source]


def resolve(caller: Caller, given: Sequence[str], *, personal: bool) -> tuple[list[str], list[Pin]]:
    """The sources in the form that is stored, and the pins of those that are files."""
    sources = []
    pins = []
    for source in _split(given):
        kind, _, rest = source.partition(":")
        kind = kind.strip().lower()
        rest = rest.strip()
        if not rest or kind not in _KINDS:
            raise _bad(source, f"is not of the form {_FORMS}".removesuffix("."))
        if kind == "file":
            pin = _pin(caller, source, rest, personal)
            pins.append(pin)
            rest = pin.source.removeprefix("file:")
        elif kind == "commit":
            rest = caller.clone.repo.commit_of(rest) or ""
        elif kind == "event":
            rest = _event(caller, source, rest, personal)
        if not rest:
            raise _bad(source, f"names no {kind} that is here")
        sources.append(f"{kind}:{rest}")
    return list(dict.fromkeys(sources)), list(dict.fromkeys(pins))


def _event_ids(caller: Caller, personal: bool) -> Iterator[str]:
    if personal:
        for entry in stores.personal(caller).ledger.newest_first(FEDERATION):
            yield entry.id
    for stream in caller.clone.streams():
        for entry in caller.clone.ledger.newest_first(stream):
            yield entry.id


def _event(caller: Caller, source: str, given: str, personal: bool) -> str:
    """The whole id of the event, or "" if there is none."""
    digits = re.sub("^[tn]-", "", given.lower())
    if not re.fullmatch("[0-9a-f]{8,64}", digits):
        problem = "needs at least 8 hex digits of an id, as `todo log` and `audit` give with --json"
        raise _bad(source, problem)
    for event_id in _event_ids(caller, personal):
        if event_id.startswith(digits):
            return event_id
    return ""


def _lines(content: bytes) -> list[bytes]:
    """The same however the file was saved."""
    return content.removeprefix(codecs.BOM_UTF8).splitlines()


def _hash(lines: Sequence[bytes]) -> str:
    return blake3(b"\n".join(lines)).hexdigest()


def _read(top: Path, name: str) -> bytes | None:
    """A file's content. The name may come from another clone, and must not lead outside."""
    if "\0" in name:
        return None
    path = top / name
    if not path.is_file() or not Path(os.path.realpath(path)).is_relative_to(top):
        return None
    if path.stat().st_size > _MOST_FILE_BYTES:
        return None
    return path.read_bytes()


def _name_of(repo: Repo) -> str:
    """How a personal node's pin says which repository its file is in."""
    return ascii(repo.common_dir.as_posix())


def _pin(caller: Caller, source: str, given: str, personal: bool) -> Pin:
    repo = caller.clone.repo
    cited = re.fullmatch(_FILE_AND_LINES, given)
    assert cited
    typed_path, typed_first, typed_last = cited.groups()
    name = caller.name_in_repository(typed_path)
    content = None
    if name is not None:
        content = _read(repo.path, name)
    if name is None or content is None:
        problem = f"is not a file of this repository, of at most {_MOST_FILE_BYTES >> 20} MiB"
        raise _bad(source, problem)
    lines = _lines(content)
    since = None
    if head := repo.commit_of("HEAD"):
        since = caller.clone.trunk.base_of(head)
    repository = _name_of(repo) if personal else None
    if not typed_first:
        return Pin(f"file:{name}", name, _hash(lines), since=since, repository=repository)

    first = int(typed_first)
    last = int(typed_last or typed_first)
    if not 1 <= first <= last <= len(lines):
        raise _bad(source, f"names lines that {name} does not have; it has {len(lines)}")
    text = lines[first - 1 : last]
    shown = f"file:{name}#L{first}"
    if typed_last:
        shown += f"-L{last}"
    return Pin(shown, name, _hash(text), len(text), _hash(text[:1]), since, repository)


def _holds(content: bytes | None, pin: Pin) -> bool:
    if content is None:
        return False
    lines = _lines(content)
    if pin.lines is None:
        return _hash(lines) == pin.hash
    starts = (number for number, line in enumerate(lines) if _hash([line]) == pin.first_line)
    return any(_hash(lines[start : start + pin.lines]) == pin.hash for start in starts)


class Staleness:
    """Finds the sources whose text is gone from the files of the caller's worktree."""

    def __init__(self, clone: Clone) -> None:
        self._clone = clone
        self._changed_since: dict[str | None, list[str]] = {}

    def _paths_to_search(self, pin: Pin) -> Iterator[str]:
        """The cited file, and then those that the text may have moved to."""
        yield pin.path
        if pin.since not in self._changed_since:
            changed = workfiles.changed_since(self._clone.repo, pin.since)
            self._changed_since[pin.since] = changed[:_MOST_FILES_SEARCHED]
        yield from self._changed_since[pin.since]

    def _is_stale(self, pin: Pin) -> bool:
        try:
            repo = self._clone.repo
        except BadInput:  # a personal node, read outside any repository
            return False
        if not repo.has_worktree or pin.repository not in (None, _name_of(repo)):
            return False
        return not any(_holds(_read(repo.path, name), pin) for name in self._paths_to_search(pin))

    def of(self, node: Node) -> list[str]:
        """The sources whose text is no longer anywhere to be found."""
        return [pin.source for pin in node.pins if self._is_stale(pin)]
