"""The `test` script of a package.json, and `node --test`, vitest or jest behind it."""

import json
import re
from typing import Any, NamedTuple

from decapod_git.subsystems.policy.model import Gate, WorkspacePolicy
from decapod_git.subsystems.setup.runners import npm_script
from decapod_git.subsystems.setup.runners.npm_script import Command
from decapod_git.subsystems.setup.runners.project import (
    JEST_REPORT,
    JUNIT_REPORT,
    Detected,
    Project,
)

MARKS = r"package\.json"
_NODE_PINS = [
    "**/test/**",
    "**/tests/**",
    "**/__tests__/**",
    "**/__snapshots__/**",
    "**/*.test.*",
    "**/*.spec.*",
    "package.json",
    ".npmrc",
    "jest.config.*",
    "vitest.config.*",
    "vite.config.*",
    ".mocharc*",
]
# Lockfile -> its tool, and the command that installs from it.
_NODE_LOCKS = {
    "package-lock.json": ("npm", "npm ci"),
    "npm-shrinkwrap.json": ("npm", "npm ci"),
    "pnpm-lock.yaml": ("pnpm", "pnpm install --frozen-lockfile"),
    "yarn.lock": ("yarn", "yarn install --frozen-lockfile"),
}
_REPORTS = {"node": JUNIT_REPORT, "vitest": JUNIT_REPORT, "jest": JEST_REPORT}
_REPORTERS = {
    "node": (
        "--test-reporter=spec --test-reporter-destination=stdout "
        f"--test-reporter=junit --test-reporter-destination={JUNIT_REPORT}"
    ),
    "vitest": f"--reporter=default --reporter=junit --outputFile.junit={JUNIT_REPORT}",
    "jest": f"--json --outputFile={JEST_REPORT}",
}
# A script that says where its own reports go cannot be given ours as well.
_REPORT_OPTIONS = ("--outputFile", "--test-reporter", "--test-reporter-destination")
_NODE_OPTIONS_WITH_A_VALUE = re.compile(
    r"-[rC]|--(require|import|(experimental-)?loader|conditions|env-file|disable-warning)"
    r"|--test-(concurrency|timeout|name-pattern|skip-pattern|shard|coverage-\w+|reporter.*)"
)
_OTHER_RUNNER = r"\b(mocha|ava|tap|tape|jasmine|karma|uvu|playwright|cypress)\b"
_BUILD_STEP = r"\b(build|compile|generate|tsc)\b(?!.*--noEmit)"
_WITH_INSTALLED_PROGRAMS = 'export PATH="$PWD/node_modules/.bin:$PATH"'


class _Reporting(NamedTuple):
    """The command that runs the script, its report, and the commands that run only some files."""

    test: str
    junit: str | None = None
    select: list[str] | None = None


def _table(package: Any, key: str) -> dict[str, str]:
    if not isinstance(package, dict) or not isinstance(package.get(key), dict):
        return {}
    return {name: str(value) for name, value in package[key].items()}


def detect(project: Project) -> Detected | None:
    try:
        package = json.loads(project.text("package.json"))
    except (ValueError, RecursionError):
        return None
    scripts = _table(package, "scripts")
    if "test" not in scripts or "no test specified" in scripts["test"]:
        return None
    dependencies = _table(package, "dependencies") | _table(package, "devDependencies")
    tool = "npm"
    setup = None
    because = "the test script of package.json"
    if lockfiles := [name for name in _NODE_LOCKS if name in project.names]:
        tool, setup = _NODE_LOCKS[lockfiles[0]]
        because += f", set up from {lockfiles[0]}"
    elif dependencies:
        setup = "npm install --no-package-lock"
    # Installing runs these too, but only when a lockfile changes, and what they build must be
    # this commit's.
    builds = [f"{tool} run {name}" for name in ("postinstall", "prepare") if name in scripts]
    reporting = _Script(project, tool, scripts).reporting(set(dependencies))
    select = None
    if reporting.select:
        select = " && ".join([*builds, *reporting.select])
    gate = Gate(
        "tests",
        " && ".join([*builds, reporting.test]),
        env={"CI": "true"},
        pinned=list(_NODE_PINS),
        junit=reporting.junit,
        select=select,
    )
    bare_run = " && ".join([*builds, f"{tool} test"])
    return Detected(gate, WorkspacePolicy(setup), because, bare_run)


