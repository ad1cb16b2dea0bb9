"""Choosing a Python project's runner. It is called directly wherever that does the same."""

from collections.abc import Sequence

from msgspec.structs import replace

from decapod_git.subsystems.policy.model import Gate, WorkspacePolicy
from decapod_git.subsystems.setup.runners.project import JUNIT_REPORT, Detected, Project
from decapod_git.subsystems.setup.runners.python import (
    django,
    environment,
    layout,
    nox,
    pytest_gate,
    scripts,
    siblings,
    tox,
    unittest_gate,
    venv,
)
from decapod_git.subsystems.setup.runners.python.environment import Environment
from decapod_git.subsystems.setup.runners.python.task import Task

MARKS = layout.MARKS
_TASK_READERS = (tox.read, scripts.hatch, scripts.pdm, nox.read)
_LOCKFILE = r"^(uv|poetry|pdm|Pipfile)\.lock$"


def detect(project: Project) -> Detected | None:
    if not _may_have_tests(project):
        return None
    task = next(filter(None, (read(project) for read in _TASK_READERS)), Task())
    commands = task.commands
    if commands is None or len(commands) > 1:
        return _for_a_task_that_is_not_plain(project, task)
    if not commands or commands[0][0] in ("unittest", "setup.py"):
        return _by_its_files(project, task)
    words = commands[0]
    if words[0] == "pytest":
        return _pytest(project, task, words[1:])
    if django.is_its_command(words) or words[0].removeprefix("./") in project.matching(r"\.py$"):
        return _django(project, task, words)
    return _through_its_tool(project, task)


def _may_have_tests(project: Project) -> bool:
    """A project with no tests yet gets a gate if it names a runner, and holds no other project."""
    if layout.own(project, rf"{layout.PYTEST_FILE}|(^|/)(tests?|run_?tests)\.py$|^tests?/.*\.py$"):
        return True
    if layout.inner_projects(project) and layout.has_tests(project):
        return False
    if "--doctest" in str(pytest_gate.settings(project)):
        return True
    return project.dir == "." and (pytest_gate.is_named(project) or "conftest.py" in project.names)


def _for_a_task_that_is_not_plain(project: Project, task: Task) -> Detected | None:
    """A lockfile and pytest's settings say enough, and tox or nox would pass the lockfile by."""
    is_locked = bool(siblings.workspace_root(project).matching(_LOCKFILE))
    if task.tool in ("tox", "nox") and is_locked and pytest_gate.settings(project) is not None:
        gap = f"Only pytest is run {project.place}, and nothing else that {task.tool} does."
        return _pytest(project, task._replace(gaps=[gap]), [])
    return _through_its_tool(project, task)


def _by_its_files(project: Project, task: Task) -> Detected | None:
    if words := django.command(project):
        return _django(project, task, words)
    if start := unittest_gate.start_folder(project):
        python = environment.of(project, task, [])
        return _detected(project, unittest_gate.gate(python, start), python, "unittest")
    has_its_files = layout.own(project, rf"{layout.PYTEST_FILE}|(^|/)conftest\.py$")
    if pytest_gate.is_named(project) or has_its_files or django.uses_pytest(project):
        return _pytest(project, task, [])
    return None


def _pytest(project: Project, task: Task, arguments: Sequence[str]) -> Detected:
    packages = pytest_gate.packages(project, arguments)
    if module := django.settings_for_pytest(project):
        task = task._replace(variables={"DJANGO_SETTINGS_MODULE": module, **task.variables})
        packages.append("pytest-django")
    python = environment.of(project, task, packages)
    if not python.is_built:
        python = _of_an_outer_project(project, task) or python
    gate = pytest_gate.gate(project, python, arguments)
    detected = _detected(project, gate, python, "pytest", pytest_gate.gaps(project, arguments))
    above = [*detected.pinned_above, *pytest_gate.pinned_above(project)]
    return detected._replace(pinned_above=above)


def _of_an_outer_project(project: Project, task: Task) -> Environment | None:
    """What an inner project's tests import is often declared only by the project around it."""
    for outer in project.above():
        if not outer.matching(rf"^({MARKS})\Z"):
            continue
        found = detect(outer)
        if found and found.workspace.setup and f"{venv.PYTHON} -m pytest" in found.gate.run:
            return environment.shared(
                project, task, outer.at(found.setup_in), found.workspace.setup
            )
        return None
    return None


def _django(project: Project, task: Task, words: Sequence[str]) -> Detected:
    python = environment.of(project, task, [])
    runner = "Django's runner" if django.is_its_command(words) else words[0]
    return _detected(
        project, django.gate(python, words), python, runner, django.gaps(project, words)
    )


def _through_its_tool(project: Project, task: Task) -> Detected:
    """It has no `select`, since only the tool knows where its arguments go."""
    python = environment.of(project, task, [])
    steps = [*python.steps, *(step for step in task.steps if step not in python.steps)]
    python = python._replace(steps=steps, also_tests=["C", "Rust"] if python.also_tests else [])
    pinned = list(dict.fromkeys([*pytest_gate.PINS, *unittest_gate.PINS]))
    gate = Gate(
        "tests", task.run, pinned=pinned + [one for one in task.pinned if one not in pinned]
    )
    if task.runs_pytest_once:
        options = f"--junitxml='$PWD/{JUNIT_REPORT}' {pytest_gate.TO_THE_END}"
        gate = replace(gate, run=f'PYTEST_ADDOPTS="{options}" {task.run}', junit=JUNIT_REPORT)
    return _detected(project, gate, python, str(task.tool))


def _detected(
    project: Project, gate: Gate, python: Environment, runner: str, gaps: Sequence[str] = ()
) -> Detected:
    parts = [one for one in layout.marked_folders(project) if layout.is_a_part(project, one)]
    inner = layout.inner_projects(project)
    parts = [one for one in parts if not any(one.startswith(f"{other}/") for other in inner)]
    # A package with no tests of its own is tested by those of the project that uses it.
    used = [one for one in python.uses or () if not layout.has_tests(project.at(one))]
    # A committed file there would be laid over the environment.
    environments = [f"{venv.folder(python.setup_in)}*/**"] if python.is_built else []
    uses = python.uses
    above: list[str] = []
    if python.setup_in == ".":
        gate = replace(gate, pinned=[*gate.pinned, *environments])
    else:
        above = environments
        uses = None  # all of a workspace's members are installed, declared or not
    return Detected(
        gate,
        WorkspacePolicy(" && ".join(python.steps) or None),
        f"{runner}, {python.source}",
        members=parts + used,
        uses=uses,
        setup_in=python.setup_in,
        also_tests=python.also_tests,
        gaps=[*python.gaps, *gaps],
        pinned_above=above,
    )
