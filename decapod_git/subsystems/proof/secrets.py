"""Finding credentials in added lines. What is found is never repeated."""

import os
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from msgspec import Struct

from decapod_git.git import history
from decapod_git.git.repo import Repo
from decapod_git.secret_formats import ANY, is_marked, sightings, unmarked


class Secret(NamedTuple):
    path: str
    line: int
    kind: str

    def __str__(self) -> str:
        return f"{self.path}:{self.line} ({self.kind})"


class Found(Struct, frozen=True):
    """`marked` are those that a marker on the line, or on the one before, calls a false alarm."""

    secrets: list[Secret]
    marked: list[Secret]


def _is_marked_now(lines: Sequence[str], number: int, text: str, secret: str) -> bool:
    """A line of an earlier commit may have been marked, moved or removed since."""
    if lines[number - 1 : number] == [text]:
        return is_marked(lines, number)
    places = [place for place, line in enumerate(lines, 1) if secret in line]
    return any(is_marked(lines, place) for place in places)


def in_text(path: str, text: str) -> list[Secret]:
    """Those in a text that is meant to be added to `path`."""
    return [Secret(path, number, kind) for number, kind in unmarked(text)]


def in_commits(repo: Repo, old: str | None, new: str | None) -> Found:
    """With no `new`, in what is staged."""

    @cache
    def lines_now(path: str) -> list[str]:
        if new:
            content = repo.objects.read(f"{new}:{path}") or b""
        else:
            content = repo.attempt("cat-file", "blob", f":0:{path}").stdout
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
        for kind, secret, _ in sightings(text):
            was_marked = is_marked(as_added, len(as_added))
            if was_marked or _is_marked_now(lines_now(path), number, text, secret):
                marked[Secret(path, number, kind)] = None
            else:
                secrets[Secret(path, number, kind)] = None
    return Found(list(secrets), list(marked))
