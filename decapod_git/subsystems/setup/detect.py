"""The gates and the setup that suit a tree, for the policy that `init` writes."""

import posixpath
import shlex
import shutil
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from decapod_git import globs
from decapod_git.git.repo import Repo
from decapod_git.subsystems.policy.model import Gate, Policy, WorkspacePolicy
from decapod_git.subsystems.setup import source_files
from decapod_git.subsystems.setup.gate_inputs import Inputs
from decapod_git.subsystems.setup.projects import Found, Projects
from decapod_git.subsystems.setup.runners.project import Project, glob_for
from decapod_git.subsystems.setup.runners.tree import Tree
from decapod_git.subsystems.setup.unread_docs import UnreadDocs
from decapod_git.text import count, one_line, slug, some


class Choice(NamedTuple):
    """A project's gate as the policy has it, with its paths from the top."""

    gate: Gate
    found: Found

    @property
    def description(self) -> str:
        place = ""
        if self.gate.dir:
            place = f" in {one_line(self.gate.dir)}"
        return f"`{self.gate.run}`{place} ({self.found.detected.because})"


class Detection(NamedTuple):
    """`left_out` has a sentence for each thing that the gates do not test."""

    choices: list[Choice]
    workspace: WorkspacePolicy
    left_out: list[str]

    @property
    def gates(self) -> list[Gate]:
        return [choice.gate for choice in self.choices]


def detect(repo: Repo, commit: str | None = None) -> Detection:
    """For the commit, or else the worktree. It only reads the repository."""
    tree = Tree(repo, commit)
    projects = Projects(tree)
    # One gate that cannot start would stop all work, in the other projects too.
    chosen = [one for one in projects.found if not _missing_programs(one)] or projects.found
    left_out = list(projects.refused)
    if tree.unparsed:
        files = some(sorted(tree.unparsed))
        left_out.append(f"These could not be parsed, so what they say was not followed: {files}.")
    for one in projects.found:
        if one in chosen:
            left_out += one.detected.gaps
        if missing := _missing_programs(one):
            left_out.append(_lacks_programs(one, missing, has_a_gate=one in chosen))
    if chosen:
        left_out += untested_sentences(projects.untested(chosen))
    if projects.passed_over:
        folders = some(projects.passed_over)
        left_out.append(f"Projects among examples, documents or tests have no gate: {folders}.")
    return Detection(_choices(chosen), workspace_for(chosen), left_out)


def policy_for(repo: Repo, commit: str | None = None) -> Policy:
    """A policy with the gates and setup that `init` would write."""
    detection = detect(repo, commit)
    return Policy(gate=detection.gates, workspace=detection.workspace)


def _missing_programs(one: Found) -> list[str]:
    return [program for program in one.detected.programs if not shutil.which(program)]


def _lacks_programs(one: Found, missing: list[str], *, has_a_gate: bool) -> str:
    where = one.project.place
    if has_a_gate:
        return f"The gate {where} cannot run until this is on PATH: {some(missing)}."
    return (
        f"The project {where} ({one.detected.because}) has no gate, as this is not on PATH: "
        f"{some(missing)}. Once it is, `git decapod doctor` gives the lines to add."
    )


def untested_sentences(names: Sequence[str]) -> list[str]:
    by_ecosystem = defaultdict(list)
    for name in names:
        by_ecosystem[source_files.ecosystem_of(name)].append(name)
    sentences = []
    for ecosystem, files in by_ecosystem.items():
        number = count(len(files), f"{ecosystem} file")
        sentences.append(f"No gate tests {number}: {some(_summarised(files))}.")
    return sentences


def _summarised(files: Sequence[str]) -> list[str]:
    """The files; but where a folder has several, that folder."""
    per_folder = Counter(map(posixpath.dirname, files))
    places = set()
    for name in files:
        folder = posixpath.dirname(name)
        if folder and per_folder[folder] > 1:
            places.add(f"{folder}/")
        else:
            places.add(name)
    return sorted(places)


def _choices(chosen: Sequence[Found]) -> list[Choice]:
    if not chosen:
        return []
    inputs = Inputs(chosen)
    unread_docs = UnreadDocs(chosen[0].project.tree)
    choices: list[Choice] = []
    for one in chosen:
        name = "tests"
        if len(chosen) > 1:
            name = free_name(one, [choice.gate.name for choice in choices])
        gate = replace(one.detected.gate, name=name)
        if one.project.dir != ".":
            gate = replace(
                gate,
                dir=one.project.dir,
                inputs=inputs.of(one),
                pinned=_from_top(one.project, [*gate.pinned, *one.detected.pinned_above]),
            )
        gate = replace(gate, pinned=[*gate.pinned, *_linked_settings(one, gate)])
        gate = replace(gate, inputs=unread_docs.inputs_of(one, gate))
        choices.append(Choice(gate, one))
    return choices


def _linked_settings(one: Found, gate: Gate) -> list[str]:
    """To pin a manifest that is a link does nothing, unless the file that it leads to is too."""
    tree = one.project.tree
    homes = {*one.folders, *(above.dir for above in one.project.above())}
    links = [name for name in tree.links if (posixpath.dirname(name) or ".") in homes]
    if not links:
        return []
    targets = filter(None, map(tree.real_name, globs.select(gate.pinned, links)))
    unpinned = [name for name in targets if not globs.matches_any(gate.pinned, name)]
    return _without_repeats(list(map(glob_for, unpinned)))


def free_name(one: Found, taken: Sequence[str]) -> str:
    """`tests` at the top, or else the folder's name; with the ecosystem's if that is taken."""
    name = slug(one.project.dir, width=60) or "tests"
    if name in taken:
        name = f"{name}-{slug(one.ecosystem or 'recipe')}"
    while name in taken:
        name += "-2"
    return name


def _from_top(project: Project, patterns: Sequence[str]) -> list[str]:
    folder = glob_for(project.dir)
    return [posixpath.normpath(f"{folder}/{pattern}") for pattern in patterns]


def workspace_for(chosen: Sequence[Found]) -> WorkspacePolicy:
    """One `setup`, `copy` and `keep` for all the projects."""
    setups = []
    copy: list[str] = []
    keep: list[str] = []
    for one in chosen:
        workspace = one.detected.workspace
        copy += _from_top(one.project, workspace.copy)
        keep += _from_top(one.project, workspace.keep)
        if workspace.setup:
            setups.append(_in_folder(one.project.from_top(one.detected.setup_in), workspace.setup))
    setups = _without_repeats(setups)
    if len(setups) > 1:
        setups = list(map(in_a_subshell, setups))
    setup = " && ".join(setups) or None
    return WorkspacePolicy(setup, _without_repeats(copy), _without_repeats(keep))


def in_a_subshell(script: str) -> str:
    if "#" in script:  # a comment would take the bracket with it
        return f"({script}\n)"
    return f"({script})"


def _in_folder(folder: str, command: str) -> str:
    if folder == ".":
        return command
    return f"cd {shlex.quote(f'./{folder}')} && {command}"


def _without_repeats(items: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(items))
