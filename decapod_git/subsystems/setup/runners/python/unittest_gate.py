"""unittest, for a project in which it would find every test."""

import re
import shlex

from decapod_git.subsystems.policy.model import OWN_OUTPUT, Gate
from decapod_git.subsystems.setup.runners.project import Project
from decapod_git.subsystems.setup.runners.python import layout, pytest_gate
from decapod_git.subsystems.setup.runners.python.environment import Environment

PINS = [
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
_ONLY_PYTEST_READS = r"(^|/)(conftest\.py|\.?pytest\.(ini|toml))$"
_REQUIREMENTS = r"^([^/]*requirements[^/]*|requirements/[^/]*)\.(txt|in)$|^(setup\.py|Pipfile)$"
# A plain function or class, which unittest would pass over.
_ONLY_FOR_PYTEST = re.compile(r"pytest|^(async )?def test|^class Test\w*(\((object)?\))?:", re.M)


def test_files(project: Project) -> list[str]:
    return layout.own(project, f"{layout.UNITTEST_FILE}|^test\\.py$")


def needs_pytest(project: Project) -> bool:
    """Whether there is a test that only pytest would find, or could run."""
    tests = test_files(project)
    only_for_pytest = set(layout.own(project, layout.PYTEST_FILE)).difference(tests)
    if only_for_pytest or layout.own(project, _ONLY_PYTEST_READS):
        return True
    return any(map(_ONLY_FOR_PYTEST.search, project.texts(tests)))


def start_folder(project: Project) -> str | None:
    """The folder to discover from, if nothing speaks of pytest and every test is unittest's."""
    if pytest_gate.is_named(project) or needs_pytest(project):
        return None
    if any("pytest" in project.text(name) for name in project.matching(_REQUIREMENTS)):
        return None
    tests = test_files(project)
    names = set(project.names)
    starts = {layout.folder_above_its_packages(test, names) for test in tests}
    if len(starts) != 1 or not any("unittest" in project.text(test) for test in tests):
        return None
    return starts.pop()


def selection(run: str) -> str:
    """Given a file's path, unittest names its tests differently, and stops if it cannot load."""
    each_file = f'{run} -p "${{file##*/}}" || status=$?'
    return f"status=0; for file in {{files}}; do {each_file}; done; exit $status"


def gate(environment: Environment, start: str) -> Gate:
    run = f"{environment.prefix} {environment.python} -m unittest discover -v"
    if start != ".":
        run += f" -s {shlex.quote(f'./{start}')}"
    return Gate("tests", run, junit=OWN_OUTPUT, select=selection(run), pinned=list(PINS))
