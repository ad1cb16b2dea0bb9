"""Requirements files: which of them the tests need, and what they hold."""

import posixpath
import re
from collections.abc import Sequence

from decapod_git.subsystems.setup.runners.project import Project

_FILE = (
    r"^([\w.-]*requirements[\w.-]*|requirements/[\w.-]+|tests?/[\w-]*requirements[\w-]*)\.(txt|in)$"
)
_FOR_RUNNING = {"", "base", "common", "main", "default"}
_FOR_TESTS = {"test", "tests", "testing", "pytest"}
_FOR_WORKING = {"dev", "devel", "develop", "development", "local", "ci"}
_INCLUDE = re.compile(r"(?:-r|--requirement)[\s=]*(\S+)")
_PATH = re.compile(
    r"(?P<editable>(?:-e|--editable)[\s=]*)?(?:file:)?(?P<path>\.[\w./-]*|[\w-]+/[\w./-]*)(\[|\s|$)"
)


def _purpose(name: str) -> str:
    """`requirements-dev.txt` and `requirements/dev.txt` are both for "dev"."""
    words = re.split(r"[-_./]", posixpath.splitext(name)[0])
    return "-".join(dict.fromkeys(word for word in words if word != "requirements"))


def for_tests(project: Project) -> list[str]:
    """Those for development are taken only if there are none for tests, as they hold much else."""
    names = project.matching(_FILE)
    names = [name for name in names if not name.endswith(".in") or f"{name[:-3]}.txt" not in names]
    running = [name for name in names if _purpose(name) in _FOR_RUNNING]
    testing = [name for name in names if _purpose(name) in _FOR_TESTS]
    working = [name for name in names if _purpose(name) in _FOR_WORKING]
    production = [name for name in names if _purpose(name) in ("prod", "production")]
    return (running or production) + (testing or working)


def lines(project: Project, files: Sequence[str]) -> list[str]:
    """What the files hold, with all that they include."""
    found = []
    files = list(files)
    for name in files:  # it grows as includes are found
        for line in map(str.strip, project.text(name).splitlines()):
            if include := _INCLUDE.match(line):
                path = posixpath.normpath(posixpath.join(posixpath.dirname(name), include[1]))
                if path not in files:
                    files.append(path)
            elif line and not line.startswith("#"):
                found.append(line)
    return found


def paths_in(requirements: Sequence[str]) -> list[str]:
    """The folders that are installed. pip seeks them from where it runs."""
    matches = filter(None, map(_PATH.match, requirements))
    return [posixpath.normpath(match["path"]) for match in matches]
