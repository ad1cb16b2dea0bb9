"""The other Python projects of the tree that one depends on, by path or by name."""

from functools import lru_cache
from typing import Any, NamedTuple

from decapod_git.subsystems.setup import source_files
from decapod_git.subsystems.setup.runners.project import Project, is_listed, strings, table
from decapod_git.subsystems.setup.runners.python import layout, needs, requirements
from decapod_git.subsystems.setup.runners.python.manifest import Manifest, names_in, normal
from decapod_git.subsystems.setup.runners.tree import Tree


class Siblings(NamedTuple):
    """Folders, from the project's own. An installer would seek those `by_name` in a registry."""

    by_name: list[str]
    by_path: list[str]

    @property
    def folders(self) -> list[str]:
        return self.by_name + self.by_path


def _paths_under(value: Any) -> list[str]:
    """Every `path = "..."` in a table of dependencies, however deep."""
    if isinstance(value, list):
        return [path for item in value for path in _paths_under(item)]
    if not isinstance(value, dict):
        return []
    return strings([value.get("path")]) + _paths_under(list(value.values()))


def _wanted(manifest: Manifest, *, with_tests: bool) -> tuple[set[str], list[str]]:
    """The names and the paths that it depends on."""
    project = manifest.project
    names = set(manifest.dependencies)
    tables = [manifest.tool("uv", "sources"), manifest.tool("poetry", "dependencies")]
    if not with_tests:
        return names, _paths_under(tables)
    names.update(*(manifest.extras[name] for name in needs.for_testing(manifest.extras)))
    names.update(*(manifest.groups[name] for name in needs.for_testing(manifest.groups)))
    tables += [manifest.tool("poetry", "group"), project.toml("Pipfile")]
    if not manifest.is_package:  # a folder of tests need not declare the package around it
        names.update(map(normal, layout.imported_by(project, layout.own(project, r"\.py$"))))
    lines = requirements.lines(project, requirements.for_tests(project))
    return names | names_in(lines), _paths_under(tables) + requirements.paths_in(lines)


@lru_cache(maxsize=1)
def _packages(tree: Tree) -> dict[str, Manifest]:
    """Every package of the tree, by its folder from the top."""
    top = Project(tree)
    folders = {".", *layout.marked_folders(top)} & set(
        top.folders_with(r"pyproject\.toml|setup\.py")
    )
    return {folder: Manifest(top.at(folder)) for folder in sorted(folders)}


def of(manifest: Manifest) -> Siblings:
    project = manifest.project
    packages = _packages(project.tree)
    named = {
        package.name: folder
        for folder, package in packages.items()
        if package.is_package
        and not source_files.is_beside_the_product(package.project.from_top("setup.py"))
    }
    reached = [project.dir]
    by_path = set()
    for folder in reached:  # it grows as each one's own dependencies are found
        one = packages.get(folder, manifest)
        names, paths = _wanted(one, with_tests=folder == project.dir)
        paths = [path for path in map(one.project.from_top, paths) if path in packages]
        by_path.update(paths)
        for used in paths + [named[name] for name in sorted(names) if name in named]:
            if used not in reached:
                reached.append(used)
    found = Siblings([], [])
    for folder in reached[1:]:
        way = project.way_to(packages[folder].project)
        if folder in by_path:
            found.by_path.append(way)
        else:
            found.by_name.append(way)
    return found


@lru_cache(maxsize=16)  # each member asks
def workspace_members(root: Project) -> list[str]:
    """The members of the uv workspace that is declared there."""
    workspace = table(root.toml("pyproject.toml"), "tool", "uv", "workspace")
    listed = strings(workspace.get("members"))
    excluded = strings(workspace.get("exclude"))
    folders = [folder for folder in root.folders_with(r"pyproject\.toml") if folder != "."]
    return [one for one in folders if is_listed(one, listed) and not is_listed(one, excluded)]


def outside_the_workspace(root: Project) -> list[str]:
    """The packages that a uv workspace takes by path, though they are not its members."""
    packages = _packages(root.tree)
    members = [root.from_top(folder) for folder in [".", *workspace_members(root)]]
    found: set[str] = set()
    for member in filter(None, map(packages.get, members)):
        found.update(map(member.project.from_top, _paths_under(member.tool("uv", "sources"))))
    outside = sorted(found.intersection(packages).difference(members))
    return [root.way_to(packages[folder].project) for folder in outside]


def workspace_root(project: Project) -> Project:
    """The project itself, unless it is a member of a uv workspace."""
    for above in project.above():
        if above.way_to(project) in workspace_members(above):
            return above
    return project
