"""Finding every project in a tree, and the source files that none of their gates tests."""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from decapod_git.subsystems.evidence.paths import is_a_runners_settings
from decapod_git.subsystems.setup import source_files
from decapod_git.subsystems.setup.runners.detectors import DETECTORS, LAST_RESORT, RECIPES
from decapod_git.subsystems.setup.runners.project import (
    Detected,
    Detector,
    Project,
    can_be_in_a_policy,
    folders_above,
)
from decapod_git.subsystems.setup.runners.tree import Tree
from decapod_git.text import one_line

_TEST_FOLDERS = frozenset({"test", "tests", "__tests__", "spec", "templates", "template"})
_NOT_TEXT = re.compile(r"[\x00\ud800-\udfff]")


class Found(NamedTuple):
    """A project with its gate. A recipe's has no `ecosystem`: it may test anything."""

    project: Project
    ecosystem: str | None
    detected: Detected

    @property
    def folders(self) -> list[str]:
        """Its own and its members', from the top."""
        return [self.project.dir, *map(self.project.from_top, self.detected.members)]


class Unusable(Exception):
    """Its text says why no gate can be written for a project."""


def _run(detector: Detector, project: Project) -> Found | None:
    """Raises Unusable, so that one odd project does not keep the others from their gates."""
    try:
        detected = detector.detect(project)
    except RecursionError:
        raise Unusable("its settings are nested too deeply") from None
    except ValueError as error:  # a Gate checks its paths
        raise Unusable(f"its settings give an unusable value ({one_line(str(error))})") from None
    if detected is None:
        return None
    if not can_be_in_a_policy(project.dir):
        raise Unusable("a policy cannot spell the name of its folder")
    commands = f"{detected.gate.run} {detected.gate.select} {detected.workspace.setup}"
    if _NOT_TEXT.search(" ".join([commands, *detected.gate.pinned])):
        raise Unusable("its gate would hold a name that is not UTF-8 text")
    return Found(project, detector.ecosystem, detected)


def found_in(project: Project, ecosystem: str) -> Found | None:
    """That folder's own, without reading the rest of the tree."""
    for detector in DETECTORS:
        if detector.ecosystem == ecosystem and project.matching(rf"^({detector.marks})\Z"):
            with suppress(Unusable):
                if one := _run(detector, project):
                    return one
    return None


class _Coverage:
    """Which folders some projects' gates test."""

    def __init__(self, found: Sequence[Found]) -> None:
        self._gated: set[tuple[str, str | None]] = set()
        self._taken_in: set[tuple[str, str | None]] = set()
        for one in found:
            self.add(one)

    def add(self, one: Found) -> None:
        self._gated.update((folder, one.ecosystem) for folder in one.folders)
        self._taken_in.update((one.project.dir, other) for other in one.detected.also_tests)

    def has_a_gate(self, folder: str, ecosystem: str | None) -> bool:
        return (folder, ecosystem) in self._gated

    def takes_in(self, folder: str, ecosystem: str | None) -> bool:
        """Whether a recipe there, or a gate for another ecosystem, may test such files too."""
        return self.has_a_gate(folder, None) or (folder, ecosystem) in self._taken_in


class Projects:
    def __init__(self, tree: Tree) -> None:
        self._top = Project(tree)
        self._sources = list(filter(source_files.is_source, tree.names))
        # For each ecosystem, the folders that hold one of its manifests.
        self._marked: dict[str | None, set[str]] = defaultdict(set)
        self._coverage = _Coverage([])
        self.found: list[Found] = []
        self.passed_over: list[str] = []
        # For each project that a policy cannot describe, a sentence that says why.
        self.refused: list[str] = []
        self._find_by_ecosystem()
        self._find_recipes()
        if not self.found:
            self._try(LAST_RESORT, ".")
        self.found.sort(key=lambda one: (one.project.dir != ".", one.project.dir))

    def _try(self, detector: Detector, folder: str) -> Found | None:
        project = self._top.at(folder)
        try:
            one = _run(detector, project)
        except Unusable as reason:
            sentence = f"The project {project.place} has no gate, as {reason}."
            if sentence not in self.refused:
                self.refused.append(sentence)
            return None
        if one:
            self.found.append(one)
            self._coverage.add(one)
        return one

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
            if self._coverage.has_a_gate(folder, detector.ecosystem):
                continue
            if one := self._try(detector, folder):
                # A member may lie among the tests, or have no manifest of its own.
                self._marked[detector.ecosystem].update(one.folders)

    def _pass_over(self, folder: str, ecosystem: str | None) -> None:
        if folder in self.passed_over or self._coverage.has_a_gate(folder, ecosystem):
            return
        if ecosystem in map(source_files.ecosystem_of, self._top.at(folder).names):
            self.passed_over.append(folder)

    def _find_recipes(self) -> None:
        for detector in RECIPES:
            for folder in self._top.folders_with(detector.marks):
                if _may_be_a_project(folder) and self._is_mostly_untested(folder):
                    self._try(detector, folder)

    def _is_mostly_untested(self, folder: str) -> bool:
        project = self._top.at(folder)
        sources = list(filter(source_files.is_source, map(project.from_top, project.names)))
        if not sources:
            return not self.found
        untested = [name for name in sources if not self._is_tested(name, self._coverage)]
        return 2 * len(untested) > len(sources)

    def _is_tested(self, name: str, coverage: _Coverage) -> bool:
        ecosystem = source_files.ecosystem_of(name)
        above = [*folders_above(name), "."]
        marked = [folder for folder in above if folder in self._marked[ecosystem]]
        its_project = next(iter(marked), ".")
        if coverage.has_a_gate(its_project, ecosystem):
            return True
        return any(coverage.takes_in(folder, ecosystem) for folder in above)

    def untested(self, found: Sequence[Found]) -> list[str]:
        """The source files that none of those projects' gates tests."""
        coverage = _Coverage(found)
        code = [name for name in self._sources if not is_a_runners_settings(name)]
        return [name for name in code if not self._is_tested(name, coverage)]


def _may_be_a_project(folder: str) -> bool:
    """A manifest among examples, tests or templates is data for something else."""
    if folder == ".":
        return True
    if source_files.is_beside_the_product(f"{folder}/"):
        return False
    return _TEST_FOLDERS.isdisjoint(folder.lower().split("/"))