def _options(runner: str, command: Command) -> str:
    """For vitest or jest. vitest refuses an option that is given twice."""
    if command.has_option("--bail", "-b"):
        return _REPORTERS[runner]
    return f"{_REPORTERS[runner]} --bail=0"


def _only_some_files(runner: str, command: Command) -> str:
    """For vitest or jest. A file that is only a helper must still leave a report."""
    words = [_options(runner, command)]
    if not command.has_option("--passWithNoTests"):
        words.append("--passWithNoTests=true")
    if runner == "jest":
        words.append("--runTestsByPath=true")  # or it takes each for a regular expression
    return " ".join([*words, "{files}"])


def _without_paths(command: Command) -> tuple[list[str], list[str]]:
    """The words of a `node --test` up to its first path, and the rest."""
    words = command.words
    for number in range(words.index("--test") + 1, len(words)):
        is_a_value = _NODE_OPTIONS_WITH_A_VALUE.fullmatch(words[number - 1])
        if not words[number].startswith("-") and not is_a_value:
            return words[:number], words[number:]
    return words, []


class _Script:
    def __init__(self, project: Project, tool: str, scripts: dict[str, str]) -> None:
        self._project = project
        self._tool = tool
        self._scripts = scripts
        self._commands = npm_script.commands_of(scripts)
        self._test = f"{tool} test"

    def reporting(self, dependencies: set[str]) -> _Reporting:
        running = [(one.runner, one) for one in self._commands if one.runner]
        if not running:
            return self._wrapped(dependencies)
        runner, command = running[0]
        # Of two runs, the second would replace the first one's report.
        if len(running) > 1 or command.has_option(*_REPORT_OPTIONS):
            return _Reporting(self._test)
        if runner == "node":
            return self._node(command)
        if command is self._commands[-1] and not command.is_in_another_script:
            return self._taking_arguments(runner, command)
        selecting = f"{command.text} {_only_some_files(runner, command)}"
        return _Reporting(self._test, select=[*self._before(command), selecting])

    def _before(self, command: Command | None) -> list[str]:
        """What the tests may need that the script would have done. Linters are left out."""
        steps = [_WITH_INSTALLED_PROGRAMS]
        if re.search(_BUILD_STEP, self._scripts.get("pretest", "")):
            steps.append(f"{self._tool} run pretest")
        if command:
            earlier = self._commands[: self._commands.index(command)]
            steps += [one.text for one in earlier if re.search(_BUILD_STEP, one.text)]
        return steps

    def _taking_arguments(self, runner: str, command: Command) -> _Reporting:
        """The runner comes last in the script, so what is added to the script reaches it."""
        test = self._test
        if self._tool == "npm":
            test += " --"  # pnpm and yarn would pass this on
        select = [f"{test} {_only_some_files(runner, command)}"]
        return _Reporting(f"{test} {_options(runner, command)}", _REPORTS[runner], select)

    def _node(self, command: Command) -> _Reporting:
        # node takes no option after a path, so ours go in a variable, unless the script sets it.
        test = self._test
        junit = None
        if not any("NODE_OPTIONS" in one.text for one in self._commands):
            test = f'NODE_OPTIONS="{_REPORTERS["node"]}" {self._test}'
            junit = JUNIT_REPORT
        words, paths = _without_paths(command)
        if not all(map(self._is_committed, paths)):
            return _Reporting(test, junit)  # the tests that run are built from those that change
        selecting = " ".join([*words, _REPORTERS["node"], "{files}"])
        return _Reporting(test, junit, [*self._before(command), selecting])

    def _is_committed(self, path: str) -> bool:
        start = re.split(r"[*?{\[/]", path.strip("'\"").removeprefix("./"))[0]
        return any(name.startswith(start) for name in self._project.names)

    def _wrapped(self, dependencies: set[str]) -> _Reporting:
        """Some other program starts the runner, so only the dependencies tell which it is."""
        runners = dependencies & {"vitest", "jest"}
        if len(runners) != 1 or re.search(_OTHER_RUNNER, self._scripts["test"]):
            return _Reporting(self._test)
        runner = runners.pop()
        command = Command([runner])
        if runner == "vitest":
            command = Command([runner, "run"])
        selecting = f"{command.text} {_only_some_files(runner, command)}"
        return _Reporting(self._test, select=[*self._before(None), selecting])
