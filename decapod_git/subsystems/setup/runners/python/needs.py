"""Choosing the extras and dependency groups that a project's tests need."""

import re
from collections.abc import Collection, Mapping

from decapod_git.subsystems.setup.runners.python import layout
from decapod_git.subsystems.setup.runners.python.manifest import Manifest, normal
from decapod_git.text import some

_FOR_TESTS = r"(unit-?)?test(s|ing)?|pytest"
_FOR_WORKING = r"dev(el|elop|elopment)?"
_NOT_FOR_THE_CODE = r"doc|lint|typ|dev|test|release|build|bench|cov|style|format|check|mypy|example"
_TEST_CODE = rf"(^|/)(tests?/.*|conftest)\.py$|{layout.PYTEST_FILE}"

Sets = Mapping[str, Collection[str]]


def for_testing(sets: Sets, others: Sets | None = None) -> list[str]:
    """By name, or else by holding pytest. `others` are of another kind, and may serve instead."""
    if named := _named(sets, _FOR_TESTS):
        return named
    if _named(others or {}, _FOR_TESTS):
        # Tests often lean on `dev` too, if that is where pytest is.
        has_pytest = any(
            "pytest" in (others or {})[name] for name in _named(others or {}, _FOR_TESTS)
        )
        if has_pytest:
            return []
    return _named(sets, _FOR_WORKING) or [name for name in sets if "pytest" in sets[name]][:1]


def _named(sets: Sets, pattern: str) -> list[str]:
    return [name for name in sets if re.fullmatch(pattern, normal(name))]


def _modules_of(package: str) -> set[str]:
    """A guess, which is right for most: PyYAML has `yaml`, and python-dateutil `dateutil`."""
    bare = re.sub(r"^(python-|py)|-(python|binary)$", "", package)
    return {package.replace("-", "_"), bare.replace("-", "_")}


def extras(manifest: Manifest) -> list[str]:
    """Those for testing, then those with a package that the tests import."""
    project = manifest.project
    chosen = for_testing(manifest.extras, manifest.groups)
    groups = for_testing(manifest.groups, manifest.extras)
    there = {manifest.name, "pytest", *manifest.dependencies}
    there.update(*(manifest.extras[name] for name in chosen))
    there.update(*(manifest.groups[name] for name in groups))
    optional = [name for name in manifest.extras if not re.search(_NOT_FOR_THE_CODE, name)]
    if not optional:
        return chosen
    imported = layout.imported_by(project, layout.own(project, _TEST_CODE))
    for name in sorted(optional, key=lambda name: len(manifest.extras[name])):
        missing = manifest.extras[name] - there
        if any(_modules_of(package) & imported for package in missing):
            chosen.append(name)
            there.update(missing)
    return chosen


def extras_left_out(
    manifest: Manifest, chosen: Collection[str], there: Collection[str]
) -> list[str]:
    """A gap, if the code has optional parts whose packages are not among those `there`."""
    installed = {manifest.name, *there, *manifest.dependencies}
    installed.update(*(manifest.extras.get(name, ()) for name in chosen))
    left = []
    for name, packages in manifest.extras.items():
        if not re.search(_NOT_FOR_THE_CODE, name) and not packages <= installed:
            left.append(name)
    if not left:
        return []
    of = manifest.name or manifest.project.dir
    return [f"`setup` omits these extras of {of}, so their code may go untested: {some(left)}."]


def extras_in_conflict(manifest: Manifest, chosen: Collection[str]) -> list[str]:
    left = [name for name in manifest.extras if normal(name) not in chosen]
    if not left:
        return []
    of = manifest.name or manifest.project.dir
    return [f"Some extras of {of} conflict, so code that needs these is not run: {some(left)}."]
