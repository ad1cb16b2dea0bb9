"""Finding why `node --test` could not load a file. Its report says only "test failed"."""

import re

from decapod_git.subsystems.proof.results.model import TestCase, failed

_FILE_FAILED = re.compile(r"cause: 'test failed',\s+exitCode: ")
# A test's result, as the `spec` and `tap` reporters print it.
_RESULT = re.compile(r"^[ ]*(?:[\u2714\u2716\ufe63\u25b6\u26a0]|(?:not )?ok \d+ -) (.*)", re.M)
# What follows a result, indented, still belongs to that test.
_INDENTED_LINES = re.compile(r"\A(?: .*\n|\n)+")
_TAP_COMMENT = re.compile(r"^# ", re.M)


def lacks_its_cause(case: TestCase) -> bool:
    return _FILE_FAILED.search(case.detail) is not None


def with_its_cause(case: TestCase, output: str) -> TestCase:
    """The case with what its file printed, which stands just before the file's own result."""
    start = 0
    for result in _RESULT.finditer(output):
        if result[1].startswith(case.name):
            printed = _INDENTED_LINES.sub("", output[start : result.start()])
            printed = _TAP_COMMENT.sub("", printed)
            return failed(case.name, printed.strip() or case.detail)
        start = result.end()
    return case
