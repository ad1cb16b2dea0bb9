"""Reading the tests in a JUnit report."""

from collections.abc import Mapping
from pathlib import Path

from decapod_git.subsystems.proof.results import bun
from decapod_git.subsystems.proof.results.model import TestCase, failed, name_of

_FAILURES = ("failure", "error")
# What node gives as every test's class, and pytest as every suite's name.
_NODE_CLASS = "test"
_PYTEST_SUITE = "pytest"


def _value(attributes: Mapping[str, str], key: str) -> str:
    # lxml leaves `&` escaped when it resolves no entities, and node escapes a quote twice.
    return attributes.get(key, "").replace("&#38;", "&").replace("&quot;", '"')


class _OpenCase:
    """A <testcase> whose end has not come yet."""

    def __init__(self, name: str, depth: int) -> None:
        self.name = name
        self.depth = depth
        self.marks: set[str] = set()
        self.details: list[str] = []

    def result(self) -> TestCase:
        # node marks a `todo` that fails as a failure too, though it does not fail the run.
        if "todo" in self.marks:
            return TestCase(self.name, "skipped")
        if not self.marks.isdisjoint(_FAILURES):
            return failed(self.name, "".join(self.details))
        if "skipped" in self.marks:
            return TestCase(self.name, "skipped")
        return TestCase(self.name, "passed")


class _Collector:
    """A parser's target that keeps no tree, so that what tests printed takes no memory.

    It reads the cases and not the totals, since tools disagree on what those mean.
    """

    def __init__(self) -> None:
        self._cases: list[TestCase] = []
        self._open_cases: list[_OpenCase] = []
        self._suites: list[str] = []
        self._depth = 0
        self._is_from_bun = False
        self._in_failure = False

    def _name(self, attributes: Mapping[str, str]) -> str:
        title = _value(attributes, "name")
        if self._is_from_bun:  # its class leaves out the file, which is the outermost suite
            return name_of(*self._suites, title)
        owner = _value(attributes, "classname")
        if owner not in ("", _NODE_CLASS, title):
            return name_of(owner, title)
        suites = [suite for suite in self._suites if suite not in (_PYTEST_SUITE, title)]
        file = _value(attributes, "file")
        if file == title:
            file = ""
        return name_of(file, *suites, title)

    def _case_that_owns_this_element(self) -> _OpenCase | None:
        if self._open_cases and self._open_cases[-1].depth == self._depth - 1:
            return self._open_cases[-1]
        return None

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        self._depth += 1
        if tag == "testsuites":
            self._is_from_bun = attributes.get("name") == bun.REPORT_NAME
        elif tag == "testsuite":
            self._suites.append(_value(attributes, "name"))
        elif tag == "testcase":
            self._open_cases.append(_OpenCase(self._name(attributes), self._depth))
        elif case := self._case_that_owns_this_element():
            case.marks.add(tag)
            if tag == "skipped" and attributes.get("type") == "todo":
                case.marks.add("todo")
            if tag in _FAILURES:
                self._in_failure = True
                case.details.append(f"\n{_value(attributes, 'message')}\n")

    def data(self, text: str) -> None:
        if self._in_failure:
            self._open_cases[-1].details.append(text)

    def end(self, tag: str) -> None:
        self._depth -= 1
        self._in_failure = False
        if tag == "testsuite":
            self._suites.pop()
        elif tag == "testcase":
            self._cases.append(self._open_cases.pop().result())

    def close(self) -> list[TestCase]:
        return self._cases


def cases(report: Path) -> list[TestCase] | None:
    """None if the report cannot be read."""
    try:
        return _parse(report)
    # Bad XML is a SyntaxError, a bad encoding one of the last two, and an empty file the last.
    except (OSError, SyntaxError, LookupError, ValueError):
        return None


def _parse(report: Path) -> list[TestCase]:
    from mmap import ACCESS_READ, mmap

    from lxml import etree

    collector = _Collector()
    # `huge_tree` allows a test's output to pass 10 MB. Entity bombs are refused all the same.
    parser = etree.XMLParser(
        target=collector, resolve_entities=False, no_network=True, huge_tree=True
    )
    try:
        with report.open("rb") as file, mmap(file.fileno(), 0, access=ACCESS_READ) as content:
            etree.fromstring(content, parser)
    except etree.XMLSyntaxError:
        if not parser.error_log.filter_types(etree.ErrorTypes.ERR_UNSUPPORTED_ENCODING):
            raise
        return _parse_with_python_codec(report)
    return collector.close()


def _parse_with_python_codec(report: Path) -> list[TestCase]:
    """Tools in Python declare names such as `latin-1`, which only Python's own parser knows."""
    from xml.etree import ElementTree

    collector = _Collector()
    ElementTree.parse(report, ElementTree.XMLParser(target=collector))
    return collector.close()
