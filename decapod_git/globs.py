"""Matching paths and names against globs, with git's meaning.

As in .gitignore, `*`, `?` and `[...]` stay within a folder, `**` crosses folders, a backslash
escapes, a glob that ends in `/` matches only folders, and one that matches a folder matches all
under it. As in a pathspec, a glob also matches the path that it spells, such as `app/[id]`.

A path need not exist. It counts as a file unless it ends in `/`. One thing differs from
git: `?` and `[...]` take a whole character, where git takes one byte.
"""

import os
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import takewhile
from pathlib import Path

from decapod_git import wildmatch
from decapod_git.wildmatch import NEVER, SLASH, STAR

_SPECIAL = frozenset("*?[\\")
_MOST_COMPILED = 4096

# The regular expressions below are matched against the start of a path with a slash added.
_ANY_FOLDERS = "**"
_ONE_FOLDER = "(?:[^/]*+/)"
_ONE_NAME = "[^/]++/"
_IS_FOLDER = "(?=.)"


def matches(glob: str, path: str, *, anywhere: bool = True) -> bool:
    """Whether the glob matches the path or a folder above it.

    With `anywhere`, a glob with no slash before its end matches at any depth.
    """
    return _compiled((glob,), anywhere).match(path + "/") is not None


def matches_any(globs: Iterable[str], path: str) -> bool:
    """Whether any of the globs matches the path, from the top."""
    return bool(select(globs, [path]))


def select(globs: Iterable[str], paths: Iterable[str]) -> list[str]:
    """The paths that any of the globs matches from the top, in the order given."""
    match = _compiled(tuple(globs), False).match
    return [path for path in paths if match(path + "/")]


def select_typed(globs: Iterable[str], paths: Iterable[str]) -> list[str]:
    """As `select`, for paths that a user typed, any of which may be a folder yet to be made."""
    match = _compiled(tuple(globs), False).match
    return [path for path in paths if match(path + "//")]


def matches_name(glob: str, name: str) -> bool:
    """Whether the glob matches a whole name, as in `git branch --list`: `*` crosses `/`."""
    if _SPECIAL.isdisjoint(glob):
        return glob == name
    regex = wildmatch.with_gaps(wildmatch.tokens(glob), STAR, ".")
    return re.fullmatch(regex, name, re.DOTALL) is not None


def may_match_under(glob: str, folder: str) -> bool:
    """Whether it is worth looking in that folder for a match, from the top."""
    if f"{_spelled(glob)}/".startswith(f"{folder}/"):
        return True
    for step, name in zip(_steps(glob), folder.split("/"), strict=False):
        if step == _ANY_FOLDERS:
            return True
        if step != _IS_FOLDER and not re.match(step, name + "/", re.DOTALL):
            return False
    return True


def existing(top: Path, glob: str) -> list[str]:
    """The outermost paths on disk under `top` that the glob matches from there, sorted.

    Nothing in a `.git` is given. As in a shell, a glob with `**` follows no link to a folder.
    """
    return sorted(_existing_in(top, "", glob))


def _existing_in(top: Path, folder: str, glob: str) -> Iterator[str]:
    try:
        entries = list(os.scandir(top / folder))
    except (PermissionError, FileNotFoundError):
        return
    for entry in entries:
        if entry.name == ".git":
            continue
        path = os.path.join(folder, entry.name)
        is_folder = os.path.isdir(entry)
        candidate = path
        if is_folder and glob.endswith("/"):
            candidate += "/"
        if matches(glob, candidate, anywhere=False):
            yield path
        elif entry.is_symlink() and "**" in glob:
            continue
        elif is_folder and may_match_under(glob, path):
            yield from _existing_in(top, path, glob)


def escape(path: str) -> str:
    """The glob that matches just this path."""
    return re.sub(r"[*?\[\\]", r"\\\g<0>", path)


def first_folder(glob: str) -> str:
    """The name that every path in this scope begins with, or "" if there is none."""
    first = as_pathspec(glob).partition("/")[0]
    return first if _SPECIAL.isdisjoint(first) else ""


