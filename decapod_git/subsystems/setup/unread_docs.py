"""Leaving out of a gate's `inputs` the documents that nothing shows it to read."""

import json
import posixpath
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from decapod_git import globs
from decapod_git.subsystems.evidence.paths import is_a_document, is_of_the_tests
from decapod_git.subsystems.policy.model import LEAVE_OUT, Gate
from decapod_git.subsystems.setup import doc_readers, gate_commands
from decapod_git.subsystems.setup.doc_readers import Signs
from decapod_git.subsystems.setup.projects import Found
from decapod_git.subsystems.setup.runners.project import Project, glob_for
from decapod_git.subsystems.setup.runners.tree import Tree

_PROSE = (".md", ".markdown", ".rst", ".adoc")
_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp")
_FOLDERS = ("docs", "doc")


class UnreadDocs:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree

    @cached_property
    def _signs(self) -> dict[str, Signs]:
        """For each file that has any. The tree is read once, however many gates it has."""
        names = list(filter(doc_readers.may_hold_signs, self._tree.names))
        found = {}
        for name, text in zip(names, Project(self._tree).texts(names), strict=True):
            found[name] = doc_readers.in_file(name, text)
        for link, target in self._tree.links.items():
            if is_a_document(target):
                found[link] = Signs(names=frozenset(target.lower().split("/")))
        return {name: signs for name, signs in found.items() if signs != Signs()}

    def inputs_of(self, one: Found, gate: Gate) -> list[str]:
        """The gate's inputs, less such documents."""
        if one.ecosystem is None:  # a recipe may do anything
            return gate.inputs
        homes = [one.project, *one.project.above()]
        if not any(_prose_in(home) or _kinds_in_folders(home) for home in homes):
            return gate.inputs
        inputs = gate.inputs or ["**"]
        signs = [*self._in_files(inputs, homes), *_in_commands(one, homes)]
        if any(sign.reads_any for sign in signs):
            return gate.inputs
        named = {name for sign in signs for name in sign.names}
        unread = []
        for home in homes:
            unread += _unread_files(home, named)
            unread += _unread_folders(home, named, inputs)
        if not unread:
            return gate.inputs
        return [*inputs, *(LEAVE_OUT + glob for glob in unread)]

    def _in_files(self, inputs: list[str], homes: list[Project]) -> Iterator[Signs]:
        listed = set(globs.select(inputs, self._signs))
        folders = {home.dir for home in homes}
        for name, signs in self._signs.items():
            if name in listed or (posixpath.dirname(name) or ".") in folders:
                yield signs


def _in_commands(one: Found, homes: list[Project]) -> Iterator[Signs]:
    """In the gate's command and its setup, and in the scripts and recipes that those run."""
    command = f"{one.detected.gate.run}\n{one.detected.workspace.setup or ''}"
    commands = [command]
    members = [Project(one.project.tree, folder) for folder in one.folders[1:]]
    for project in [*homes, *members]:
        manifest = project.parsed("package.json", json.loads)
        commands += doc_readers.scripts_run_by(command, manifest)
    if "deno task" in command:
        commands += [one.project.text("deno.json"), one.project.text("deno.jsonc")]
    for word in set(gate_commands.words_of("\n".join(commands))):
        if word in doc_readers.RECIPES_OF and _runs_a_recipe(word, commands):
            commands += map(one.project.text, doc_readers.RECIPES_OF[word])
    return map(doc_readers.in_command, commands)


def _runs_a_recipe(program: str, commands: list[str]) -> bool:
    """hatch and pdm also install, which runs none."""
    if program not in ("hatch", "pdm"):
        return True
    return any(f"{program} run" in one or f"{program} test" in one for one in commands)


def _prose_in(home: Project) -> list[str]:
    """The documents that lie directly in the folder."""
    return [name for name in home.matching(r"^[^/]*\Z") if name.endswith(_PROSE)]


def _kinds_in_folders(home: Project) -> list[tuple[str, str]]:
    """Each folder of documents with each suffix in it. Its code and data are no documents."""
    kinds = []
    for folder in _FOLDERS:
        suffixes = {posixpath.splitext(name)[1] for name in home.at(folder).names}
        kinds += [(folder, suffix) for suffix in (*_PROSE, *_PICTURES) if suffix in suffixes]
    return kinds


def _glob_in(home: Project, glob: str) -> str:
    return posixpath.normpath(f"{glob_for(home.dir)}/{glob}")


def _unread_files(home: Project, named: set[str]) -> list[str]:
    by_suffix = defaultdict(list)
    for name in _prose_in(home):
        by_suffix[posixpath.splitext(name)[1]].append(name)
    found = []
    for suffix, names in by_suffix.items():
        unread = [name for name in names if _is_unread(home.from_top(name), named)]
        if unread == names:
            found.append(_glob_in(home, f"*{suffix}"))
        else:
            found += [_glob_in(home, glob_for(name)) for name in unread]
    return found


def _is_unread(path: str, named: set[str]) -> bool:
    name = posixpath.basename(path).lower()
    if name in named or posixpath.splitext(name)[0] in named:
        return False
    return is_a_document(path) and not is_of_the_tests(path)


def _unread_folders(home: Project, named: set[str], inputs: list[str]) -> list[str]:
    found = []
    for folder, suffix in _kinds_in_folders(home):
        pages = [name for name in home.at(folder).names if name.endswith(suffix)]
        is_named = folder in named or any(posixpath.basename(one).lower() in named for one in pages)
        is_listed = globs.matches_any(inputs, home.from_top(f"{folder}/{pages[0]}"))
        if is_listed and not is_named:
            found.append(_glob_in(home, f"{folder}/**/*{suffix}"))
    return found
