"""Finding credentials in added lines. What is found is never repeated."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from decapod_git.git import history
from decapod_git.git.repo import Repo

MARKER = "decapod:allow-secret"
# Each is valid both for Python and as a POSIX extended regex, in which git does a first search.
_FORMATS = {
    "private key": (
        r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY( BLOCK)?-----|PuTTY-User-Key-File-[0-9]:"
    ),
    "AWS access key": r"(AKIA|ASIA)[A-Z0-9]{16}",
    "GitHub token": r"gh[pousr]_[A-Za-z0-9]{36}|github_pat_[A-Za-z0-9_]{50}",
    "GitLab token": r"glpat-[A-Za-z0-9_-]{20}",
    "Slack token": r"xox[abeprs]-[0-9]{8}[A-Za-z0-9-]{10}",
    "Stripe key": r"[sr]k_live_[A-Za-z0-9]{20}",
    "Google API key": r"AIza[A-Za-z0-9_-]{35}",
    "Anthropic or OpenAI key": r"sk-(ant|proj|svcacct)-[A-Za-z0-9_-]{40}",
    "npm token": r"npm_[A-Za-z0-9]{36}",
    "PyPI token": r"pypi-AgE[A-Za-z0-9_-]{50}",
    "Hugging Face token": r"hf_[A-Za-z]{34}",
}
ANY = "|".join(_FORMATS.values())


class Secret(NamedTuple):
    path: str
    line: int
    kind: str

    def __str__(self) -> str:
        return f"{self.path}:{self.line} ({self.kind})"


class Found(NamedTuple):
    """`marked` are those that a marker on the line, or on the one before, calls a false alarm."""

    secrets: list[Secret]
    marked: list[Secret]


def _matches(text: str) -> Iterator[tuple[str, str]]:
    for kind, pattern in _FORMATS.items():
        for match in re.finditer(f"(?<![A-Za-z0-9])(?:{pattern})", text):
            if not match[0].endswith("EXAMPLE"):  # as in AWS's own documentation
                yield kind, match[0]


def kind_in(text: str) -> str | None:
    for kind, _ in _matches(text):
        return kind
    return None


def _is_marked(lines: Sequence[str], number: int) -> bool:
    return any(MARKER in line.lower() for line in lines[max(0, number - 2) : number])


def _is_marked_now(lines: Sequence[str], number: int, text: str, secret: str) -> bool:
    """A line of an earlier commit may have been marked, moved or removed since."""
    if lines[number - 1 : number] == [text]:
        return _is_marked(lines, number)
    places = [place for place, line in enumerate(lines, 1) if secret in line]
    return any(_is_marked(lines, place) for place in places)


def in_text(path: str, text: str) -> list[Secret]:
    """Those in a text that is meant to be added to `path`."""
    lines = text.split("\n")
    found = []
    for number, line in enumerate(lines, 1):
        if not _is_marked(lines, number):
            found += [Secret(path, number, kind) for kind, _ in _matches(line)]
    return found


def in_commits(repo: Repo, old: str | None, new: str | None) -> Found:
    """With no `new`, in what is staged."""

    @cache
    def lines_now(path: str) -> list[str]:
        content = repo.objects.read(f"{new or ':0'}:{path}") or b""
        return os.fsdecode(content).split("\n")

    secrets: dict[Secret, None] = {}
    marked: dict[Secret, None] = {}
    previous_place = None
    previous_text = ""
    for path, number, text in history.added_lines(repo, old, new, ANY):
        as_added = [text]
        if previous_place == (path, number - 1):
            as_added.insert(0, previous_text)
        previous_place = (path, number)
        previous_text = text
        for kind, secret in _matches(text):
            was_marked = _is_marked(as_added, len(as_added))
            if was_marked or _is_marked_now(lines_now(path), number, text, secret):
                marked[Secret(path, number, kind)] = None
            else:
                secrets[Secret(path, number, kind)] = None
    return Found(list(secrets), list(marked))
