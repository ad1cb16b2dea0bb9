"""Finding every project in a tree, and the source files that none of their gates tests."""

import posixpath
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from decapod_git.subsystems.setup import source_files
from decapod_git.subsystems.setup.runners.detectors import DETECTORS, LAST_RESORT, RECIPES
from decapod_git.subsystems.setup.runners.project import Detected, Project, Tree, is_within

_TEST_FOLDERS = frozenset({"test", "tests", "__tests__", "spec", "templates", "template"})


class Found(NamedTuple):
    """A project with its gate. A recipe's has no `ecosystem`: it may test anything."""

    project: Project
    ecosystem: str | None
    detected: Detected

    @property
    def folders(self) -> list[str]:
        """Its own and its members', from the top."""
        return [self.project.dir, *map(self.project.from_top, self.detected.members)]


class Projects:
    def __init__(self, tree: Tree) -> None:
        self._top = Project(tree)
        self._sources = [name for name in tree.names if source_files.is_source(name)]
        # For each ecosystem, the folders that hold one of its manifests.
        self._marked: dict[str | None, set[str]] = defaultdict(set)
        self.found: list[Found] = []
        self.passed_over: list[str] = []
        self._find_by_ecosystem()
        self._find_recipes()
        if not self.found and (detected := LAST_RESORT.detect(self._top)):
            self.found.append(Found(self._top, LAST_RESORT.ecosystem, detected))
        self.found.sort(key=lambda one: (one.project.dir != ".", one.project.dir))

    def _find_by_ecosystem(self) -> None:
        candidates = []
        for detector in DETECTORS:
            candidates += [(folder, detector) for folder in self._top.folders_with(detector.marks)]
        # Outer folders first, since a project says which of those inside it are its members.
        candidates.sort(key=lambda pair: (pair[0] != ".", pair[0].count("/")))
        for folder, detector in candidates:
            if not _may_be_a_project(folder):
                self._pass_over(folder, detector.ecosystem)
                continue
            self._marked[detector.ecosystem].add(folder)
            if self._has_a_gate(folder, detector.ecosystem):
                continue
            project = self._top.at(folder)
            if detected := detector.detect(project):
                self.found.append(Found(project, detector.ecosystem, detected))
                # A member may lie among the tests, or have no manifest of its own.
                self._marked[detector.ecosystem].update(self.found[-1].folders)

    def _has_a_gate(self, folder: str, ecosystem: str | None) -> bool:
        return any(one.ecosystem == ecosystem and folder in one.folders for one in self.found)

    def _pass_over(self, folder: str, ecosystem: str | None) -> None:
        has_code = any(
            source_files.ecosystem_of(name) == ecosystem for name in self._top.at(folder).names
        )
        if has_code and not self._has_a_gate(folder, ecosystem) and folder not in self.passed_over:
            self.passed_over.append(folder)

    def _find_recipes(self) -> None:
        for detector in RECIPES:
            for folder in self._top.folders_with(detector.marks):
                if not _may_be_a_project(folder) or not self._is_mostly_untested(folder):
                    continue
                project = self._top.at(folder)
                if detected := detector.detect(project):
                    self.found.append(Found(project, None, detected))

    def _is_mostly_untested(self, folder: str) -> bool:
        sources = [name for name in self._sources if is_within(name, folder)]
        if not sources:
            return not self.found
        untested = [name for name in sources if not self._is_tested(name, self.found)]
        return 2 * len(untested) > len(sources)

    def _project_of(self, name: str) -> str:
        """The nearest folder above the file with a manifest of its ecosystem, or else the top."""
        marked = self._marked[source_files.ecosystem_of(name)]
        folder = posixpath.dirname(name)
        while folder and folder not in marked:
            folder = posixpath.dirname(folder)
        return folder or "."

    def _is_tested(self, name: str, found: Sequence[Found]) -> bool:
        ecosystem = source_files.ecosystem_of(name)
        folder = self._project_of(name)
        for one in found:
            if one.ecosystem == ecosystem and folder in one.folders:
                return True
            may_test_it = one.ecosystem is None or ecosystem in one.detected.also_tests
            if may_test_it and is_within(name, one.project.dir):
                return True
        return False

    def untested(self, found: Sequence[Found]) -> list[str]:
        """The source files that none of those projects' gates tests."""
        return [name for name in self._sources if not self._is_tested(name, found)]


def _may_be_a_project(folder: str) -> bool:
    """A manifest among examples, tests or templates is data for something else."""
    if folder == ".":
        return True
    if source_files.is_beside_the_product(f"{folder}/"):
        return False
    return _TEST_FOLDERS.isdisjoint(folder.lower().split("/"))
