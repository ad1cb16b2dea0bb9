"""The `inputs` of a project in a folder: all that could change what its tests say.

Too many only cost a run, and too few would reuse a pass, so whatever is in doubt is listed.
The files that lie directly in the folders above a gate's count without being listed.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache

from decapod_git.subsystems.evidence.paths import is_a_document
from decapod_git.subsystems.setup import source_files
from decapod_git.subsystems.setup.projects import Found
from decapod_git.subsystems.setup.runners.project import (
    Project,
    folders_above,
    glob_for,
    is_within,
    outermost,
)

_WAY_UP = re.compile(r"\.\.(?<![\w.]\.\.)[/\\]+(?:\.\.[/\\]+){,40}[\w@.-]*(?:[/\\][\w@.-]+){,40}")
# Tools look for these in every folder above the one that they run in.
_TOOL_FOLDERS = (".cargo", ".mvn", ".yarn", ".bundle", ".config")
# With more, hundreds of projects that use each other would not fit in a policy.
_MOST_LISTED = 50


class Inputs:
    def __init__(self, found: Sequence[Found]) -> None:
        self._tree = found[0].project.tree
        self._top = Project(self._tree)
        self._found_in = defaultdict(list)
        for one in found:
            if one.project.dir != ".":
                self._found_in[one.project.dir].append(one)
        # For each ecosystem, the files and folders at the top that hold its code. None is for any.
        self._code: dict[str | None, set[str]] = defaultdict(set)
        for name in filter(source_files.is_source, self._tree.names):
            for ecosystem in (None, source_files.ecosystem_of(name)):
                self._code[ecosystem].add(_first_part(name))
        self._shared = self._shared_data()
        self._used_by = cache(self._find_used_by)

    def of(self, one: Found) -> list[str]:
        """Empty if it may depend on anything. The files at the top always count."""
        home = one.project.dir
        reached = [home]
        seen = {home}
        for path in reached:  # it grows as each one's own dependencies are found
            if path == ".":
                return []
            reached += self._used_by(path) - seen
            seen.update(self._used_by(path))
        paths = outermost(seen | self._shared)
        if len(paths) > _MOST_LISTED:
            paths = list(set(map(_first_part, paths)))
        inputs = []
        for path in sorted(paths, key=lambda path: (path != home, path)):
            if path not in self._tree:
                inputs.append(f"{glob_for(path)}/**")
            elif "/" in path:
                inputs.append(glob_for(path))
        return inputs

    def _exists(self, path: str) -> bool:
        return path == "." or path in self._tree or bool(self._tree.under(path))

    def _find_used_by(self, path: str) -> set[str]:
        """What a file or folder needs: by the projects in it or around it, and by its own text."""
        around = [folder for folder in folders_above(path) if folder in self._found_in]
        if around and path not in self._found_in:
            return {around[0]}
        inside = [folder for folder in self._found_in if is_within(folder, path)]
        paths = {*inside, *self._named_in(path)}
        for one in self._found_in.get(path, ()):
            paths |= self._declared_by(one)
        if path in self._tree and (ecosystem := source_files.ecosystem_of(path)):
            paths |= self._imported_by(path, ecosystem)
        return {one for one in paths if self._exists(one)}

    def _imported_by(self, file: str, ecosystem: str) -> set[str]:
        """Code that is in no project below the top may load any that lies beside it."""
        if "/" in file:
            return {posixpath.dirname(file)}
        return self._code[ecosystem] - set(map(_first_part, self._found_in))

    def _declared_by(self, one: Found) -> set[str]:
        project = one.project
        paths = {above.from_top(name) for above in project.above() for name in _TOOL_FOLDERS}
        if one.detected.uses is None:
            return paths | self._code[one.ecosystem]
        return paths | set(map(project.from_top, one.detected.uses))

    def _named_in(self, path: str) -> set[str]:
        """What the files, links and scripts there reach by `../`, or as a link."""
        files = [path]
        if path not in self._tree:
            files = self._tree.starting_with(f"{path}/")
        # A project further in is read for itself.
        inner = {folder for folder in self._found_in if folder.startswith(f"{path}/")}
        files = [name for name in files if inner.isdisjoint(folders_above(name))]
        paths = set()
        for link in self._tree.links.keys() & files:
            paths |= self._meant_by(self._tree.links[link])
        files = [name for name in files if not is_a_document(name.removeprefix(f"{path}/"))]
        for name, text in zip(files, self._top.texts(files), strict=True):
            for way in {way.replace("\\", "/") for way in _WAY_UP.findall(text)}:
                paths |= self._meant_by(self._top.at(posixpath.dirname(name)).from_top(way))
                # A test may also open it from the folder in which it runs.
                from_the_project = self._top.at(path).from_top(way)
                if path in self._found_in and not is_within(path, from_the_project):
                    paths.add(from_the_project)
        return {one for one in paths if not is_within(one, path)}

    def _meant_by(self, path: str) -> set[str]:
        """An import may leave out the suffix or name what a build makes, and a space cuts it."""
        if _first_part(path) in ("..", ""):  # outside the tree
            return set()
        for candidate in [path, *folders_above(path)]:
            if self._exists(candidate):
                return {candidate}
        return set(map(_first_part, self._tree.starting_with(_first_part(path))))

    def _shared_data(self) -> set[str]:
        """Folders at the top with no code, such as schemas. Any test may find its way there."""
        with_code = set(map(_first_part, self._found_in))
        with_data = set()
        for name in self._tree.names:
            folder, slash, _ = name.partition("/")
            if source_files.ecosystem_of(name):
                with_code.add(folder)
            elif slash and not folder.startswith(".") and not is_a_document(name):
                with_data.add(folder)
        return with_data - with_code


def _first_part(path: str) -> str:
    return path.partition("/")[0]
