"""Reading what `python -m unittest -v` prints."""

import re

from decapod_git.subsystems.proof.results.model import TestCase, failed, name_of

_TEST = r"(?P<method>[\w.]+) \((?P<owner>[\w.<>]+)\)"
# The first line of a test's docstring comes between its name and the dots.
_STARTED = re.compile(rf"^{_TEST}(?:\n.*?)? \.\.\. ", re.MULTILINE)
_ENDED = re.compile(r"(?:^ok|skipped ['\"].*|expected failure)$", re.MULTILINE)
_FAILURE = re.compile(rf"^={{70}}\n(?P<kind>ERROR|FAIL|UNEXPECTED SUCCESS): {_TEST}", re.MULTILINE)
_SUMMARY = re.compile(r"^-{70}\nRan (\d+) tests? in .*", re.MULTILINE)
_NOT_LOADED = "unittest.loader."


def _name(test: re.Match[str]) -> str:
    method = test["method"]
    if test["owner"].startswith(_NOT_LOADED):
        return method  # the module's name
    # Since Python 3.11 the method is given a second time, after its class.
    return name_of(test["owner"].removesuffix(f".{method}"), method)


def _with_what_follows(pattern: re.Pattern[str], text: str) -> list[tuple[re.Match[str], str]]:
    """Each match, and the text from it to the next."""
    matches = list(pattern.finditer(text))
    starts = [match.start() for match in matches] + [len(text)]
    return [
        (match, text[match.end() : end]) for match, end in zip(matches, starts[1:], strict=True)
    ]


def _failure_details(output: str) -> dict[str, list[str]]:
    """A test has several if its subtests fail."""
    details: dict[str, list[str]] = {}
    for failure, traceback in _with_what_follows(_FAILURE, output):
        if failure["kind"] == "UNEXPECTED SUCCESS":
            traceback = "Unexpected success"
        # Without the heading, whose docstring could be taken for the cause.
        traceback = traceback.split("-" * 70 + "\n", maxsplit=1)[-1]
        details.setdefault(_name(failure), []).append(traceback)
    return details


def _cases_of_run(output: str) -> list[TestCase]:
    """The list of failures at the end decides, since tests may print anything in between."""
    progress = _FAILURE.split(output, maxsplit=1)[0]
    found = {}
    for test, printed in _with_what_follows(_STARTED, progress):
        name = _name(test)
        ending = _ENDED.search(printed)
        if ending and ending[0] != "ok":
            found[name] = TestCase(name, "skipped")
        else:
            found[name] = TestCase(name, "passed")
    for name, tracebacks in _failure_details(output).items():
        found[name] = failed(name, "\n".join(tracebacks))
    return list(found.values())


def cases(output: str) -> list[TestCase] | None:
    """None if this is not the output of `unittest -v`, or if no run came to its end."""
    pieces = _SUMMARY.split(output)
    if len(pieces) == 1:
        return None
    found = []
    for run, number_of_tests in zip(pieces[:-1:2], pieces[1::2], strict=True):
        if number_of_tests != "0" and not _STARTED.search(run):
            return None  # without -v, the tests that pass are not named
        found += _cases_of_run(run)
    return found
