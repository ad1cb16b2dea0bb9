"""A cargo package or workspace."""

import posixpath
import re
from functools import lru_cache

from msgspec.structs import replace

from decapod_git.subsystems.policy.model import OWN_OUTPUT, Gate, WorkspacePolicy
from decapod_git.subsystems.setup.runners.project import (
    Detected,
    Project,
    glob_for,
    is_listed,
    is_within,
    strings,
    table,
)
from decapod_git.text import some

MARKS = r"Cargo\.toml"
_RUST_TEST = re.compile(r"#\[(\w+::)?\w*test\b|^[ \t]*//[/!] ?```(rust)?[ \t]*$", re.MULTILINE)
_DEPENDENCY_TABLES = ("dependencies", "dev-dependencies", "build-dependencies")
_FEATURE_IN_CODE = re.compile(r'#!?\[cfg\((?!not\()[^\]]*?feature\s*=\s*"([^"]+)"')


def detect(project: Project) -> Detected:
    """It has no `select`: cargo picks tests by their names or targets, and not by their files."""
    manifest = project.toml("Cargo.toml")
    run = "cargo test"
    because = "Cargo.toml"
    if "workspace" in manifest:
        run += " --workspace"  # or it tests only the root package, or the default members
        because = "a cargo workspace"
    members = members_of(project)
    packages = [".", *members]
    # Each by its name, since a pinned run would take a new member's manifest away.
    manifests = [glob_for(posixpath.normpath(f"{one}/Cargo.toml")) for one in packages]
    gate = Gate("tests", run, pinned=["**/tests/**", ".cargo/**", *manifests])
    # With a report, a project that has no tests yet could not pass by building.
    if any(map(_RUST_TEST.search, project.texts(project.matching(r"\.rs$")))):
        gate = replace(gate, run=f"{run} --no-fail-fast", junit=OWN_OUTPUT)
    return Detected(
        gate,
        WorkspacePolicy(keep=["target"]),
        because,
        "cargo test",
        programs=["cargo"],
        members=members,
        uses=_uses(project, packages),
        pinned_above=[f"{project.way_to(above)}/.cargo/**" for above in project.above()],
        gaps=[gap for folder in packages for gap in _unbuilt_features(project.at(folder))],
    )


def _uses(project: Project, packages: list[str]) -> list[str]:
    """A member of a workspace above may take the others from its root, by `workspace = true`."""
    used = [one for folder in packages for one in _path_dependencies(project, folder)]
    reached = set(map(project.from_top, used))
    for root in project.above():
        members = [root.at(folder) for folder in members_of(root)]
        if any(member.dir in reached for member in members):
            used += map(project.way_to, members)
    return used


def _path_dependencies(project: Project, folder: str) -> list[str]:
    """The folders that the package in `folder` depends on, from the project's own."""
    manifest = project.at(folder).toml("Cargo.toml")
    holders = [manifest, table(manifest, "workspace"), *table(manifest, "target").values()]
    tables = [table(holder, name) for holder in holders for name in _DEPENDENCY_TABLES]
    tables += [table(patches) for patches in table(manifest, "patch").values()]
    paths = [table(entry).get("path") for one in tables for entry in one.values()]
    return [posixpath.normpath(posixpath.join(folder, path)) for path in strings(paths)]


@lru_cache(maxsize=16)  # each package below asks
def members_of(project: Project) -> list[str]:
    """The packages that are listed, and those inside the workspace that a member depends on."""
    manifest = project.toml("Cargo.toml")
    if "workspace" not in manifest:
        return []
    workspace = table(manifest, "workspace")
    listed = [posixpath.normpath(glob) for glob in strings(workspace.get("members"))]
    excluded = [posixpath.normpath(path) for path in strings(workspace.get("exclude"))]
    candidates = []
    for folder in project.folders_with(MARKS):
        if folder in listed or not any(is_within(folder, path) for path in excluded):
            candidates.append(folder)
    members = ["."]
    for folder in candidates:
        if folder != "." and is_listed(folder, listed):
            members.append(folder)
    for member in members:  # it grows as their dependencies are found
        for used in _path_dependencies(project, member):
            if used in candidates and used not in members:
                members.append(used)
    return members[1:]


def _unbuilt_features(package: Project) -> list[str]:
    """`--all-features` is not used, since features may exclude each other or need nightly."""
    features = table(package.toml("Cargo.toml"), "features")
    enabled = ["default"]
    for feature in enabled:  # it grows as each one's own features are found
        enabled += [one for one in strings(features.get(feature)) if one not in enabled]
    in_code = set()
    for text in package.texts(package.matching(r"^src/.*\.rs$")):
        in_code.update(_FEATURE_IN_CODE.findall(text))
    off = sorted(in_code.difference(enabled))
    if not off:
        return []
    manifest = package.from_top("Cargo.toml")
    return [f"Code behind features that are off by default in {manifest} is not run: {some(off)}."]
