"""Which of a workspace's ignored files can be made again, and so may go with it."""

import filecmp
import re
from collections.abc import Collection
from pathlib import Path

from decapod_git import globs
from decapod_git.git import only_copies
from decapod_git.subsystems.caller.marker import Marker
from decapod_git.subsystems.policy.model import Policy

# What compilers, package managers and test runners write, under names that nobody else uses.
_USUAL_OUTPUT = (
    "__pycache__/",
    "node_modules/",
    "htmlcov/",
    "*.egg-info/",
    ".gradle/",
    ".hypothesis/",
    ".mypy_cache/",
    ".next/",
    ".nox/",
    ".nyc_output/",
    ".pytest_cache/",
    ".ruff_cache/",
    ".tox/",
    ".turbo/",
    "*.class",
    "*.o",
    "*.pyc",
    "*.so",
    "*.tsbuildinfo",
    ".coverage",
    ".coverage.*",
    ".DS_Store",
    ".eslintcache",
    "coverage.xml",
    "npm-debug.log",
    "test-results/.last-run.json",
    "yarn-error.log",
)
# People give these names to folders of their own too, so each counts only beside the manifest of a
# tool that writes it.
_FOLDERS_BY_MANIFEST = {
    "pyproject.toml": ("build", "dist"),
    "setup.py": ("build", "dist"),
    "package.json": ("build", "dist", "coverage"),
    "Cargo.toml": ("target",),
    "pom.xml": ("target",),
    "build.sbt": ("target",),
    "build.gradle": ("build",),
    "build.gradle.kts": ("build",),
    "CMakeLists.txt": ("build",),
    "meson.build": ("build",),
    "Gemfile": ("coverage",),
    "Makefile": ("build", "dist", "coverage"),
}
_VENV_FOLDERS = ("bin", "etc", "include", "lib", "lib64", "man", "scripts", "share")
_VENV_FILES = ("pyvenv.cfg", "cachedir.tag", ".gitignore", ".lock")
_REPORT_NAMES = ("*junit*.xml", "*report*.xml", "*results*.xml", "test-*.xml")
_BYTES_TO_THE_ROOT_ELEMENT = 4096


def cached_entries(entries: Collection[str]) -> set[str]:
    """Those of a folder's entries that are there because it is a virtual environment or a cache."""
    if "pyvenv.cfg" in entries:
        return {entry for entry in entries if entry.lower() in (*_VENV_FOLDERS, *_VENV_FILES)}
    if "CACHEDIR.TAG" in entries:
        return set(entries)
    return set()


def build_folders(checkout: Path, tracked: Collection[str]) -> set[Path]:
    """The ignored output folders beside tracked manifests, unless all around them is ignored."""
    folders = set()
    for file in map(Path, tracked):
        for name in _FOLDERS_BY_MANIFEST.get(file.name, ()):
            folder = checkout / file.parent / name
            if folder.is_dir() and not folder.is_symlink():
                folders.add(file.parent / name)
    parents = {folder.parent for folder in folders} - {Path()}
    ignored = only_copies.ignored_folders(checkout, folders | parents)
    return {checkout / folder for folder in folders & ignored if folder.parent not in ignored}


def is_test_report(file: Path) -> bool:
    """Whether it has the name and the root element of a JUnit report."""
    if not any(globs.matches_name(pattern, file.name.lower()) for pattern in _REPORT_NAMES):
        return False
    with file.open("rb") as opened:
        root = re.search(rb"<(\w[^\s/>]*)", opened.read(_BYTES_TO_THE_ROOT_ELEMENT))
    return root is not None and root[1] in (b"testsuite", b"testsuites")


def output_globs(policy: Policy) -> list[str]:
    reports = [gate.junit for gate in policy.gate if gate.junit]
    for gate in policy.gate:
        if gate.junit and gate.dir:
            reports.append(f"{globs.escape(gate.dir)}/{gate.junit}")
    return [*(f"**/{glob}" for glob in _USUAL_OUTPUT), *policy.workspace.keep, *reports]


def is_from_setup(mark: Marker | None, file: Path, *, is_ignored: bool) -> bool:
    """Whether `copy` or `setup` wrote the file, and nobody has changed it since."""
    if mark is None:
        return False
    times = mark.setup_times
    if not times and not is_ignored:  # an older release noted only when the last run ended
        times = [(0, mark.prepared_at)]
    # Unlike the time of the last write, this one is new for a file that was moved here.
    changed_at = file.lstat().st_ctime
    return any(began <= changed_at <= ended for began, ended in times)


def has_copy(file: Path, other: Path) -> bool:
    if not other.is_file() or other.resolve() == file.resolve():
        return False
    return filecmp.cmp(file, other, shallow=False)
