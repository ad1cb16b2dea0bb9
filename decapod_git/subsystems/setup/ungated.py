"""The changed source files that no gate can be testing."""

import posixpath
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from decapod_git import globs
from decapod_git.subsystems.evidence import paths, reach
from decapod_git.subsystems.policy.model import Gate
from decapod_git.subsystems.proof import gate_folder, lookup
from decapod_git.subsystems.proof.change import Change
from decapod_git.subsystems.proof.checks import Check
from decapod_git.subsystems.proof.results import kept
from decapod_git.subsystems.setup import gate_commands, source_files
from decapod_git.subsystems.setup.runners.project import Project, folders_above, is_within, table
from decapod_git.subsystems.setup.runners.tree import Tree

if TYPE_CHECKING:
    from decapod_git.subsystems.setup.projects import Found

# A folder with one of these is a project of its own, which an outer one tests only as a member.
_MANIFESTS = {"Go": "go.mod", "Rust": "Cargo.toml", "JavaScript": "package.json", "JVM": "pom.xml"}
# The gate of one of the first may build extensions that are written in one of the second.
_WITH_EXTENSIONS = {"Python", "Ruby"}
_OF_EXTENSIONS = {"C", "Rust"}


def _is_source(path: str) -> bool:
    if paths.is_a_document(path) or paths.is_a_runners_settings(path):
        return False
    return source_files.is_source(path)


class _Coverage:
    def __init__(self, change: Change) -> None:
        self._change = change
        self._detected: dict[tuple[str | None, str], Found | None] = {}

    @cached_property
    def _tree(self) -> Tree:
        return Tree(self._change.repo, self._change.commit)

    def _home(self, gate: Gate) -> Project:
        return Project(self._tree, gate.dir or ".")

    def _detected_at(self, gate: Gate, ecosystem: str) -> "Found | None":
        """This reads many files, so it is asked only about what is in doubt."""
        from decapod_git.subsystems.setup import projects

        if (gate.dir, ecosystem) not in self._detected:
            self._detected[gate.dir, ecosystem] = projects.found_in(self._home(gate), ecosystem)
        return self._detected[gate.dir, ecosystem]

    def _module_of(self, folder: str, manifest: str) -> str:
        while folder and f"{folder}/{manifest}" not in self._tree:
            folder = posixpath.dirname(folder)
        return folder

    def _is_a_tested_crate(self, gate: Gate, module: str) -> bool:
        """Plain `cargo test` runs a workspace's members only if its root is no package."""
        from decapod_git.subsystems.setup.runners import cargo

        home = self._home(gate)
        member = gate_folder.relative(gate, module)
        if member not in cargo.members_of(home):
            return False
        words = gate_commands.words_of(gate.run)
        if "--workspace" in words or "--all" in words:
            return True
        if "-p" in words or "--package" in words:
            return table(home.at(member).toml("Cargo.toml"), "package").get("name") in words
        root = home.toml("Cargo.toml")
        default = table(root, "workspace").get("default-members")
        if isinstance(default, list):
            return globs.matches_any(map(str, default), member)
        return "package" not in root

    def _is_a_tested_package(self, gate: Gate, module: str) -> bool:
        from decapod_git.subsystems.setup.runners import javascript

        member = gate_folder.relative(gate, module)
        return javascript.runs_tests_of(self._home(gate), gate.run, member)

    def _reaches_its_module(self, gate: Gate, path: str, ecosystem: str) -> bool:
        manifest = _MANIFESTS[ecosystem]
        module = self._module_of(posixpath.dirname(path), manifest)
        if module == self._module_of(gate.dir or "", manifest):
            return True
        for word in gate_commands.words_of(gate.run):
            named = posixpath.normpath(posixpath.join(gate.dir or "", word))
            if word == manifest or named in (module, f"{module}/...", f"{module}/{manifest}"):
                return True
        if ecosystem == "Rust":
            return self._is_a_tested_crate(gate, module)
        if ecosystem == "JavaScript" and self._is_a_tested_package(gate, module):
            return True
        found = self._detected_at(gate, ecosystem)
        return found is not None and module in found.folders

    def _is_a_real_input(self, gate: Gate, path: str, ecosystem: str) -> bool:
        """Where `init` cannot tell what a project uses, it lists all the code of its ecosystem."""
        found = self._detected_at(gate, ecosystem)
        if found is None or found.detected.gate.run != gate.run:
            return True
        is_in_a_member = any(is_within(path, folder) for folder in found.folders)
        return is_in_a_member or found.detected.uses is not None

    def _is_built_with_it(self, gate: Gate, ecosystem: str | None, own: set[str]) -> bool:
        if ecosystem not in _OF_EXTENSIONS:
            return False
        here = [self._detected_at(gate, one) for one in own & _WITH_EXTENSIONS]
        return any(ecosystem in found.detected.also_tests for found in here if found)

    def _plainly_tests(self, gate: Gate, path: str) -> bool:
        ecosystems = gate_commands.ecosystems_of(gate.run)
        if ecosystems is None:
            return True
        ecosystem = source_files.ecosystem_of(path)
        is_plain = ecosystem in ecosystems and ecosystem not in _MANIFESTS
        return is_plain and gate_folder.holds(gate, path)

    def _may_test(self, gate: Gate, path: str) -> bool:
        ecosystems = gate_commands.ecosystems_of(gate.run) or set()
        ecosystem = source_files.ecosystem_of(path)
        if ecosystem is None or ecosystem not in ecosystems:
            is_inside = gate_folder.holds(gate, path)
            return is_inside and self._is_built_with_it(gate, ecosystem, ecosystems)
        if not gate_folder.holds(gate, path):
            return self._is_a_real_input(gate, path, ecosystem)
        return self._reaches_its_module(gate, path, ecosystem)

    def covers(self, gates: Sequence[Gate], path: str) -> bool:
        near = [gate for gate in gates if reach.is_in_folder_or_inputs(gate, path)]
        if any(self._plainly_tests(gate, path) for gate in near):
            return True
        return any(self._may_test(gate, path) for gate in near)


