"""A project's files as a detector sees them, and what it makes of them."""

import codecs
import posixpath
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, NamedTuple

from decapod_git.subsystems.policy.model import Gate, WorkspacePolicy
from decapod_git.subsystems.setup.runners.tree import Tree
from decapod_git.text import one_line

# A `select` that names one of these needs no `junit` beside it.
JUNIT_REPORT = "decapod-junit.xml"
JEST_REPORT = "decapod-jest.json"

# A policy's paths can hold no backslash, no leading `!`, and only UTF-8.
_NOT_IN_A_POLICY = re.compile(r"[\\\ud800-\udfff]|^!")
# tomllib takes time and memory in the square of a dotted key's length.
_ENDLESS_KEY = re.compile(r"""^[ \t\[]*+(?:[\w"' \t-]++\.){100}""", re.MULTILINE)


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


@dataclass(frozen=True)
class Project:
    """One folder of the tree. Every name that goes in or comes out is from that folder."""

    tree: Tree
    dir: str = "."

    @property
    def folder(self) -> Path:
        return self.tree.repo.path / self.dir

    @property
    def place(self) -> str:
        """For a sentence."""
        if self.dir == ".":
            return "at the top"
        return f"in {one_line(self.dir)}"

    @property
    def names(self) -> list[str]:
        """The files in the folder, at any depth."""
        return self.tree.under(self.dir)

    def from_top(self, name: str) -> str:
        return posixpath.normpath(posixpath.join(self.dir, name))

    def at(self, folder: str) -> "Project":
        return Project(self.tree, self.from_top(folder))

    def above(self) -> list["Project"]:
        """The folders that hold this one, the nearest first."""
        if self.dir == ".":
            return []
        return [Project(self.tree, folder) for folder in [*folders_above(self.dir), "."]]

    def way_to(self, other: "Project") -> str:
        """The other's folder, from this one."""
        return posixpath.relpath(f"/{other.dir}", f"/{self.dir}")

    def text(self, name: str) -> str:
        """Empty if there is no such file."""
        return _decoded(self.tree.content(self.from_top(name)))

    def texts(self, names: Sequence[str]) -> Iterator[str]:
        """Much faster than asking for each."""
        return map(_decoded, self.tree.contents(list(map(self.from_top, names))))

    def parsed(self, name: str, parse: Callable[[str], Any]) -> dict[str, Any]:
        """Empty if there is no such file, or `parse` raises ValueError."""
        text = self.text(name)
        if not text.strip():
            return {}
        try:
            return table(parse(text))
        except (ValueError, RecursionError):
            self.tree.unparsed.add(self.from_top(name))
            return {}

    def toml(self, name: str) -> dict[str, Any]:
        return self.parsed(name, _parse_toml)

    def matching(self, pattern: str) -> list[str]:
        """The names in which the regular expression is found."""
        return self.tree.matching(self.dir, pattern)

    def folders_with(self, marks: str) -> list[str]:
        """The folders, this one included, that hold a file with such a name. Outer ones first."""
        marked = self.matching(rf"(^|/)({marks})\Z")
        folders = {posixpath.dirname(name) or "." for name in marked}
        return sorted(folders, key=lambda folder: (folder != ".", folder.count("/"), folder))


def _decoded(content: bytes) -> str:
    """PowerShell writes `pip freeze > requirements.txt` in UTF-16, and pip reads that."""
    encoding = "utf-8-sig"
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "utf-16"
    return content.decode(encoding, errors="replace").replace("\r\n", "\n")


def _parse_toml(text: str) -> dict[str, Any]:
    import tomllib

    if _ENDLESS_KEY.search(text):
        raise ValueError("a key has too many parts")
    return tomllib.loads(text)


def glob_for(path: str) -> str:
    """A glob for the path that a policy can hold. What it cannot spell matches any character."""
    return _NOT_IN_A_POLICY.sub("?", re.sub(r"[*?\[]", r"[\g<0>]", path))


def can_be_in_a_policy(path: str) -> bool:
    return _NOT_IN_A_POLICY.search(path) is None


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


def folders_above(path: str) -> list[str]:
    """The nearest first, without the top."""
    folders = []
    while "/" in path:
        path = path.rpartition("/")[0]
        folders.append(path)
    return folders


def outermost(paths: Collection[str]) -> list[str]:
    """Those that lie in none of the others."""
    every = set(paths)
    return [path for path in paths if every.isdisjoint(folders_above(path))]


def is_listed(folder: str, members: Sequence[str]) -> bool:
    """Whether one of those globs names the folder, as cargo and uv match a workspace's members."""
    for glob in map(posixpath.normpath, members):
        is_as_deep = "**" in glob or glob.count("/") == folder.count("/")
        if is_as_deep and fnmatchcase(folder, glob):
            return True
    return False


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
