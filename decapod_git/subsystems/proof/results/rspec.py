"""Reading the report that `rspec --format json` writes."""

import re
from pathlib import Path

import msgspec
from msgspec import Struct

from decapod_git.subsystems.proof.results.model import TestCase, failed, name_of

_ERROR_OUTSIDE = re.compile(r"(?:An error occurred|While loading) .*")


class _Exception(Struct, rename={"kind": "class"}):
    kind: str | None = None
    message: str = ""
    backtrace: list[str] | None = None


class _Example(Struct):
    id: str
    full_description: str
    status: str
    exception: _Exception = msgspec.field(default_factory=_Exception)


class _Summary(Struct):
    errors_outside_of_examples_count: int = 0


class _Report(Struct):
    examples: list[_Example]
    summary: _Summary
    messages: list[str] = []


def _case(example: _Example) -> TestCase:
    # The id has the file that was run, where `file_path` may be that of a shared example.
    file = example.id.rpartition("[")[0].removeprefix("./")
    name = name_of(file, example.full_description)
    if example.status == "passed":
        return TestCase(name, "passed")
    if example.status == "pending":
        return TestCase(name, "skipped")
    error = example.exception
    own_frames = [frame for frame in error.backtrace or () if not re.search("/rspec[-/:]", frame)]
    return failed(name, "\n".join([f"{error.kind}: {error.message}", *own_frames]))


def _errors_outside(report: _Report) -> list[TestCase]:
    """A file did not load, or a hook of the whole suite failed."""
    if not report.summary.errors_outside_of_examples_count:
        return []
    errors = []
    for message in report.messages:
        if heading := _ERROR_OUTSIDE.search(message):
            errors.append(failed(heading[0], message))
    return errors or [failed("An error occurred outside of examples", "\n".join(report.messages))]


def cases(report: Path) -> list[TestCase] | None:
    """None if the report cannot be read."""
    try:
        parsed = msgspec.json.decode(report.read_text("utf-8", errors="replace"), type=_Report)
    except (OSError, RecursionError, msgspec.DecodeError):
        return None
    return [*map(_case, parsed.examples), *_errors_outside(parsed)]
