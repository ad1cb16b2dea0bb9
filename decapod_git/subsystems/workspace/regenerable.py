"""Which of a workspace's ignored files can be made again, and so may go with it."""

import filecmp
from collections.abc import Collection
from pathlib import Path

from decapod_git.subsystems.caller.marker import Marker
from decapod_git.subsystems.policy.model import Policy

# What compilers, package managers and test runners write.
_USUAL_OUTPUT = (
    "__pycache__/",
    "node_modules/",
    "build/",
    "dist/",
    "target/",
    "htmlcov/",
    "coverage/",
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
    ".venv/",
    "*.class",
    "*.o",
    "*.pyc",
    "*.tsbuildinfo",
    ".coverage",
    ".DS_Store",
    ".eslintcache",
)
# A folder with one of these says of itself that it is a cache or a virtual environment.
_CACHE_SIGNS = ("CACHEDIR.TAG", "pyvenv.cfg")


def is_cache(entries: Collection[str]) -> bool:
    return any(sign in entries for sign in _CACHE_SIGNS)


def output_globs(policy: Policy) -> list[str]:
    reports = [gate.junit for gate in policy.gate if gate.junit]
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
