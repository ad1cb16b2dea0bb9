"""A package.json, by itself or in a workspace of npm, pnpm, yarn or bun.

Each package that has a test script gets a gate that calls it there. A root script that only calls
the others' is not used, so no list of packages and no task runner's cache decides what runs.
"""

import posixpath

from decapod_git.subsystems.policy.model import Gate, WorkspacePolicy
from decapod_git.subsystems.setup import source_files
from decapod_git.subsystems.setup.runners import (
    npm_package,
    npm_pins,
    npm_reach,
    npm_reports,
    npm_script,
    npm_workspace,
)
from decapod_git.subsystems.setup.runners.npm_package import Package
from decapod_git.subsystems.setup.runners.npm_script import Command
from decapod_git.subsystems.setup.runners.npm_workspace import Workspace
from decapod_git.subsystems.setup.runners.project import Detected, Project
from decapod_git.text import one_line, some

MARKS = rf"{npm_package.MARKS}|pnpm-workspace\.yaml|bunfig\.toml"


def detect(project: Project) -> Detected | None:
    workspace, package = npm_workspace.locate(project)
    if not _has_a_gate(workspace, package):
        return None
    manager = workspace.manager
    root = workspace.root
    way_to_the_root = project.way_to(root.project)
    if name := package.test_script:
        script = npm_reports.Script(package, name, manager, way_to_the_root)
        reporting = script.reporting(package.dependencies)
        because = f"the {name} script of package.json"
    else:
        reporting = npm_reports.of_bun_alone()
        because = "tests for bun"
    if manager.lockfile:
        because += f", set up from {manager.lockfile}"
    setup = None
    if manager.lockfile or manager.is_berry or root.dependencies or workspace.members:
        setup = manager.install

    tested = [package, *_members_tested(workspace, package)]
    used = workspace.used_by(*tested)
    builds = _builds(workspace, package, used)
    tools = npm_pins.tools(workspace, _commands(workspace, package), used)
    select = None
    if reporting.select:
        select = " && ".join([*builds, reporting.select])
    gate = Gate(
        "tests",
        " && ".join([*builds, reporting.test]),
        env={"CI": "true"} | npm_pins.without_caches(tools),
        pinned=npm_pins.pins(workspace, package, tools),
        junit=reporting.junit,
        select=select,
    )
    programs = [manager.program]
    if "bun" in tools and manager.program != "bun":
        programs.append("bun")
    # A package with no gate of its own is tested as far as those that use it are.
    without_a_gate = [one for one in used if one is not root and not _has_a_gate(workspace, one)]
    members = [project.way_to(one.project) for one in without_a_gate]
    return Detected(
        gate,
        WorkspacePolicy(setup),
        because,
        _as_released(package, manager.program),
        programs=programs,
        members=[*members, *_folders_of_its_own(package)],
        uses=_uses(workspace, package, used),
        setup_in=way_to_the_root,
        gaps=_gaps(workspace, package, without_a_gate),
        pinned_above=npm_pins.pins_above(workspace, package),
    )


def runs_tests_of(root: Project, run: str, folder: str) -> bool:
    """Whether `run`, at a workspace's root, tests that member. Unlike `detect`, it reads little."""
    workspace, package = npm_workspace.locate(root)
    member = workspace.package_at(root.at(folder))
    if package is not workspace.root or member is None:
        return False
    commands = npm_script.commands_of({"gate": run}, "gate")
    if not any(command.fans_out for command in commands):
        commands = package.commands
    if member.test_script and any(command.tests_every_package for command in commands):
        return True
    return npm_reach.reaches(package, _root_commands(workspace), member)


def _as_released(package: Package, program: str) -> str:
    """The command that release 0.1 wrote."""
    names = [name for name in ("postinstall", "prepare") if name in package.scripts]
    return " && ".join([*(f"{program} run {name}" for name in names), f"{program} test"])


def _commands(workspace: Workspace, package: Package) -> list[Command]:
    if package.test_script or workspace.manager.program != "bun" or not package.test_files:
        return package.commands
    if package.dependencies & {"vitest", "jest", "mocha", "@playwright/test"}:
        return []
    return [Command(["bun", "test"])]


