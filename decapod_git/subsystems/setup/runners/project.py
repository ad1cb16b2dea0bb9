"""A project's files as a detector sees them, and what it makes of them."""

import posixpath
import re
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from decapod_git.git import history
from decapod_git.git.repo import Repo
from decapod_git.subsystems.policy.model import Gate, WorkspacePolicy

# A `select` that names one of these needs no `junit` beside it.
JUNIT_REPORT = "decapod-junit.xml"
JEST_REPORT = "decapod-jest.json"

_INSTALLED_FILE = r"(^|/)(\.?venv|node_modules|site-packages)/"


class Detected(NamedTuple):
    """A gate for one project. Its commands and paths are written from the project's folder."""

    gate: Gate
    workspace: WorkspacePolicy
    because: str
    # The gate's command as it would be if no report were wanted.
    bare_run: str | None = None
    # The programs that the gate and its setup need on PATH.
    programs: Sequence[str] = ()
    # The projects inside this one that the gate tests too. They get no gate of their own.
    members: Sequence[str] = ()
    # The folders outside it whose code it runs. None if that may be any of its ecosystem.
    uses: Sequence[str] | None = None
    # Where `setup` runs, such as the root of a workspace of packages. Equal setups run once.
    setup_in: str = "."
    # Other ecosystems whose files the gate builds and tests, such as a Python project's C.
    also_tests: Sequence[str] = ()
    # Sentences that say what of the project the gate does not test.
    gaps: Sequence[str] = ()
    # More for `pinned`, in the folders above. A Gate takes no path with `..` in it.
    pinned_above: Sequence[str] = ()


class Detector(NamedTuple):
    """`marks` is a regular expression for the name of a file that makes its folder a project."""

    ecosystem: str | None
    marks: str
    detect: Callable[["Project"], Detected | None]


class Tree:
    """The files of a commit; or with none, those of the worktree that git does not ignore."""

    def __init__(self, repo: Repo, commit: str | None) -> None:
        self.repo = repo
        self._commit = commit
        self.names = sorted(name for name in self._listed() if not re.search(_INSTALLED_FILE, name))

    def _listed(self) -> list[str]:
        if self._commit:
            return [file.path for file in history.changes(self.repo, None, self._commit)]
        return self.repo.git_fields("ls-files", "-z", "--cached", "--others", "--exclude-standard")

    def content(self, name: str) -> bytes:
        """Empty if there is no such file. A link's content is where it leads."""
        if name.startswith("../"):
            return b""
        if self._commit:
            return self.repo.objects.read(f"{self._commit}:{name}") or b""
        path = self.repo.path / name
        if path.is_symlink():
            return bytes(path.readlink())
        if not path.is_file():
            return b""
        return path.read_bytes()


class Project:
    """One folder of the tree. Every name that goes in or comes out is from that folder."""

    def __init__(self, tree: Tree, directory: str = ".") -> None:
        self.tree = tree
        self.dir = directory
        self.folder = tree.repo.path / directory

    @cached_property
    def names(self) -> list[str]:
        """The files in the folder, at any depth."""
        if self.dir == ".":
            return self.tree.names
        prefix = f"{self.dir}/"
        return [name.removeprefix(prefix) for name in self.tree.names if name.startswith(prefix)]

    def from_top(self, name: str) -> str:
        return posixpath.normpath(posixpath.join(self.dir, name))

    def at(self, folder: str) -> "Project":
        return Project(self.tree, self.from_top(folder))

    def above(self) -> list["Project"]:
        """The folders that hold this one, the nearest first."""
        if self.dir == ".":
            return []
        parent = self.at("..")
        return [parent, *parent.above()]

    def way_to(self, other: "Project") -> str:
        """The other's folder, from this one."""
        return posixpath.relpath(f"/{other.dir}", f"/{self.dir}")

    def text(self, name: str) -> str:
        """Empty if there is no such file."""
        return self.tree.content(self.from_top(name)).decode("utf-8-sig", errors="replace")

    def toml(self, name: str) -> dict[str, Any]:
        """Empty if there is no such file, or it does not parse."""
        import tomllib

        try:
            return tomllib.loads(self.text(name))
        except (tomllib.TOMLDecodeError, RecursionError):
            return {}

    def matching(self, pattern: str) -> list[str]:
        """The names in which the regular expression is found."""
        return [name for name in self.names if re.search(pattern, name)]

    def folders_with(self, marks: str) -> list[str]:
        """The folders, this one included, that hold a file with such a name. Outer ones first."""
        marked = self.matching(rf"(^|/)({marks})\Z")
        folders = {posixpath.dirname(name) or "." for name in marked}
        return sorted(folders, key=lambda folder: (folder != ".", folder.count("/"), folder))


def pins_inside(patterns: Sequence[str]) -> list[str]:
    """Those that a Gate takes."""
    return [pattern for pattern in patterns if not pattern.startswith("../")]


def pins_above(project: Project, patterns: Sequence[str]) -> list[str]:
    """The others, unless they lead out of the repository."""
    above = [pattern for pattern in patterns if pattern.startswith("../")]
    return [pattern for pattern in above if not project.from_top(pattern).startswith("../")]


def is_within(path: str, folder: str) -> bool:
    """Both are from the top, which is "."."""
    return folder in (".", path) or path.startswith(f"{folder}/")


def table(data: Any, *keys: str) -> dict[str, Any]:
    """The table at those keys of a parsed manifest. Empty if something else is there."""
    for key in keys:
        if not isinstance(data, dict):
            return {}
        data = data.get(key)
    if not isinstance(data, dict):
        return {}
    return data


def strings(value: Any) -> list[str]:
    """The texts in a parsed manifest's list. Empty if it is no list."""
    if not isinstance(value, list):
        return []
    return [item for item in value if isinstance(item, str)]
