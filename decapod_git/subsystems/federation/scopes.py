"""Checking a node's scope as it was typed.

A decision cannot be edited, so a scope that would bind nothing must not pass in silence.
"""

import os
import re
from collections.abc import Sequence

from decapod_git import globs
from decapod_git.errors import BadInput
from decapod_git.git import workfiles
from decapod_git.git.repo import Repo
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.text import one_line


def resolve(caller: Caller, given: Sequence[str], *, personal: bool) -> tuple[list[str], list[str]]:
    """The globs in the form that is stored, and a note for each that matches no file."""
    scope = list(dict.fromkeys(_checked(caller, glob, personal) for glob in given))
    notes = []
    for glob in scope:
        if not personal and _matches_nothing(caller.clone.repo, glob):
            notes.append(f"No file matches the scope `{one_line(glob)}` yet.")
    return scope, notes


def _checked(caller: Caller, glob: str, personal: bool) -> str:
    if re.search(r"[\\{}]|^!", glob):
        message = f"`{one_line(glob)}` is no scope: write globs with `/`, without braces or `!`."
        raise BadInput("bad_params", message)
    if not personal:
        glob = _from_the_top(caller, glob)
    if ".." in glob.split("/"):
        message = f"A scope is inside the repository, and `{one_line(glob)}` is not."
        raise BadInput("bad_params", message)
    return glob


def _from_the_top(caller: Caller, glob: str) -> str:
    """Rewrite a glob that is absolute, or relative to where the caller stands."""
    top = caller.clone.repo.path
    if not glob.startswith(("./", "../", f"{top}/")):
        return glob
    name = os.path.relpath(caller.path(glob), top)
    if name == ".":
        return "**"
    if "/" in name or name == "..":
        return name
    return f"/{name}"  # without a slash it would match at any depth


def _matches_nothing(repo: Repo, glob: str) -> bool:
    return repo.has_worktree and not workfiles.has_any(repo, globs.as_pathspec(glob))