def landmark(glob: str) -> str:
    """One of the `landmarks` of every path in this scope, as telling as can be.

    It is the plain names that the scope begins with, or else `**/` and its last plain name.
    """
    names = as_pathspec(glob).split("/")
    if leading := list(takewhile(_SPECIAL.isdisjoint, names)):
        return "/".join(leading)
    # A slash may be within brackets, or escaped, so what lies between two need not be a name.
    if "[" in glob or "\\" in glob:
        return ""
    plain = list(filter(_SPECIAL.isdisjoint, names))
    if plain:
        return f"**/{plain[-1]}"
    return ""


def landmarks(path: str) -> set[str]:
    """The path and each folder above it, each of its names after `**/`, and the empty text."""
    names = path.split("/")
    found = {""}
    for depth, name in enumerate(names, 1):
        found.add("/".join(names[:depth]))
        found.add(f"**/{name}")
    return found


def may_match_any(glob: str, paths: Iterable[str]) -> bool:
    """False if the paths lack some of its plain text. This is far quicker than compiling it."""
    before_any_class = re.split(r"[\[\\]", _spelled(glob))[0]
    every_path = "\0".join(paths)
    return all(text in every_path for text in re.split(r"[*?/]", before_any_class))


def as_pathspec(glob: str) -> str:
    """A scope as a glob from the top. It has no slash at its end, so it may match a file too."""
    spelled = _spelled(glob)
    if not spelled:
        return "**"
    if _floats(glob):
        return f"**/{spelled}"
    return spelled


def rough_pathspecs(globs: Iterable[str]) -> list[str]:
    """Pathspecs that match at least what the globs do from the top, so that git can list less."""
    return sorted({_rough_pathspec(glob) for glob in globs})


def _rough_pathspec(glob: str) -> str:
    spelled = _spelled(glob)
    if spelled and _SPECIAL.isdisjoint(spelled):
        return f":(top,literal){spelled}"
    before_any_class = re.split(r"[\[\\]", spelled)[0]
    plain_texts = re.split(r"[*?]", before_any_class)
    folder = plain_texts[0].rpartition("/")[0]
    if folder:
        return f":(top,literal){folder}"
    longest = max((text.strip("/") for text in plain_texts), key=len)
    return f":(top)*{longest}*"


def _spelled(glob: str) -> str:
    """The glob without `./`, and without slashes that are doubled or at either end."""
    return "/".join(name for name in glob.split("/") if name not in ("", "."))


def _floats(glob: str) -> bool:
    """Whether .gitignore would match it at any depth."""
    return "/" not in glob.rstrip("/")


@lru_cache(_MOST_COMPILED)
def _steps(glob: str) -> tuple[str, ...]:
    """For each name in the glob, _ANY_FOLDERS or a regular expression that takes its slash too."""
    spelled = _spelled(glob)
    if not spelled:
        return ()
    steps = [_step(name) for name in wildmatch.split(wildmatch.tokens(spelled), SLASH)]
    if glob.endswith("/"):
        if steps[-1] == _ANY_FOLDERS:
            steps.append(_ONE_NAME)
        steps.append(_IS_FOLDER)
    elif steps[-1] == _ANY_FOLDERS:
        steps[-1] = _IS_FOLDER
    return tuple(steps)


def _step(name: list[str]) -> str:
    if name == [STAR]:
        return _ONE_NAME
    if set(name) == {STAR}:
        return _ANY_FOLDERS
    return wildmatch.file_name_regex(name) + "/"


@lru_cache(_MOST_COMPILED)
def _compiled(globs: tuple[str, ...], anywhere: bool) -> re.Pattern[str]:
    from_top = []
    at_any_depth = []
    for glob in globs:
        steps = _steps(glob)
        if anywhere and _floats(glob):
            steps = (_ANY_FOLDERS, *steps)
        if steps[:1] == (_ANY_FOLDERS,) and _ANY_FOLDERS not in steps[1:]:
            at_any_depth.append("".join(steps[1:]))
        else:
            from_top.append(wildmatch.with_gaps(steps, _ANY_FOLDERS, _ONE_FOLDER))
        if "[" in glob or "\\" in glob:
            from_top.append(_spelled_regex(glob))
    if at_any_depth:
        # These share one walk down the path.
        from_top.append(f"{_ONE_FOLDER}*(?:{'|'.join(at_any_depth)})")
    return re.compile("|".join([*from_top, NEVER]), re.DOTALL)


def _spelled_regex(glob: str) -> str:
    regex = re.escape(_spelled(glob)) + "/"
    if glob.endswith("/"):
        regex += _IS_FOLDER
    return regex
