"""Whether the runner at the root of a workspace finds a member's tests. In doubt, it does not."""

import json
import re

from decapod_git.subsystems.setup.runners.npm_package import Package
from decapod_git.subsystems.setup.runners.npm_script import Command

_SETTINGS = {
    "jest": r"jest\.config\.\w+",
    "vitest": r"(vitest\.(config|workspace|projects)|vite\.config)\.\w+",
    "mocha": r"\.mocharc\.\w+",
    "bun": r"bunfig\.toml",
}
_NAMED_AS_A_TEST = {
    "jest": r"[./](test|spec)\.[cm]?[jt]sx?\Z|/__tests__/",
    "vitest": r"\.(test|spec)\.[cm]?[jt]sx?\Z",
    "bun": r"[._](test|spec)\.[cm]?[jt]sx?\Z",
    "node": r"([/._-]test|/test-[^/]*|/test/.*)\.[cm]?js\Z",
    "mocha": r"^test/[^/]*\.[cm]?js\Z",
}
_VALUE = r"""['"]?\s*[:=]\s*(\[[^\]]*\]|[^\n]*)"""
_NARROWING = re.compile(
    rf"\b(?:roots?|rootDir|dir|testMatch|testRegex|include|projects|workspace|spec){_VALUE}"
)
_EXCLUDING = re.compile(rf"\b(?:\w+IgnorePatterns|exclude|ignore){_VALUE}")
_COVERAGE = re.compile(r"\bcoverage\s*:\s*\{[^{}]*\}")
_NARROWING_OPTIONS = ("--dir", "--root", "--rootDir", "--roots", "--project", "--selectProjects")
_PATH_OPTIONS = ("--testPathPattern", "--testPathPatterns", "--testPathIgnorePatterns", "--exclude")
_QUOTED = re.compile(r"""['"`]([^'"`]*)['"`]""")


def _may_name(pattern: str, folder: str) -> bool:
    """Whether a glob or a path leads into the folder, or holds it."""
    parts = pattern.replace("<rootDir>", ".").split("/")
    parts = [part for part in parts if part not in ("", ".")]
    for part, name in zip(parts, folder.split("/"), strict=False):
        if part == "**":
            return True
        if part != "*" and name not in re.split(r"[{},]", part):
            return False
    return True


def _settings(root: Package, runner: str, command: Command) -> str:
    names = root.project.matching(rf"^({_SETTINGS.get(runner, '')})\Z")
    if given := re.search(r" (?:--config|-c)[= ](\S+)", command.text):
        names = [given[1]]
    texts = [json.dumps(root.manifest.get(runner, ""), indent=1)]
    for name in names:
        text = root.project.text(name)
        if re.match(r"vitest\.(workspace|projects)", name):
            text = f"projects: [{text.partition('[')[2]}"
        texts.append(text)
    return _COVERAGE.sub("", "\n".join(texts))


def _finds(root: Package, runner: str, command: Command, member: Package) -> bool:
    folder = root.project.way_to(member.project)
    if command.has_option(*_NARROWING_OPTIONS, *_PATH_OPTIONS):
        return False
    settings = _settings(root, runner, command)
    for value in _EXCLUDING.findall(settings):
        for pattern in _QUOTED.findall(value):
            if pattern.strip("*/") and _may_name(pattern.lstrip("*"), folder):
                return False
            if folder.rpartition("/")[2] in pattern.split("/"):
                return False
    limits = [_QUOTED.findall(value) for value in _NARROWING.findall(settings)]
    if command.paths:
        limits.append(command.paths)
    if not all(any(_may_name(pattern, folder) for pattern in one) for one in limits):
        return False
    if any("*" in pattern for one in limits for pattern in one):
        return True
    return any(re.search(_NAMED_AS_A_TEST[runner], f"{folder}/{one}") for one in member.test_files)


def reaches(root: Package, commands: list[Command], member: Package) -> bool:
    if not member.test_files or any(command.changes_folder for command in commands):
        return False
    return any(_finds(root, one.runner, one, member) for one in commands if one.runner)
