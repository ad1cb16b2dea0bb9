"""What decides which of a package's tests run: the files to pin, and the caches to turn off."""

import re

from decapod_git import globs
from decapod_git.subsystems.setup.runners import npm_package
from decapod_git.subsystems.setup.runners.npm_package import Package
from decapod_git.subsystems.setup.runners.npm_script import Command
from decapod_git.subsystems.setup.runners.npm_workspace import Workspace
from decapod_git.subsystems.setup.runners.project import glob_for

TEST_PINS = [
    "**/test/**",
    "**/tests/**",
    "**/__tests__/**",
    "**/__snapshots__/**",
    "**/*.test.*",
    "**/*.spec.*",
]
_SETTINGS = [
    "package.json",
    ".npmrc",
    "jest.config.*",
    "vitest.config.*",
    "vitest.workspace.*",
    "vite.config.*",
    ".mocharc*",
]
_SETTINGS_OF_MANAGER = {
    "npm": [],
    "pnpm": ["pnpm-workspace.yaml", ".pnpmfile.*"],
    "yarn": [".yarnrc", ".yarnrc.yml"],
    "bun": ["bunfig.toml"],
}
# For a program that a script names: its settings, and the variables that turn its cache off.
_NX = (
    ["nx.json", "lerna.json", "**/project.json"],
    {"NX_SKIP_NX_CACHE": "true", "NX_DAEMON": "false"},
)
_TOOLS: dict[str, tuple[list[str], dict[str, str]]] = {
    "turbo": (["**/turbo.json*"], {"TURBO_FORCE": "true"}),
    "nx": _NX,
    "lerna": _NX,
    "wireit": ([], {"WIREIT_CACHE": "none"}),
    "ava": (["ava.config.*"], {}),
    "tap": ([".taprc"], {}),
    "jasmine": (["spec/**"], {}),
    "karma": (["karma.conf.*"], {}),
    "ng": (["karma.conf.*", "angular.json", "tsconfig.spec.json"], {}),
    "playwright": (["playwright.config.*"], {}),
    "bun": (["bunfig.toml"], {}),
}
# Tests that the usual patterns miss. Each is pinned where the project has one.
_OTHER_TEST_PINS = ["**/*_test.*", "**/*_spec.*", "**/*-test.*", "**/test.*", "spec/**"]


def tools(workspace: Workspace, commands: list[Command], used: list[Package]) -> list[str]:
    """The programs with settings or a cache that the gate may come to run."""
    texts = [command.text for command in commands]
    for one in (workspace.root, *used):
        texts += [one.scripts.get(name, "") for name in ("build", "pretest", *one.install_scripts)]
    words = set(re.findall(r"[\w-]+", " ".join(texts)))
    return [tool for tool in _TOOLS if tool in words]


def pins(workspace: Workspace, package: Package, tool_names: list[str]) -> list[str]:
    project = package.project
    code = project.matching(npm_package.CODE)
    pinned = TEST_PINS + [glob for glob in _OTHER_TEST_PINS if globs.select([glob], code)]
    settings = _SETTINGS + _SETTINGS_OF_MANAGER[workspace.manager.program]
    pinned += settings + [glob for tool in tool_names for glob in _TOOLS[tool][0]]
    if package is workspace.root and workspace.members:
        pinned += [f"**/{glob}" for glob in settings if glob != "package.json"]
        folders = [glob_for(project.way_to(one.project)) for one in workspace.members]
        pinned += [f"{folder}/package.json" for folder in folders]
    return list(dict.fromkeys(pinned))


def pins_above(workspace: Workspace, package: Package) -> list[str]:
    """Package managers and runners look for their settings in the workspace's root too."""
    if package is workspace.root:
        return []
    way = package.project.way_to(workspace.root.project)
    settings = _SETTINGS + _SETTINGS_OF_MANAGER[workspace.manager.program]
    return [f"{way}/{glob}" for glob in settings]


def without_caches(tool_names: list[str]) -> dict[str, str]:
    return {name: value for tool in tool_names for name, value in _TOOLS[tool][1].items()}
