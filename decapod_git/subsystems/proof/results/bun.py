"""Finding why a test failed under `bun test`. Its report gives no message."""

import re

from decapod_git.subsystems.proof.results.model import TestCase, failed, name_of

# The name of the outermost element of its report.
REPORT_NAME = "bun test"
# A file's heading, or a test's result with any note below it.
_MARK = re.compile(
    r"^(?:::group::)?(?P<file>\S.*\.[cm]?[jt]sx?):$"
    r"|^(?:\((?:pass|fail|skip|todo)\)|[\u2713\u2717]) (?P<title>.*?)(?: \[[\d.]+m?s\])?$"
    r"(?P<note>\n +\^ .*)?",
    re.MULTILINE,
)
# It quotes the lines before the failure too, and the names in those are not its cause.
_QUOTED_SOURCE = re.compile(r"^ *(\d+ \|.*|\^)\n", re.MULTILINE)


def lacks_its_cause(case: TestCase) -> bool:
    return case.outcome == "failed" and not case.detail


def causes(output: str) -> dict[str, str]:
    """For each test's name, what was printed between the result before it and its own."""
    found: dict[str, str] = {}
    file = ""
    start = 0
    for mark in _MARK.finditer(output):
        if mark["file"]:
            file = mark["file"]
        else:
            printed = _QUOTED_SOURCE.sub("", output[start : mark.start()])
            name = name_of(file, *mark["title"].split(" > "))
            # The failures are listed once more at the end.
            found.setdefault(name, printed + (mark["note"] or ""))
        start = mark.end()
    return found


def with_their_causes(cases: list[TestCase], output: str) -> list[TestCase]:
    printed = causes(output)
    explained = []
    for case in cases:
        cause = printed.get(case.name.replace(" > ", "::"))
        if cause and lacks_its_cause(case):
            explained.append(failed(case.name, cause))
        else:
            explained.append(case)
    return explained
