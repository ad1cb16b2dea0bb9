"""pytest and unittest."""

import re
import shlex
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from decapod_git.subsystems.policy.model import OWN_OUTPUT, Gate, WorkspacePolicy
from decapod_git.subsystems.setup.runners.project import JUNIT_REPORT, Detected, Project

MARKS = r"pyproject\.toml|setup\.py|setup\.cfg|pytest\.ini|requirements\.txt"
_PYTEST_PINS = [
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
_UNITTEST_PINS = [
    "**/tests/**",
    "**/test/**",
    "**/test_*.py",
    "**/tests.py",
    # Python would load any of these before the first test.
    "**/sitecustomize.py",
    "**/usercustomize.py",
    "**/unittest.py",
    "**/unittest/**",
]
_PYTHON_LOCKS = {
    "uv.lock": ("uv", "uv sync --frozen --all-extras"),
    "poetry.lock": (
        "poetry",
        "env -u VIRTUAL_ENV POETRY_VIRTUALENVS_IN_PROJECT=true poetry install --no-interaction",
    ),
}
# Every test is to have a result, even after a file that does not load or with `-x` in `addopts`.
_TO_THE_END = "--continue-on-collection-errors --maxfail=0"
_PYTEST_FILE = r"(^|/)(test_[^/]*|[^/]*_test|conftest)\.py$"
_PYTEST_SETTINGS = r"(^|/)\.?pytest\.(ini|toml)$"
_UNITTEST_FILE = r"(^|/)(test_\w*|tests)\.py$"
_REQUIREMENTS = r"^([^/]*requirements[^/]*|requirements/[^/]*)\.(txt|in)$|^(setup\.py|Pipfile)$"
# A plain function or class, which unittest would pass over.
_ONLY_FOR_PYTEST = re.compile(r"pytest|^(async )?def test|^class Test\w*(\((object)?\))?:", re.M)
_MOST_PACKAGE_DEPTH = 4


class _Python(NamedTuple):
    """How to start the project's Python: `variables` go before `program`."""

    variables: str
    program: str
    source: str
    setup: str | None = None


def detect(project: Project) -> Detected | None:
    if start := _where_unittest_finds_all(project):
        return _unittest(project, start)
    if _configures_pytest(project) or project.matching(_PYTEST_FILE):
        return _pytest(project)
    return None


def _configures_pytest(project: Project) -> bool:
    if "pytest.ini" in project.names:
        return True
    settings = ("pyproject.toml", "setup.cfg", "tox.ini")
    return any("pytest" in project.text(name) for name in settings)


def pytest_selection(command: str) -> str:
    """The `select` for a command that ends with pytest's options."""
    if _TO_THE_END not in command:
        command = f"{command} {_TO_THE_END}"
    # pytest names tests from its root, which it would otherwise seek from the files given.
    return f"{command} --rootdir=. {{files}}"


def _pytest(project: Project) -> Detected:
    python = _python(project)
    program = f"{python.program} -m pytest"
    if python.source == "from PATH" and shutil.which("pytest") and not _python_has_pytest():
        program = "pytest"
    run = f"{python.variables} {program} -q --junitxml={JUNIT_REPORT} {_TO_THE_END}"
    select = pytest_selection(run)
    gate = Gate("tests", run, junit=JUNIT_REPORT, select=select, pinned=list(_PYTEST_PINS))
    return Detected(gate, WorkspacePolicy(python.setup), f"pytest, {python.source}")


def _where_unittest_finds_all(project: Project) -> str | None:
    """The folder to discover from, if nothing speaks of pytest and every test is unittest's."""
    tests = project.matching(_UNITTEST_FILE)
    if _configures_pytest(project) or project.matching(_PYTEST_SETTINGS):
        return None
    if not set(project.matching(_PYTEST_FILE)) <= set(tests):
        return None
    if any("pytest" in project.text(name) for name in project.matching(_REQUIREMENTS)):
        return None
    names = set(project.names)
    starts = {_folder_above_its_packages(test, names) for test in tests}
    if len(starts) != 1:
        return None
    texts = [project.text(test) for test in tests]
    if any(_ONLY_FOR_PYTEST.search(text) for text in texts):
        return None
    if not any("unittest" in text for text in texts):
        return None
    return starts.pop()


def _folder_above_its_packages(file: str, names: set[str]) -> str:
    for folder in PurePosixPath(file).parents:
        if f"{folder}/__init__.py" not in names:
            return str(folder)
    return "."


def _unittest(project: Project, start: str) -> Detected:
    python = _python(project)
    run = f"{python.variables} {python.program} -m unittest discover -v"
    if start != ".":
        run += f" -s {shlex.quote(f'./{start}')}"
    # Given a file by its path, unittest names its tests differently, and stops if it cannot load.
    each_file = f'{run} -p "${{file##*/}}" || status=$?'
    select = f"status=0; for file in {{files}}; do {each_file}; done; exit $status"
    gate = Gate("tests", run, junit=OWN_OUTPUT, select=select, pinned=list(_UNITTEST_PINS))
    return Detected(gate, WorkspacePolicy(python.setup), f"unittest, {python.source}")


def _python(project: Project) -> _Python:
    python_path = _python_path(project.names)
    for lockfile, (tool, setup) in _PYTHON_LOCKS.items():
        if lockfile in project.names and shutil.which(tool):
            return _Python(python_path, ".venv/bin/python", f"set up from {lockfile}", setup)
    venv = _virtualenv(project.folder)
    variables = f'PATH="$DECAPOD_PRIMARY/{venv or ".venv"}/bin:$PATH" {python_path}'
    if venv:
        return _Python(variables, "python3", f"from the project's {venv}")
    return _Python(variables, "python3", "from PATH")


def _python_path(names: Sequence[str]) -> str:
    roots = [f"$PWD/{root}" for root in _source_roots(names)]
    folders = ":".join(["$PWD", *roots, "$PYTHONPATH"])
    return f'PYTHONPATH="{folders}"'


def _source_roots(names: Sequence[str]) -> list[str]:
    """The folders that hold the project's packages, so that tests find them with no install."""
    packages = {PurePosixPath(name).parent for name in names if name.endswith("/__init__.py")}
    roots = set()
    for package in packages:
        is_outermost = packages.isdisjoint(package.parents)
        if is_outermost and len(package.parts) <= _MOST_PACKAGE_DEPTH:
            roots.add(str(package.parent))
    if any(name.startswith("src/") and name.endswith(".py") for name in names):
        roots.add("src")
    usable = [root for root in roots if _can_hold_source(root)]
    return sorted(root for root in usable if not _is_inside_any(root, usable))


def _can_hold_source(folder: str) -> bool:
    if not re.fullmatch(r"[\w/-]+", folder):  # it goes into a shell command unquoted
        return False
    return not re.search("test|doc|example|bench", folder)


def _is_inside_any(folder: str, others: Sequence[str]) -> bool:
    return any(folder.startswith(f"{other}/") for other in others)


def _virtualenv(top: Path) -> str | None:
    for name in (".venv", "venv"):
        if (top / name / "bin" / "python").exists():
            return name
    return None


def _python_has_pytest() -> bool:
    command = ["/bin/sh", "-c", "python3 -c 'import pytest'"]
    return subprocess.run(command, cwd="/", capture_output=True).returncode == 0
