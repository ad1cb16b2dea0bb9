"""Which of npm, pnpm, yarn and bun a project uses, and how each is called."""

import shlex
from typing import NamedTuple

from decapod_git.subsystems.setup.runners.npm_package import Package

_LOCKFILES = {
    "package-lock.json": "npm",
    "npm-shrinkwrap.json": "npm",
    "pnpm-lock.yaml": "pnpm",
    "yarn.lock": "yarn",
    "bun.lock": "bun",
    "bun.lockb": "bun",
}
_SETTINGS = {"pnpm-workspace.yaml": "pnpm", ".yarnrc.yml": "yarn", "bunfig.toml": "bun"}
# With a lockfile, and without one.
_INSTALLS = {
    "npm": ("npm ci", "npm install --no-package-lock"),
    "pnpm": ("pnpm install --frozen-lockfile", "pnpm install --no-lockfile"),
    "yarn": ("yarn install --frozen-lockfile", "yarn install --no-lockfile"),
    "berry": ("yarn install --immutable", "yarn install --no-immutable"),
    "bun": ("bun install --frozen-lockfile", "bun install --no-save"),
}


class Manager(NamedTuple):
    """`is_berry` is for yarn from version 2."""

    program: str
    lockfile: str | None
    is_berry: bool = False

    @property
    def install(self) -> str:
        locked, unlocked = _INSTALLS["berry" if self.is_berry else self.program]
        return locked if self.lockfile else unlocked

    def run(self, script: str) -> str:
        if script == "test" and self.program != "bun":  # `bun test` is bun's own runner
            return f"{self.program} test"
        return f"{self.program} run {script}"

    def run_with_arguments(self, script: str) -> str:
        if self.program == "npm":
            return f"{self.run(script)} --"  # the others would pass this on
        return self.run(script)

    def direct(self, commands: list[str], way_to_the_root: str) -> str:
        """The commands with the installed programs at hand, as they are in a script."""
        if self.is_berry:  # which may install no node_modules
            return " && ".join(f"yarn exec env {command}" for command in commands)
        folders = "$PWD/node_modules/.bin"
        if way_to_the_root != ".":
            folders += f":$PWD/{way_to_the_root}/node_modules/.bin"
        return " && ".join([f'export PATH="{folders}:$PATH"', *commands])

    def run_in(self, folder: str, script: str) -> str:
        if folder == ".":
            return self.run(script)
        if not folder.startswith(".."):
            folder = f"./{folder}"
        return f"(cd {shlex.quote(folder)} && {self.run(script)})"


def manager_of(root: Package) -> Manager:
    """`packageManager` decides; or else a lockfile, or a file of the manager's settings."""
    project = root.project
    named, _, version = str(root.manifest.get("packageManager", "")).partition("@")
    present = [name for name in (*_LOCKFILES, *_SETTINGS) if name in project.names]
    programs = [(_LOCKFILES | _SETTINGS)[name] for name in present]
    if "pnpm-workspace.yaml" in present:
        programs.insert(0, "pnpm")  # no other knows its packages
    if named in _LOCKFILES.values():
        programs.insert(0, named)
    program = next(iter(programs), "npm")
    lockfile = next((name for name in present if _LOCKFILES.get(name) == program), None)
    if program != "yarn":
        return Manager(program, lockfile)
    is_berry = ".yarnrc.yml" in present or "\n__metadata:" in project.text("yarn.lock")
    if named == "yarn":
        is_berry = not version.startswith("1.")
    return Manager(program, lockfile, is_berry)
