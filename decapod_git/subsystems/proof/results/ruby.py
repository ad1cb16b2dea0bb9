"""Reading what Ruby's minitest and test-unit print with `-v`."""

import re

from decapod_git.subsystems.proof.results.model import TestCase, failed, name_of

_MINITEST_RUN = re.compile(
    r"^Run options: .*?^(\d+) runs, \d+ assertions, \d+ failures", re.MULTILINE | re.DOTALL
)
# What a test prints comes between its name and its time.
_MINITEST_TEST = re.compile(r"^(\S.*?#test_.*?) = (?=\d+\.\d\d s = |(?!.* = \d+\.\d\d s = ))", re.M)
_MINITEST_FAULT = re.compile(
    r"^ *(?:\d+\) )?(Failure|Error|Skipped):\n(.+?#test_.*?)(?: \[.*\])?:$", re.MULTILINE
)
_MINITEST_SKIP = re.compile(r"\d s = S$", re.MULTILINE)

_TEST_UNIT_RUN = re.compile(
    r"^Loaded suite .*?^(\d+) tests, \d+ assertions, \d+ failures", re.MULTILINE | re.DOTALL
)
# A test's name is followed by tabs, if it is short, and a suite's by a space.
_TEST_UNIT_LINE = re.compile(r"( *)(?:(test[^\t]*):(?:\t.*|[.FEOPN](?:: \(.*)?)|(\S.*): )")
_TEST_UNIT_FAULT = re.compile(
    r"^={20,}\n(Failure|Error|Pending|Omission|Notification):.*?^={20,}$", re.MULTILINE | re.DOTALL
)


def _sections(pattern: re.Pattern[str], text: str) -> list[tuple[re.Match[str], str]]:
    """Each match, and the text from it to the next."""
    matches = list(pattern.finditer(text))
    ends = [match.start() for match in matches[1:]] + [len(text)]
    return [(match, text[match.end() : end]) for match, end in zip(matches, ends, strict=False)]


def _minitest(run: str) -> list[TestCase]:
    progress, _, faults = run.rpartition("\nFinished in ")
    found = {}
    for test, printed in _sections(_MINITEST_TEST, progress):
        found[test[1]] = TestCase(test[1], "passed")
        if _MINITEST_SKIP.search(printed):
            found[test[1]] = TestCase(test[1], "skipped")
    for fault, detail in _sections(_MINITEST_FAULT, faults):
        if fault[1] == "Skipped":
            found[fault[2]] = TestCase(fault[2], "skipped")
        else:
            found[fault[2]] = failed(fault[2], detail)
    return list(found.values())


def _test_unit(run: str) -> list[TestCase]:
    """A fault is printed straight after its test."""
    found = []
    suites: dict[int, str] = {}
    position = 0
    for fault in [*_TEST_UNIT_FAULT.finditer(run), None]:
        end = fault.start() if fault else len(run)
        for line in filter(None, map(_TEST_UNIT_LINE.fullmatch, run[position:end].split("\n"))):
            indent, test, suite = line.groups()
            outer = {depth: name for depth, name in suites.items() if depth < len(indent)}
            if suite:
                suites = {**outer, len(indent): suite}
            elif indent:
                found.append(TestCase(name_of(*outer.values(), test), "passed"))
        if fault is None:
            break
        position = fault.end()
        if found and fault[1] in ("Failure", "Error"):
            found[-1] = failed(found[-1].name, fault[0])
        elif found and fault[1] != "Notification" and found[-1].outcome == "passed":
            found[-1] = TestCase(found[-1].name, "skipped")
    return found


def cases(output: str) -> list[TestCase] | None:
    """None if this is not such output, or if no run came to its end."""
    runs = [(run[1], _minitest(run[0])) for run in _MINITEST_RUN.finditer(output)]
    runs += [(run[1], _test_unit(run[0])) for run in _TEST_UNIT_RUN.finditer(output)]
    found = [case for _, of_run in runs for case in of_run]
    if not found and (not runs or any(number != "0" for number, _ in runs)):
        return None  # without -v, the tests that pass are not named
    return found
