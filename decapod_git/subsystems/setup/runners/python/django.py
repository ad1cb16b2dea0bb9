"""Django's own runner, and what pytest needs to run a Django project."""

import posixpath
import re
import shlex
from collections.abc import Sequence

from decapod_git.subsystems.policy.model import OWN_OUTPUT, Gate
from decapod_git.subsystems.setup import source_files
from decapod_git.subsystems.setup.runners.project import Project, is_within
from decapod_git.subsystems.setup.runners.python import layout, pytest_gate, unittest_gate
from decapod_git.subsystems.setup.runners.python.environment import Environment
from decapod_git.text import some

_SETTINGS = re.compile(r"""DJANGO_SETTINGS_MODULE['"]\]?\s*[,=]\s*['"]([\w.]+)['"]""")
_DECLARATIONS = (
    r"^(pyproject\.toml|setup\.(py|cfg)|tox\.ini|Pipfile|[^/]*requirements[^/]*|requirements/.*)$"
)
_TEST_SETTINGS = r"^(\w+/)?(tests?/(test_)?settings|test_settings)\.py$"


def _script(project: Project, pattern: str) -> str | None:
    names = [
        name
        for name in layout.own(project, pattern)
        if not source_files.is_beside_the_product(name)
    ]
    names = [name for name in names if "django" in project.text(name).lower()]
    return min(names, key=len, default=None)


def _manage(project: Project) -> str | None:
    return _script(project, r"(^|/)manage\.py$")


def uses_pytest(project: Project) -> bool:
    if pytest_gate.settings(project) is not None:
        return True
    texts = map(project.text, project.matching(_DECLARATIONS))
    if any(re.search("pytest[-_]django", text) for text in texts):
        return True
    return any(
        re.search(r"pytest|^def test", project.text(name), re.M)
        for name in layout.own(project, f"{layout.PYTEST_FILE}|{layout.UNITTEST_FILE}")
    )


def settings_for_pytest(project: Project) -> str | None:
    """The module that manage.py names, if pytest is told of none."""
    manage = _manage(project)
    told = str(pytest_gate.settings(project)) + "".join(
        map(project.text, project.matching(r"conftest\.py$"))
    )
    if manage is None or re.search(r"(?i)django_settings_module|--ds|settings\.configure", told):
        return None
    found = _SETTINGS.search(project.text(manage))
    return found[1] if found else None


def is_its_command(words: Sequence[str]) -> bool:
    name = posixpath.basename(words[0])
    is_djangos = name in ("manage.py", "django", "django-admin", "django-admin.py")
    return is_djangos and list(words[1:2]) == ["test"]


def command(project: Project) -> list[str] | None:
    """The words that follow `python`, if the project is tested by Django's runner."""
    if uses_pytest(project):
        return None
    if script := _script(project, r"^(tests/)?run_?tests\.py$"):
        return [script]
    if not layout.own(project, r"(^|/)test\w*\.py$"):
        return None
    if manage := _manage(project):
        return [manage, "test"]
    for name in layout.own(project, _TEST_SETTINGS):
        if "INSTALLED_APPS" in project.text(name):
            return ["django", "test", f"--settings={name.removesuffix('.py').replace('/', '.')}"]
    return None


def _labels(words: Sequence[str]) -> list[str]:
    """Django seeks tests from where it is run, and not from where manage.py is."""
    folder = posixpath.dirname(words[0])
    if folder not in ("", ".") and all(word.startswith("-") for word in words[2:]):
        return [f"./{posixpath.normpath(folder)}"]
    return []


def gate(environment: Environment, words: Sequence[str]) -> Gate:
    script = posixpath.normpath(words[0])
    pinned = [*unittest_gate.PINS, "**/test*.py"]
    if script.endswith(".py") and not script.endswith("django-admin.py"):
        pinned.append(script)
        start = shlex.quote(f"./{script}")
    else:
        start = "-m django"
    run = " ".join([environment.prefix, environment.python, start, *map(shlex.quote, words[1:])])
    if not is_its_command(words):
        return Gate("tests", run, pinned=pinned)  # a script's options are its own
    run = " ".join([run, *map(shlex.quote, _labels(words)), "--noinput -v 2"])
    return Gate("tests", run, junit=OWN_OUTPUT, select=unittest_gate.selection(run), pinned=pinned)


def gaps(project: Project, words: Sequence[str]) -> list[str]:
    """Discovery enters only folders that have an `__init__.py`."""
    if not is_its_command(words) or not all(word.startswith("-") for word in words[2:]):
        return []
    start = posixpath.normpath(posixpath.dirname(words[0]))
    names = set(project.names)
    left = []
    for name in layout.own(project, f"{layout.PYTEST_FILE}|{layout.UNITTEST_FILE}"):
        root = layout.folder_above_its_packages(name, names)
        is_found = (
            is_within(name, start)
            and is_within(start, root)
            and posixpath.basename(name).startswith("test")
        )
        if (
            not is_found
            and "def test" in project.text(name)
            and not source_files.is_beside_the_product(name)
        ):
            left.append(project.from_top(name))
    if not left:
        return []
    return [f"Django finds only test*.py in packages, and so leaves out: {some(left)}."]
