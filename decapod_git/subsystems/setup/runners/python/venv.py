"""The shell steps that make and fill a checkout's `.venv`."""

import posixpath
import shlex
import shutil
from collections.abc import Sequence
from typing import NamedTuple

PYTHON = ".venv/bin/python"
PIP = f"{PYTHON} -m pip install -q"
# `venv --clear` would follow a link, and empty the environment that it leads to.
REMOVE = "rm -rf .venv"
IGNORE = "echo '*' > .venv/.gitignore"
CREATE = [REMOVE, "python3 -m venv .venv", IGNORE]
ACTIVE = 'VIRTUAL_ENV="$PWD/.venv" PATH="$PWD/.venv/bin:$PATH"'
TOOLS = ".venv-tools"
SITE = '"$(echo .venv/lib/python*/site-packages)"'
# With its dependencies as they were at its release, since newer ones have broken it.
_REQUIREMENT = {"pdm": "'pdm[locked]'"}


class Install(NamedTuple):
    """`steps` leave a `.venv`, to which the command `add` can add packages."""

    steps: list[str]
    source: str
    add: str = PIP
    # Whether the project's own code is installed, as editable.
    has_the_project: bool = True
    gaps: Sequence[str] = ()


def tool(name: str) -> tuple[list[str], str]:
    """The steps that provide a program, and how to call it. One that is not on PATH is fetched."""
    if shutil.which(name):
        return [], name
    steps = [
        f"python3 -m venv {TOOLS}",
        f"echo '*' > {TOOLS}/.gitignore",
        f"{TOOLS}/bin/python -m pip install -q {_REQUIREMENT.get(name, name)}",
    ]
    return steps, f"{TOOLS}/bin/{name}"


def folder(setup_in: str) -> str:
    """Where the environment is, from a project whose `setup` runs in that folder."""
    return posixpath.normpath(f"{setup_in}/.venv")


def options(flag: str, values: Sequence[str]) -> str:
    """Each value after the flag, with a space in front."""
    return "".join(f" {flag} {shlex.quote(value)}" for value in values)


def editable(folders: Sequence[str]) -> str:
    return options("-e", [one if one.startswith(".") else f"./{one}" for one in folders])


def leaving_no_lockfile(lockfile: str, locked: str, unlocked: str) -> str:
    """For a project that commits none: one that was left would be in the way, and go stale."""
    return f"if [ -f {lockfile} ]; then {locked}; else {unlocked} && rm -f {lockfile}; fi"
