"""The packages of an npm, pnpm, yarn or bun workspace, and which of them use which."""

import re
from collections.abc import Sequence
from functools import cached_property, lru_cache

from decapod_git import globs
from decapod_git.subsystems.setup.runners.npm_managers import manager_of
from decapod_git.subsystems.setup.runners.npm_package import CODE, MARKS, Package
from decapod_git.subsystems.setup.runners.project import Project, strings, table

_IMPORTED = re.compile(r"""(?:from|require\(|import\(?)\s*['"]((?:@[\w.-]+/)?\w[\w.-]*)""")
_CHOICE = re.compile(r"\{([^{}]*)\}")
_MOST_GLOBS = 1000


def _expanded(patterns: Sequence[str]) -> list[str]:
    """`{a,b}/*` as `a/*` and `b/*`, since git's globs have no braces."""
    waiting = list(patterns)
    done: list[str] = []
    while waiting and len(waiting) + len(done) < _MOST_GLOBS:
        pattern = waiting.pop(0)
        if choice := _CHOICE.search(pattern):
            waiting += [pattern.replace(choice[0], one, 1) for one in choice[1].split(",")]
        else:
            done.append(pattern)
    return done


def listed_folders(project: Project, patterns: Sequence[str], marks: str) -> list[str]:
    """The folders with such a manifest that the patterns name. One with `!` leaves folders out."""
    expanded = _expanded(patterns)
    wanted = [f"{glob}/manifest" for glob in expanded if not glob.startswith("!")]
    unwanted = [f"{glob[1:]}/manifest" for glob in expanded if glob.startswith("!")]
    folders = []
    for folder in project.folders_with(marks):
        manifest = f"{folder}/manifest"
        is_listed = globs.matches_any(wanted, manifest)
        if folder != "." and is_listed and not globs.matches_any(unwanted, manifest):
            folders.append(folder)
    return folders


def _parse_yaml(text: str) -> object:
    import yaml

    try:
        return yaml.safe_load(text)
    except yaml.YAMLError as error:
        raise ValueError(str(error)) from error


def _patterns(root: Package) -> list[str]:
    if root.project.text("pnpm-workspace.yaml"):
        return strings(root.project.parsed("pnpm-workspace.yaml", _parse_yaml).get("packages"))
    listed = root.manifest.get("workspaces")
    return strings(listed) or strings(table(listed).get("packages"))


class Workspace:
    """A package by itself is a workspace with no members."""

    def __init__(self, project: Project) -> None:
        self.root = Package(project)
        self.manager = manager_of(self.root)
        folders = listed_folders(project, _patterns(self.root), MARKS)
        self.members = [Package(project.at(folder)) for folder in folders]
        self._used: dict[Package, list[Package]] = {}

    def package_at(self, project: Project) -> Package | None:
        for package in (self.root, *self.members):
            if package.project.dir == project.dir:
                return package
        return None

    def _own_code(self, package: Package) -> list[str]:
        if not self.members:
            return []
        project = package.project
        prefix = ""
        if project.dir != ".":
            prefix = f"{project.dir}/"
        folders = [one.project.dir for one in self.members if one.project.dir.startswith(prefix)]
        inner = tuple(f"{folder.removeprefix(prefix)}/" for folder in folders)
        return [name for name in project.matching(CODE) if not name.startswith(inner)]

    def used_directly(self, package: Package) -> list[Package]:
        """An import counts too, since a package can be found without being declared."""
        if package not in self._used:
            names = set(package.dependencies)
            for text in package.project.texts(self._own_code(package)):
                names.update(_IMPORTED.findall(text))
            others = [one for one in (self.root, *self.members) if one is not package]
            self._used[package] = [one for one in others if one.name in names]
        return self._used[package]

    def used_by(self, *packages: Package) -> list[Package]:
        """They and the packages that they use at any remove, each after those that it uses."""
        seen = set()
        ordered = []

        def visit(package: Package) -> None:
            if package not in seen:
                seen.add(package)
                for used in self.used_directly(package):
                    visit(used)
                ordered.append(package)

        for package in packages:
            visit(package)
        return ordered

    @cached_property
    def shared_folders(self) -> list[str]:
        """The root's own folders of code, from the top. Its settings may load them."""
        project = self.root.project
        of_members = {project.way_to(one.project).partition("/")[0] for one in self.members}
        folders = {name.partition("/")[0] for name in project.matching(CODE) if "/" in name}
        return [project.from_top(folder) for folder in sorted(folders - of_members)]


@lru_cache(16)  # or each member would read every other again
def _workspace_at(project: Project) -> Workspace:
    return Workspace(project)


def locate(project: Project) -> tuple[Workspace, Package]:
    """The package in that folder, and the workspace that it is a member or the root of."""
    for above in project.above():
        if above.text("package.json") or above.text("pnpm-workspace.yaml"):
            workspace = _workspace_at(above)
            if package := workspace.package_at(project):
                return workspace, package
    workspace = _workspace_at(project)
    return workspace, workspace.root
