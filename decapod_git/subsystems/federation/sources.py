"""Checking a node's sources when it is made, and noticing when cited text has since changed."""

import codecs
import os
import re
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

from blake3 import blake3

from decapod_git.errors import BadInput
from decapod_git.git import workfiles
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.federation import stores
from decapod_git.subsystems.federation.model import Node, Pin
from decapod_git.subsystems.federation.stream import FEDERATION
from decapod_git.subsystems.session import Session
from decapod_git.text import one_line

_MOST_FILE_BYTES = 16 << 20
_MOST_FILES_SEARCHED = 2000
_FORMS = "file:PATH[#L3-L9], commit:REV, event:ID, url:... or cmd:..."


def _bad(source: str, problem: str) -> BadInput:
    return BadInput("bad_source", f"The source `{one_line(source)}` {problem}.")


def resolve(caller: Caller, given: Sequence[str], *, personal: bool) -> tuple[list[str], list[Pin]]:
    """The sources in the form that is stored, and the pins of those that are files."""
    sources, pins = [], []
    # A command or a URL may hold commas of its own.
    for source in (
        part.strip()
        for text in given
        for part in re.split(r"(?i),(?=\s*(?:file|commit|event|url|cmd):)", text)
    ):
        kind, _, rest = (part.strip() for part in source.partition(":"))
        if not source:
            continue
        if not rest or kind.lower() not in ("file", "commit", "event", "url", "cmd"):
            raise _bad(source, f"is not of the form {_FORMS}".removesuffix("."))
        match kind := kind.lower():
            case "file":
                pins.append(_pin(caller, source, rest, personal))
                rest = pins[-1].source.removeprefix("file:")
            case "commit":
                rest = caller.clone.repo.commit_of(rest) or ""
            case "event":
                rest = _event(caller, source, rest, personal)
        if not rest:
            raise _bad(source, f"names no {kind} that is here")
        sources.append(f"{kind}:{rest}")
    return list(dict.fromkeys(sources)), list(dict.fromkeys(pins))


def _event(caller: Caller, source: str, given: str, personal: bool) -> str:
    digits = re.sub("^[tn]-", "", given.lower())
    if not re.fullmatch("[0-9a-f]{8,64}", digits):
        raise _bad(
            source,
            "needs at least 8 hex digits of an id, as `todo log` and `audit` give with --json",
        )
    entries = chain(
        stores.personal(caller).ledger.newest_first(FEDERATION) if personal else (),
        (
            entry
            for stream in caller.clone.streams()
            for entry in caller.clone.ledger.newest_first(stream)
        ),
    )
    return next((entry.id for entry in entries if entry.id.startswith(digits)), "")


def _lines(content: bytes) -> list[bytes]:
    """The same however the file was saved."""
    return content.removeprefix(codecs.BOM_UTF8).splitlines()


def _hash(lines: Sequence[bytes]) -> str:
    return blake3(b"\n".join(lines)).hexdigest()


def _read(top: Path, name: str) -> bytes | None:
    """The name may come from another clone, and must not lead out of the repository."""
    path = top / name if "\0" not in name else top
    inside = path.is_file() and Path(os.path.realpath(path)).is_relative_to(top)
    return path.read_bytes() if inside and path.stat().st_size <= _MOST_FILE_BYTES else None


def _pin(caller: Caller, source: str, given: str, personal: bool) -> Pin:
    repo = caller.clone.repo
    cited = re.fullmatch(r"(?is)(.*?)(?:#L(\d{1,9})(?:-L?(\d{1,9}))?)?", given)
    assert cited
    name = caller.name_in_repository(cited[1])
    if name is None or (content := _read(repo.path, name)) is None:
        raise _bad(
            source, f"is not a file of this repository, of at most {_MOST_FILE_BYTES >> 20} MiB"
        )
    lines, head = _lines(content), repo.commit_of("HEAD")
    since = head and caller.clone.trunk.base_of(head)
    where = ascii(repo.common_dir.as_posix()) if personal else None
    if not cited[2]:
        return Pin(f"file:{name}", name, _hash(lines), since=since, repository=where)
    first, last = int(cited[2]), int(cited[3] or cited[2])
    if not 1 <= first <= last <= len(lines):
        raise _bad(source, f"names lines that {name} does not have; it has {len(lines)}")
    text = lines[first - 1 : last]
    shown = f"file:{name}#L{first}" + f"-L{last}" * bool(cited[3])
    return Pin(shown, name, _hash(text), len(text), _hash(text[:1]), since, where)


def _holds(content: bytes | None, pin: Pin) -> bool:
    if content is None:
        return False
    lines = _lines(content)
    if pin.lines is None:
        return _hash(lines) == pin.hash
    starts = (number for number, line in enumerate(lines) if _hash([line]) == pin.first_line)
    return any(_hash(lines[start : start + pin.lines]) == pin.hash for start in starts)


class Staleness:
    """Judged by the files of the caller's worktree."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._changed_since: dict[str | None, list[str]] = {}

    def _places(self, pin: Pin) -> Iterator[str]:
        yield pin.path
        if pin.since not in self._changed_since:
            self._changed_since[pin.since] = workfiles.changed_since(self._session.repo, pin.since)[
                :_MOST_FILES_SEARCHED
            ]
        yield from self._changed_since[pin.since]

    def _is_stale(self, pin: Pin) -> bool:
        try:
            repo = self._session.repo
        except BadInput:  # a personal node, read outside any repository
            return False
        if not repo.has_worktree or pin.repository not in (None, ascii(repo.common_dir.as_posix())):
            return False
        return not any(_holds(_read(repo.path, name), pin) for name in self._places(pin))

    def of(self, node: Node) -> list[str]:
        """The sources whose text is no longer anywhere to be found."""
        return [pin.source for pin in node.pins if self._is_stale(pin)]
