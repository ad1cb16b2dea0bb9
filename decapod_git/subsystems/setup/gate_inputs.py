"""The `inputs` of a project in a folder: all that could change what its tests say.

Too many only cost a run, and too few would reuse a pass, so whatever is in doubt is listed.
"""

import posixpath
import re
from collections.abc import Sequence

from decapod_git import globs
from decapod_git.subsystems.evidence.paths import is_a_document
from decapod_git.subsystems.setup import source_files
from decapod_git.subsystems.setup.projects import Found
from decapod_git.subsystems.setup.runners.project import Project, is_within

_WAY_UP = re.compile(r"(?<![\w.])(?:\.\.[/\\]+)+[\w@.-]*(?:[/\\][\w@.-]+)*")


class Inputs:
    def __init__(self, found: Sequence[Found]) -> None:
        self._found = found
        self._names = found[0].project.tree.names
        self._existing = {"."}
        for name in self._names:
            self._existing.update([name, *_folders_above(name)])
        self._reached: dict[int, set[str]] = {}
        self._shared = self._shared_data()

    def of(self, one: Found) -> list[str]:
        """Empty if it may depend on anything. The files at the top always count."""
        if one.project.dir == ".":
            return []
        paths = self._with_what_they_use(one) | self._shared
        if "." in paths:
            return []
        outermost = [path for path in paths if paths.isdisjoint(_folders_above(path))]
        outermost.sort(key=lambda path: (path != one.project.dir, path))
        files = set(self._names)
        inputs = []
        for path in outermost:
            if path not in files:
                inputs.append(f"{globs.escape(path)}/**")
            elif "/" in path:
                inputs.append(globs.escape(path))
        return inputs

    def _with_what_they_use(self, start: Found) -> set[str]:
        paths: set[str] = set()
        used = [start]
        for one in used:  # it grows as each one's own dependencies are found
            paths |= self._used_by(one)
            for other in self._found:
                folder = other.project.dir
                is_reached = any(is_within(path, folder) for path in paths)
                if is_reached and folder != "." and other not in used:
                    used.append(other)
        return paths

    def _used_by(self, one: Found) -> set[str]:
        if id(one) not in self._reached:
            project = one.project
            paths = {project.dir, *self._named_by(project), *self._settings_above(project)}
            if one.detected.uses is None:
                paths |= self._with_code_of(one.ecosystem)
            else:
                paths.update(map(project.from_top, one.detected.uses))
            self._reached[id(one)] = paths & self._existing
        return self._reached[id(one)]

    def _named_by(self, project: Project) -> set[str]:
        """What its files, links and scripts reach by `../`."""
        paths = set()
        for name in project.names:
            if is_a_document(name):
                continue
            for way in set(_WAY_UP.findall(project.text(name))):
                way = way.replace("\\", "/")
                from_the_file = project.from_top(f"{posixpath.dirname(name) or '.'}/{way}")
                paths.add(self._nearest_existing(from_the_file))
                # A test may also open it from the folder in which it runs.
                if not is_within(project.dir, project.from_top(way)):
                    paths.add(project.from_top(way))
        return paths

    def _nearest_existing(self, path: str) -> str:
        """An import may leave out the suffix, or name what a build makes."""
        for candidate in [path, *_folders_above(path)]:
            if candidate in self._existing:
                return candidate
        return path

    def _settings_above(self, project: Project) -> set[str]:
        above = set(_folders_above(project.dir))
        return {name for name in self._names if posixpath.dirname(name) in above}

    def _with_code_of(self, ecosystem: str | None) -> set[str]:
        paths = set()
        for name in filter(source_files.is_source, self._names):
            if ecosystem in (None, source_files.ecosystem_of(name)):
                paths.add(name.partition("/")[0])
        return paths

    def _shared_data(self) -> set[str]:
        """Folders at the top with no code, such as schemas. Any test may find its way there."""
        with_code = {one.project.dir.partition("/")[0] for one in self._found}
        with_data = set()
        for name in self._names:
            folder, slash, _ = name.partition("/")
            if source_files.ecosystem_of(name):
                with_code.add(folder)
            elif slash and not folder.startswith(".") and not is_a_document(name):
                with_data.add(folder)
        return with_data - with_code


def _folders_above(path: str) -> list[str]:
    """The nearest first, without the top."""
    folders = []
    while path := posixpath.dirname(path):
        folders.append(path)
    return folders
