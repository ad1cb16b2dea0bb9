"""Reading the report that `jest --json` writes."""

from pathlib import Path

import msgspec
from msgspec import Struct

from decapod_git.subsystems.proof.results.model import TestCase, failed, name_of


class _Test(Struct, rename="camel"):
    title: str
    status: str
    ancestor_titles: list[str] = []
    failure_messages: list[str] | None = None
    failing: bool = False


class _File(Struct, rename="camel"):
    name: str
    status: str
    assertion_results: list[_Test]
    message: str = ""


class _Report(Struct, rename="camel"):
    test_results: list[_File]


def _case(file: _File, test: _Test) -> TestCase:
    name = name_of(file.name, *test.ancestor_titles, test.title)
    if test.status == "failed":
        return failed(name, "\n".join(test.failure_messages or ()))
    if test.status == "passed" and not test.failing:
        return TestCase(name, "passed")
    return TestCase(name, "skipped")


def _cases_of(file: _File) -> list[TestCase]:
    found = [_case(file, test) for test in file.assertion_results]
    if file.status == "failed" and all(case.outcome != "failed" for case in found):
        found.append(failed(file.name, file.message))  # it did not load, or a hook failed
    return found


def cases(report: Path) -> list[TestCase] | None:
    """None if the report cannot be read."""
    import json

    try:
        # msgspec's own parser refuses half a surrogate pair, which a JavaScript string may hold.
        parsed = msgspec.convert(json.loads(report.read_bytes()), _Report)
    except (OSError, ValueError, RecursionError, msgspec.ValidationError):
        return None
    return [case for file in parsed.test_results for case in _cases_of(file)]
