"""How a project says that its tests are run: in tox, nox, hatch or pdm."""

import posixpath
import re
import shlex
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from decapod_git.subsystems.setup.runners.python.venv import Install

# A TOML file's name, then the keys that lead to a list of requirements in it.
TomlList = tuple[str, ...]

_NO_TEST = re.compile(
    r"coverage|coveralls|codecov|flake8|ruff|black|isort|mypy|pyright|pylint|pre-commit|pip|uv"
    r"|check-manifest|twine|sphinx-build|pycodestyle|pyflakes|echo|mkdir|rm|-c|-V|--version"
)
_COVERAGE_OPTIONS_WITH_A_VALUE = ("--source", "--rcfile", "--omit", "--include", "--data-file")


class Task(NamedTuple):
    """With no field given, the project says nothing."""

    tool: str | None = None
    # Each command's words, as `plain` gives them. None if only the tool can tell them.
    commands: Sequence[Sequence[str]] | None = ()
    # Values are the shell's text.
    variables: Mapping[str, str] = {}
    # The command that has the tool itself run the tests, and the steps that provide the tool.
    run: str = ""
    steps: Sequence[str] = ()
    # If so, one report holds all that the tool runs.
    runs_pytest_once: bool = False
    pinned: Sequence[str] = ()
    gaps: Sequence[str] = ()
    # What it installs. With `install`, the tool does so itself.
    install: Install | None = None
    requirements: Sequence[str] = ()
    lists: Sequence[TomlList] = ()
    extras: Sequence[str] = ()
    groups: Sequence[str] = ()


def plain(words: Sequence[str]) -> list[str]:
    """The command without `python -m` or `coverage run` in front: `pytest -x`, `runtests.py`."""
    words = list(words)
    while words:
        first = posixpath.basename(words[0])
        if re.fullmatch(r"python[\d.]*|-[bBIuEs]*m|-[bBIuEs]+|-[WX].+", first):
            del words[0]
        elif first in ("-W", "-X"):
            del words[:2]
        elif first == "coverage" and words[1:2] == ["run"]:
            del words[:2]
            while words and words[0].startswith("-") and words[0] != "-m":
                del words[: 1 + (words[0] in _COVERAGE_OPTIONS_WITH_A_VALUE)]
        elif first in ("pytest", "py.test"):
            return ["pytest", *words[1:]]
        else:
            break
    return words


def commands_in(lines: Sequence[str]) -> list[list[str]] | None:
    """Those that may run tests. None if one has a placeholder, or needs a shell."""
    found = []
    for line in lines:
        try:
            words = plain(shlex.split(line, comments=True))
        except ValueError:
            return None
        if not words or _NO_TEST.fullmatch(words[0]):
            continue
        if any(
            re.search(r"[{}$]|^[|&;<>]", word)
            for word in words
            if not word.startswith(("--cov", "--junit", "--basetemp"))
        ):
            return None
        found.append(words)
    return found


def shell_values(variables: Mapping[str, object], root: str) -> dict[str, str]:
    """Those that need no placeholder but `root`, which stands for the project's folder."""
    found = {}
    for name, value in variables.items():
        parts = re.split(root, str(value))
        is_plain = re.fullmatch(r"[A-Za-z_]\w*", name) and not any("{" in part for part in parts)
        if is_plain and not name.startswith(("COV", "PIP_", "UV_", "PYTEST_ADDOPTS")):
            found[name] = '"$PWD"'.join(shlex.quote(part) if part else "" for part in parts)
    return found


def runs_pytest_once(lines: Sequence[str]) -> bool:
    """With no report of its own, which would take the place of ours."""
    runs = [line for line in lines if plain(line.replace("'", "").split())[:1] == ["pytest"]]
    return len(runs) == 1 and "--junit" not in runs[0]
