"""Reading what `go test -v` prints."""

import re
from collections import defaultdict

from decapod_git.subsystems.proof.results.model import TestCase, failed, name_of

# These two need not begin a line: a test may have printed half of one.
_TURN = re.compile(r"=== (RUN|PAUSE|CONT|NAME) +(\S*)$")
_RESULT = re.compile(r"--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\)$")
_PACKAGE_END = re.compile(r"(ok|FAIL|\?) *\t(\S+)(.*)")
_BUILD_HEADING = re.compile(r"# \S+( \[\S+\])?")
_NOT_BUILT = ("[build failed]", "[setup failed]")


class _Package:
    """The output of one package's tests. go prints it in one piece, and names it at the end."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        # For each test, the word of its last RUN, PAUSE, CONT, PASS, FAIL or SKIP line.
        self._states: dict[str, str] = {}
        self._printed: defaultdict[str, list[str]] = defaultdict(list)
        self._speaker = ""

    def take(self, line: str) -> None:
        self.lines.append(line)
        marker = _TURN.search(line) or _RESULT.search(line)
        if marker is None:
            self._note(line)
            return
        word, self._speaker = marker.groups()
        if word != "NAME" and self._states.get(self._speaker) != "FAIL":
            self._states[self._speaker] = word

    def _note(self, line: str) -> None:
        """A subtest's output, such as a panic, is also why the tests around it failed."""
        name = self._speaker
        while name:
            self._printed[name].append(line)
            name = name.rpartition("/")[0]

    def cases(self, package: str) -> list[TestCase]:
        found = []
        for test, state in self._states.items():
            name = name_of(package, test)
            if state == "PASS":
                found.append(TestCase(name, "passed"))
            elif state == "SKIP":
                found.append(TestCase(name, "skipped"))
            elif state == "FAIL":
                found.append(failed(name, "\n".join(self._printed[test])))
            elif state != "PAUSE":  # it was running when the program ended
                found.append(failed(name, "\n".join(self._printed[self._speaker])))
        return found


def _build_errors(output: str) -> str:
    """All of them, since a package also fails to build when one that it imports does."""
    lines = []
    is_error = False
    for line in output.split("\n"):
        if _BUILD_HEADING.fullmatch(line):
            is_error = True
        elif _PACKAGE_END.match(line) or _TURN.search(line):
            is_error = False
        if is_error:
            lines.append(line)
    return "\n".join(lines)


def cases(output: str) -> list[TestCase] | None:
    """None if this is not the output of `go test -v`."""
    found = []
    has_packages = False
    has_silent_package = False
    build_errors = None
    package = _Package()
    for line in output.split("\n"):
        end = _PACKAGE_END.fullmatch(line)
        if end is None:
            package.take(line)
            continue
        has_packages = True
        verdict, name, remark = end.groups()
        if remark.endswith(_NOT_BUILT):
            if build_errors is None:
                build_errors = _build_errors(output)
            found.append(failed(name, f"{build_errors}\n{line}"))
        elif verdict != "?":
            own = package.cases(name)
            if verdict == "FAIL" and all(case.outcome != "failed" for case in own):
                own.append(failed(name, "\n".join(package.lines)))
            if not own and "[no tests to run]" not in remark:
                has_silent_package = True
            found += own
            package = _Package()
    # Without -v the tests that pass are not named. A TestMain that runs none looks the same.
    if not has_packages or (has_silent_package and not found):
        return None
    return found
