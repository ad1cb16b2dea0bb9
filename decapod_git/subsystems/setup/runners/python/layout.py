"""Where a Python project keeps its code, its tests, and other projects."""

import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import PurePosixPath

from decapod_git.subsystems.setup import source_files
from decapod_git.subsystems.setup.runners.project import Project, folders_above, outermost

MARKS = (
    r"pyproject\.toml|setup\.py|setup\.cfg|pytest\.ini|tox\.ini|tox\.toml|noxfile\.py|manage\.py"
    r"|Pipfile|[\w-]*requirements[\w-]*\.txt"
)
PYTEST_FILE = r"(^|/)(test_[^/]*|[^/]*_test)\.py$"
UNITTEST_FILE = r"(^|/)(test_\w*|tests)\.py$"
_TEST_FOLDER = r"(^|/)(tests?|testing|templates?|requirements)(/|$)"
_MOST_PACKAGE_DEPTH = 4
_IMPORT = re.compile(r"^[ \t]*(?:from|import)\s+(\w+)|importorskip\(\s*['\"](\w+)", re.MULTILINE)


def marked_folders(project: Project) -> list[str]:
    """The folders inside it with a manifest, apart from those among its tests."""
    folders = project.folders_with(MARKS)
    return [folder for folder in folders if folder != "." and not re.search(_TEST_FOLDER, folder)]


def is_a_part(project: Project, folder: str) -> bool:
    """Whether a marked folder is only a piece of the project around it."""
    if project.at(folder).matching(r"^pyproject\.toml$"):
        return False
    if "__init__.py" in project.at(folder).names:
        return True
    # A Django site often keeps its requirements above the folder with manage.py.
    marks = project.at(folder).matching(rf"^({MARKS})$")
    is_declared_here = bool(project.matching(rf"^({MARKS})$|^requirements/"))
    is_beside = source_files.is_beside_the_product(f"{folder}/")
    return marks == ["manage.py"] and is_declared_here and not is_beside


@lru_cache(maxsize=4)
def inner_projects(project: Project) -> list[str]:
    """The outermost of the projects inside it."""
    folders = [folder for folder in marked_folders(project) if not is_a_part(project, folder)]
    return outermost(folders)


def own(project: Project, pattern: str) -> list[str]:
    """The matching files that belong to no inner project."""
    inner = set(inner_projects(project))
    return [name for name in project.matching(pattern) if inner.isdisjoint(folders_above(name))]


def has_tests(project: Project) -> bool:
    return bool(project.matching(f"{PYTEST_FILE}|{UNITTEST_FILE}"))


def imported_by(project: Project, names: Sequence[str]) -> set[str]:
    """The top-level modules that those files import, in lower case."""
    modules = set()
    for text in project.texts(names):
        for plain, optional in _IMPORT.findall(text):
            modules.add((plain or optional).lower())
    return modules


def folder_above_its_packages(file: str, names: set[str]) -> str:
    for folder in PurePosixPath(file).parents:
        if f"{folder}/__init__.py" not in names:
            return str(folder)
    return "."


def source_roots(project: Project) -> list[str]:
    """The folders that hold the project's packages, so that tests find them with no install."""
    names = own(project, r"\.py$")
    packages = {PurePosixPath(name).parent for name in names if name.endswith("/__init__.py")}
    roots = set()
    for package in packages:
        is_outermost = packages.isdisjoint(package.parents)
        if is_outermost and len(package.parts) <= _MOST_PACKAGE_DEPTH:
            roots.add(str(package.parent))
    if any(name.startswith("src/") for name in names):
        roots.add("src")
    return outermost(sorted(root for root in roots if _can_hold_source(root)))


def _can_hold_source(folder: str) -> bool:
    if not re.fullmatch(r"[\w/-]+", folder):  # it goes into a shell command unquoted
        return False
    return not re.search("test|doc|example|bench", folder)
