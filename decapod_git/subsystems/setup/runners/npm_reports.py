"""Getting a report, and a run of only some files, from the runner behind a package's script."""

import re
from typing import NamedTuple

from decapod_git.subsystems.setup.runners.npm_managers import Manager
from decapod_git.subsystems.setup.runners.npm_package import Package
from decapod_git.subsystems.setup.runners.npm_script import Command
from decapod_git.subsystems.setup.runners.project import JEST_REPORT, JUNIT_REPORT

_REPORTS = {"vitest": JUNIT_REPORT, "jest": JEST_REPORT, "bun": JUNIT_REPORT}
_REPORTERS = {
    "node": (
        "--test-reporter=spec --test-reporter-destination=stdout "
        f"--test-reporter=junit --test-reporter-destination={JUNIT_REPORT}"
    ),
    "vitest": f"--reporter=default --reporter=junit --outputFile.junit={JUNIT_REPORT}",
    "jest": f"--json --outputFile={JEST_REPORT}",
    "bun": f"--reporter=junit --reporter-outfile={JUNIT_REPORT}",
    "mocha": f"--reporter=xunit --reporter-option output={JUNIT_REPORT} --no-bail",
}
# A script that says where its own reports go cannot be given ours as well.
_REPORT_OPTIONS = (
    *("--outputFile", "--test-reporter", "--test-reporter-destination"),
    *("--reporter-outfile", "--reporter-option", "--reporter-options"),
)
_OTHER_RUNNER = r"\b(mocha|ava|tap|tape|jasmine|karma|uvu|playwright|cypress)\b"


class Reporting(NamedTuple):
    """The command that runs the tests, its report, and the command that runs only some files."""

    test: str
    junit: str | None = None
    select: str | None = None


def _options(runner: str, command: Command) -> str:
    """vitest refuses an option that is given twice."""
    if runner not in ("vitest", "jest") or command.has_option("--bail", "-b"):
        return _REPORTERS[runner]
    return f"{_REPORTERS[runner]} --bail=0"


def _only_some_files(runner: str, command: Command) -> str:
    """A file that is only a helper must still leave a report."""
    words = [_options(runner, command)]
    if runner in ("vitest", "jest") and not command.has_option("--passWithNoTests"):
        words.append("--passWithNoTests=true")
    if runner == "jest":
        words.append("--runTestsByPath=true")  # or it takes each for a regular expression
    return " ".join([*words, "{files}"])


def of_bun_alone() -> Reporting:
    test = f"bun test {_REPORTERS['bun']}"
    return Reporting(test, JUNIT_REPORT, f"{test} {{files}}")


class Script:
    """The script with that name, which is the package's test script."""

    def __init__(self, package: Package, name: str, manager: Manager, way_to_the_root: str) -> None:
        self._package = package
        self._name = name
        self._manager = manager
        self._way_to_the_root = way_to_the_root
        self._commands = package.commands
        self._test = manager.run(name)
        self._with_arguments = manager.run_with_arguments(name)
        self._is_direct = package.direct_command(name) is not None
        if self._is_direct:
            steps = [*self._pretest(), *(command.text for command in self._commands)]
            self._test = self._with_arguments = self._direct(steps)

    def _direct(self, commands: list[str]) -> str:
        return self._manager.direct(commands, self._way_to_the_root)

    def reporting(self, dependencies: set[str]) -> Reporting:
        if any(one.changes_folder or one.fans_out for one in self._commands):
            return Reporting(self._test)
        running = [(one.runner, one) for one in self._commands if one.runner]
        if not running:
            return self._wrapped(dependencies)
        runner, command = running[0]
        # Of two runs, the second would replace the first one's report.
        if len(running) > 1 or command.has_option(*_REPORT_OPTIONS):
            return Reporting(self._test)
        if runner == "node":
            return self._node(command)
        selecting = _only_some_files(runner, command)
        # mocha has one reporter at a time, and a gate's log has to say what failed.
        is_last = command is self._commands[-1] and not command.is_in_another_script
        if not is_last or runner == "mocha":
            return Reporting(
                self._test, select=self._select(command, f"{command.text} {selecting}")
            )
        test = f"{self._with_arguments} {_options(runner, command)}"
        return Reporting(test, _REPORTS[runner], f"{self._with_arguments} {selecting}")

    def _pretest(self) -> list[str]:
        name = f"pre{self._name}"
        if Command([self._package.scripts.get(name, "")]).builds:
            return [self._manager.run(name)]
        return []

    def _select(self, command: Command | None, selecting: str) -> str:
        """After what the tests may need that the script would have done. Linters are left out."""
        steps = self._pretest()
        if command:
            earlier = self._commands[: self._commands.index(command)]
            steps += [one.text for one in earlier if one.builds]
        return self._direct([*steps, selecting])

    def _node(self, command: Command) -> Reporting:
        # node takes no option after a path, so ours go in a variable, unless the script sets it.
        test = self._test
        junit = None
        if not self._is_direct and not any("NODE_OPTIONS" in one.text for one in self._commands):
            test = f'NODE_OPTIONS="{_REPORTERS["node"]}" {self._test}'
            junit = JUNIT_REPORT
        paths = command.paths
        if not all(map(self._is_committed, paths)):
            return Reporting(test, junit)  # the tests that run are built from those that change
        words = [word for word in command.words if word.strip("'\"") not in paths]
        selecting = " ".join([*words, _REPORTERS["node"], "{files}"])
        return Reporting(test, junit, self._select(command, selecting))

    def _is_committed(self, path: str) -> bool:
        start = re.split(r"[*?{\[/]", path.removeprefix("./"))[0]
        return any(name.startswith(start) for name in self._package.project.names)

    def _wrapped(self, dependencies: set[str]) -> Reporting:
        """Some other program starts the runner, so only the dependencies tell which it is."""
        runners = dependencies & {"vitest", "jest"}
        if len(runners) != 1 or re.search(_OTHER_RUNNER, self._package.scripts[self._name]):
            return Reporting(self._test)
        runner = runners.pop()
        command = Command([runner])
        if runner == "vitest":
            command = Command([runner, "run"])
        selecting = f"{command.text} {_only_some_files(runner, command)}"
        return Reporting(self._test, select=self._select(None, selecting))
