"""The changed source files that no gate can be testing."""

import posixpath
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from decapod_git import globs
from decapod_git.subsystems.evidence import paths
from decapod_git.subsystems.policy.model import Gate
from decapod_git.subsystems.proof import gate_folder, lookup
from decapod_git.subsystems.proof.change import Change
from decapod_git.subsystems.proof.checks import Check
from decapod_git.subsystems.proof.results import kept
from decapod_git.subsystems.setup import gate_commands, source_files
from decapod_git.subsystems.setup.runners.project import Tree, table

if TYPE_CHECKING:
    from decapod_git.subsystems.setup.projects import Found

# A folder with one of these is a project of its own, which an outer one tests only as a member.
_MANIFESTS = {"Go": "go.mod", "Rust": "Cargo.toml", "JavaScript": "package.json", "JVM": "pom.xml"}


def _is_source(path: str) -> bool:
    if paths.is_a_document(path) or paths.is_a_runners_settings(path):
        return False
    return source_files.is_source(path)


def _is_in_reach(gate: Gate, path: str) -> bool:
    if globs.matches_any(gate.inputs, path):
        return True
    if gate.dir:
        return gate_folder.holds(gate, path)
    return not gate.inputs or "/" not in path


class _Coverage:
    def __init__(self, change: Change) -> None:
        self._change = change

    @cached_property
    def _names(self) -> set[str]:
        return {file.path for file in self._change.every_file}

    @cached_property
    def _projects(self) -> "list[Found]":
        """This reads many files, so it is asked only about what is in doubt."""
        from decapod_git.subsystems.setup.projects import Projects

        return Projects(Tree(self._change.repo, self._change.commit)).found

    def _detected_at(self, gate: Gate, ecosystems: set[str]) -> "list[Found]":
        here = [one for one in self._projects if one.project.dir == (gate.dir or ".")]
        return [one for one in here if one.ecosystem in ecosystems]

    def _module_of(self, folder: str, manifest: str) -> str:
        while folder and f"{folder}/{manifest}" not in self._names:
            folder = posixpath.dirname(folder)
        return folder

    def _is_a_tested_crate(self, gate: Gate, module: str) -> bool:
        """Plain `cargo test` runs a workspace's members only if its root is no package."""
        words = gate_commands.words_of(gate.run)
        for one in self._detected_at(gate, {"Rust"}):
            if module not in one.folders:
                continue
            if "--workspace" in words or "--all" in words:
                return True
            if "-p" in words or "--package" in words:
                package = one.project.at(posixpath.relpath(module, one.project.dir))
                return table(package.toml("Cargo.toml"), "package").get("name") in words
            root = one.project.toml("Cargo.toml")
            default = table(root, "workspace").get("default-members")
            if isinstance(default, list):
                return globs.matches_any(map(str, default), gate_folder.relative(gate, module))
            return "package" not in root
        return False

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
        return any(module in one.folders for one in self._detected_at(gate, {ecosystem}))

    def _is_a_real_input(self, gate: Gate, ecosystems: set[str]) -> bool:
        """Where `init` cannot tell what a project uses, it lists all the code of its ecosystem."""
        for one in self._detected_at(gate, ecosystems):
            if one.detected.gate.run == gate.run and one.detected.uses is None:
                return False
        return True

    def plainly_tests(self, gate: Gate, path: str) -> bool:
        ecosystems = gate_commands.ecosystems_of(gate.run)
        if ecosystems is None:
            return True
        ecosystem = source_files.ecosystem_of(path)
        is_plain = ecosystem in ecosystems and ecosystem not in _MANIFESTS
        return is_plain and gate_folder.holds(gate, path)

    def may_test(self, gate: Gate, path: str) -> bool:
        ecosystems = gate_commands.ecosystems_of(gate.run) or set()
        ecosystem = source_files.ecosystem_of(path)
        if ecosystem is None or ecosystem not in ecosystems:
            here = self._detected_at(gate, ecosystems)
            is_built_with_it = any(ecosystem in one.detected.also_tests for one in here)
            return is_built_with_it and gate_folder.holds(gate, path)
        if not gate_folder.holds(gate, path):
            return self._is_a_real_input(gate, ecosystems)
        return self._reaches_its_module(gate, path, ecosystem)


def among(change: Change, gates: Sequence[Gate]) -> list[str]:
    """A gate whose command is not known, such as `make test`, is trusted with all in its reach."""
    coverage = _Coverage(change)
    ungated = []
    for path in filter(_is_source, change.paths):
        near = [gate for gate in gates if _is_in_reach(gate, path)]
        if any(coverage.plainly_tests(gate, path) for gate in near):
            continue
        near.sort(key=lambda gate: -len(gate.dir or ""))  # the likeliest first
        if not any(coverage.may_test(gate, path) for gate in near):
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
        near = [(gate, unopened) for gate, unopened in seen if _is_in_reach(gate, path)]
        if any(_may_be_built_by_setup(change, gate, path) for gate, _ in near):
            continue
        if near and all(path in unopened for _, unopened in near):
            found.append(path)
    return found
