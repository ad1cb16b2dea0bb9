"""pytest: its command, what it pins, and the tests that its settings leave out."""

import posixpath
import re
import shlex
import shutil
import subprocess
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import Any

from decapod_git.subsystems.policy.model import Gate
from decapod_git.subsystems.setup import source_files
from decapod_git.subsystems.setup.runners.project import JUNIT_REPORT, Project, strings, table
from decapod_git.subsystems.setup.runners.python import layout
from decapod_git.subsystems.setup.runners.python.environment import Environment
from decapod_git.subsystems.setup.runners.python.manifest import read_ini
from decapod_git.text import some

PINS = [
    "**/tests/**",
    "**/test/**",
    "**/test_*.py",
    "**/*_test.py",
    "**/conftest.py",
    "pyproject.toml",
    "setup.cfg",
    "tox.ini",
    "**/pytest.ini",
    "**/.pytest.ini",
    "**/pytest.toml",
    "**/.pytest.toml",
    # Python or pytest would load any of these before the first test.
    "**/sitecustomize.py",
    "**/usercustomize.py",
    "**/pytest.py",
    "**/pytest/**",
    "**/_pytest/**",
    "**/*.dist-info/**",
    "**/*.egg-info/**",
]
# Every test is to have a result, even after a file that does not load or with `-x` in `addopts`.
TO_THE_END = "--continue-on-collection-errors --maxfail=0"
_READ_FROM_ABOVE = (
    "conftest.py",
    "pyproject.toml",
    "setup.cfg",
    "tox.ini",
    "pytest.ini",
    ".pytest.ini",
    "pytest.toml",
    ".pytest.toml",
)
_PLUGIN_OF_OPTION = {
    "--cov": "pytest-cov",
    "-n": "pytest-xdist",
    "--numprocesses": "pytest-xdist",
    "--timeout": "pytest-timeout",
}
_ONLY_REPORTS = r"--cov|--junit|--basetemp|--color|--durations|-[vq]+$|--verbose"
_TAKES_A_VALUE = (
    r"-[kmpcoWnr]|--(cov(-report|-config|-fail-under)?|junit-?xml|basetemp|color|durations"
    r"|ignore(-glob)?|deselect|rootdir|ds|tb)"
)


def settings(project: Project) -> dict[str, Any] | None:
    """From the file that pytest would choose in this folder. None if there is none."""
    for name in ("pytest.toml", ".pytest.toml"):
        if name in project.names:
            return table(project.toml(name), "pytest")
    for name in ("pytest.ini", ".pytest.ini"):
        if name in project.names:
            return table(read_ini(project.text(name)), "pytest")
    if own := table(project.toml("pyproject.toml"), "tool", "pytest"):
        return table(own, "ini_options") or own
    in_tox = read_ini(project.text("tox.ini")).get("pytest")
    return in_tox or read_ini(project.text("setup.cfg")).get("tool:pytest")


def _words(project: Project, key: str) -> list[str]:
    value = (settings(project) or {}).get(key, "")
    return strings(value) or str(value).split()


def is_named(project: Project) -> bool:
    files = ("pyproject.toml", "setup.cfg", "tox.ini")
    return settings(project) is not None or any("pytest" in project.text(name) for name in files)


def packages(project: Project, arguments: Sequence[str]) -> list[str]:
    """pytest, and the plugins without which it would refuse its own options."""
    options, _ = _split(arguments)
    words = " ".join(_words(project, "addopts") + options).split()
    plugins = {
        plugin
        for option, plugin in _PLUGIN_OF_OPTION.items()
        if any(word.startswith(option) for word in words)
    }
    return ["pytest", *sorted(plugins)]


def selection(command: str) -> str:
    """The `select` for a command that ends with pytest's options."""
    if TO_THE_END not in command:
        command = f"{command} {TO_THE_END}"
    # pytest names tests from its root, which it would otherwise seek from the files given.
    return f"{command} --rootdir=. {{files}}"