def among(change: Change, gates: Sequence[Gate]) -> list[str]:
    """A gate whose command is not known, such as `make test`, is trusted with all in its reach."""
    coverage = _Coverage(change)
    in_folder = defaultdict(list)
    for gate in gates:
        in_folder[gate.dir].append(gate)
    ungated = []
    for path in filter(_is_source, change.paths):
        # The gates of the folders around it are the likeliest, and the quickest to ask.
        around = [gate for folder in [*folders_above(path), None] for gate in in_folder[folder]]
        if not coverage.covers(around, path) and not coverage.covers(gates, path):
            ungated.append(path)
    return ungated


def _may_be_built_by_setup(change: Change, gate: Gate, path: str) -> bool:
    """Such as a Python project's C, which the gate then loads without opening its source."""
    ecosystems = gate_commands.ecosystems_of(gate.run) or ()
    return bool(change.policy.workspace.setup) and source_files.ecosystem_of(path) not in ecosystems


def never_opened(change: Change, checks: Sequence[Check]) -> list[str]:
    """The changed source files that each gate in reach was seen not to open, in this clone."""
    seen = []
    for check in checks:
        deciding = lookup.deciding(change, check)
        unopened = []
        if deciding and deciding.run.outcome == "passed":
            unopened = kept.unopened(change.repo, deciding.id)
        seen.append((check.gate, unopened))
    found = []
    for path in filter(_is_source, change.paths):
        near = [
            (gate, unopened) for gate, unopened in seen if reach.is_in_folder_or_inputs(gate, path)
        ]
        if any(_may_be_built_by_setup(change, gate, path) for gate, _ in near):
            continue
        if near and all(path in unopened for _, unopened in near):
            found.append(path)
    return found