def _has_a_gate(workspace: Workspace, package: Package) -> bool:
    commands = _commands(workspace, package)
    if not commands:
        return False
    if _only_calls_others(package, commands):
        return not _others_have_scripts(package)
    # A runner that finds no tests fails, and would stop the work on every other project.
    needs_tests = any(one.runner or one.words[1:2] == ["test"] for one in commands)
    if needs_tests and package.project.dir != "." and not package.has_tests:
        return False
    if package is workspace.root:
        # With no script, bun would only run again what the members' own scripts do.
        return bool(package.test_script) or not _has_only_members_tests(workspace)
    if package.test_script is None:
        return not npm_reach.reaches(workspace.root, _root_commands(workspace), package)
    return True


def _root_commands(workspace: Workspace) -> list[Command]:
    if _has_a_gate(workspace, workspace.root):
        return _commands(workspace, workspace.root)
    return []


def _has_only_members_tests(workspace: Workspace) -> bool:
    root = workspace.root
    folders = tuple(f"{root.project.way_to(one.project)}/" for one in workspace.members)
    return all(name.startswith(folders) for name in root.test_files)


def _only_calls_others(package: Package, commands: list[Command]) -> bool:
    calls_others = False
    for command in commands:
        if command.changes_folder:
            return not command.words[-1].startswith("..") and _is_a_package(package, command)
        if command.fans_out and not command.builds:
            calls_others = True
        elif not (command.builds or command.only_checks or command.does_nothing):
            return False
    return calls_others


def _is_a_package(package: Package, cd: Command) -> bool:
    folder = cd.words[-1].strip("'\"")
    return Package(package.project.at(folder)).test_script is not None


def _others_have_scripts(package: Package) -> bool:
    project = package.project
    folders = [folder for folder in project.folders_with(MARKS) if folder != "."]
    inner = [folder for folder in folders if not source_files.is_beside_the_product(f"{folder}/")]
    return any(Package(project.at(folder)).test_script for folder in inner)


def _members_tested(workspace: Workspace, package: Package) -> list[Package]:
    """The members whose tests the root's own script runs."""
    if package is not workspace.root:
        return []
    commands = _commands(workspace, package)
    return [one for one in workspace.members if npm_reach.reaches(package, commands, one)]


def _folders_of_its_own(package: Package) -> list[str]:
    """Those whose package.json is no package's, and only says how to load the files there."""
    inner = {one: Package(package.project.at(one)) for one in package.project.folders_with(MARKS)}
    return [folder for folder, one in inner.items() if not one.name and not one.scripts]


def _builds(workspace: Workspace, package: Package, used: list[Package]) -> list[str]:
    """What the tests import must be built from this commit."""
    root = workspace.root
    steps = [(root, name) for name in root.install_scripts]
    for one in used:
        if one is not root:
            steps += [(one, name) for name in one.install_scripts]
        is_imported = any(one in workspace.used_directly(other) for other in used)
        is_needed = is_imported or one.tests_need_its_build
        is_built = any(Command([one.scripts[name]]).builds for name in one.install_scripts)
        if not one.built_entries or not is_needed or is_built:
            continue
        if "build" in one.scripts:
            steps.append((one, "build"))
        elif "build" in root.scripts:
            steps.append((root, "build"))
    way_to = package.project.way_to
    run_in = workspace.manager.run_in
    return [run_in(way_to(one.project), name) for one, name in dict.fromkeys(steps)]


def _uses(workspace: Workspace, package: Package, used: list[Package]) -> list[str]:
    if package is workspace.root:
        return []
    # What the root depends on, such as a package of shared settings, is at hand for every member.
    of_the_root = [one for one in workspace.used_by(workspace.root) if one is not workspace.root]
    folders = [one.project.dir for one in (*used, *of_the_root)] + workspace.shared_folders
    return [posixpath.relpath(f"/{folder}", f"/{package.project.dir}") for folder in folders]


def _gaps(workspace: Workspace, package: Package, without_a_gate: list[Package]) -> list[str]:
    manifest = one_line(package.project.from_top("package.json"))
    gaps = []
    if package.commands and all(one.only_checks or one.does_nothing for one in package.commands):
        gaps.append(f"The test script of {manifest} only checks style or types, and runs no test.")
    if unrun := package.unrun_scripts():
        gaps.append(f"No gate runs these scripts of {manifest}: {some(unrun)}.")
    for one in without_a_gate:
        if one.test_files and not npm_reach.reaches(workspace.root, _root_commands(workspace), one):
            gaps.append(
                f"No gate runs the tests in {one_line(one.project.dir)}: it has no test script."
            )
    return gaps