def _is_its_value(option: str, word: str) -> bool:
    """A plugin's long option is taken to have one, unless the word looks like a path of tests."""
    if word.startswith("-"):
        return False
    if re.fullmatch(_TAKES_A_VALUE, option):
        return True
    is_a_path = re.match(r"\.?/?(tests?|src|docs?)\b|\.$", word)
    return option.startswith("--") and "=" not in option and not is_a_path


def _split(arguments: Sequence[str]) -> tuple[list[str], list[str]]:
    """The options that bear on the result, and the paths."""
    options: list[str] = []
    paths = []
    rest = list(arguments)
    while rest:
        words = [rest.pop(0)]
        if not words[0].startswith("-"):
            paths += words
            continue
        if rest and _is_its_value(words[0], rest[0]):
            words.append(rest.pop(0))
        if not re.match(_ONLY_REPORTS, words[0]):
            options += words
    return options, paths


def _python_has_pytest() -> bool:
    command = ["/bin/sh", "-c", "python3 -c 'import pytest'"]
    return subprocess.run(command, cwd="/", capture_output=True).returncode == 0


def gate(project: Project, environment: Environment, arguments: Sequence[str]) -> Gate:
    """`arguments` are those that the project's own script gives to pytest."""
    program = f"{environment.python} -m pytest"
    if environment.source == "from PATH" and shutil.which("pytest") and not _python_has_pytest():
        program = "pytest"
    options, paths = _split(arguments)
    # An inner project has its own dependencies and settings, and so a gate of its own.
    inner = [one for one in layout.inner_projects(project) if layout.has_tests(project.at(one))]
    options += [f"--ignore={folder}" for folder in inner]
    run = " ".join([environment.prefix, program, "-q", *map(shlex.quote, options)])
    run += f" --junitxml={JUNIT_REPORT} {TO_THE_END}"
    select = selection(run)
    pinned = list(PINS)
    pinned += [
        f"**/{glob}"
        for glob in _words(project, "python_files")
        if "test" in glob and f"**/{glob}" not in PINS
    ]
    if settings(project) is None and project.above():
        # It takes the settings of a folder above, whose `testpaths` are not meant for here.
        run += " --rootdir=."
        paths = paths or ["."]
    run = " ".join([run, *map(shlex.quote, paths)])
    return Gate("tests", run, junit=JUNIT_REPORT, select=select, pinned=pinned)


def pinned_above(project: Project) -> list[str]:
    """With no settings of its own, it reads these from the folders above."""
    if settings(project) is not None:
        return []
    ways = map(project.way_to, project.above())
    return [f"{way}/{name}" for way in ways for name in _READ_FROM_ABOVE]


def _is_under(name: str, globs: Sequence[str]) -> bool:
    globs = [posixpath.normpath(glob) for glob in globs]
    return any(
        glob == "." or fnmatchcase(name, glob) or fnmatchcase(name, f"{glob}/*") for glob in globs
    )


def gaps(project: Project, arguments: Sequence[str]) -> list[str]:
    options, paths = _split(arguments)
    given = " ".join(_words(project, "addopts") + options)
    ignored = re.findall(r"--ignore(?:-glob)?[= ]['\"]?([^\s'\"]+)", given) + _words(
        project, "norecursedirs"
    )
    searched = paths or _words(project, "testpaths") or ["."]
    patterns = _words(project, "python_files") or ["test_*.py", "*_test.py"]
    left = []
    for name in layout.own(project, f"{layout.PYTEST_FILE}|{layout.UNITTEST_FILE}"):
        is_collected = _is_under(name, searched) and not _is_under(name, ignored)
        is_collected &= (
            name in searched
            or _is_under(posixpath.basename(name), patterns)
            or _is_under(name, patterns)
        )
        if is_collected or source_files.is_beside_the_product(name):
            continue
        if re.search(r"def test", project.text(name)):
            left.append(project.from_top(name))
    if not left or "--pyargs" in given:
        return []
    return [f"pytest's settings, such as `testpaths`, leave out these tests: {some(left)}."]
