"""Counting the tests in a JUnit report."""

from pathlib import Path

from decapod_git.subsystems.proof.model import Counts

MOST_REPORT_BYTES = 1 << 30


class _Counter:
    """A parser's target that keeps no tree, so that a large report takes little memory.

    It counts the cases, since tools disagree on what the totals mean.
    """

    def __init__(self) -> None:
        self.tests = 0
        self.failures = 0
        self.skipped = 0
        # For the document and each open element, the marks among its children so far.
        self._marks: list[set[str]] = [set()]

    def start(self, tag: str, _attributes: object) -> None:
        if tag in ("failure", "error", "skipped"):
            self._marks[-1].add(tag)
        self._marks.append(set())

    def end(self, tag: str) -> None:
        marks = self._marks.pop()
        if tag != "testcase":
            return
        self.tests += 1
        if "failure" in marks or "error" in marks:
            self.failures += 1
        if "skipped" in marks:
            self.skipped += 1

    def close(self) -> Counts:
        return Counts(self.tests, self.failures, self.skipped)


def counts(report: Path) -> Counts | None:
    """The report's numbers of tests, failures and skips, or None if it cannot be read."""
    try:
        if not report.is_file() or report.stat().st_size > MOST_REPORT_BYTES:
            return None
        return _parse(report)
    # Bad XML is a SyntaxError, a bad encoding one of the last two, and an empty file the last.
    except (OSError, SyntaxError, LookupError, ValueError):
        return None


def _parse(report: Path) -> Counts:
    from mmap import ACCESS_READ, mmap

    from lxml import etree

    counter = _Counter()
    # `huge_tree` allows a test's output to pass 10 MB. Entity bombs are refused all the same.
    parser = etree.XMLParser(
        target=counter, resolve_entities=False, no_network=True, huge_tree=True
    )
    try:
        with report.open("rb") as file, mmap(file.fileno(), 0, access=ACCESS_READ) as content:
            etree.fromstring(content, parser)
    except etree.XMLSyntaxError:
        if not parser.error_log.filter_types(etree.ErrorTypes.ERR_UNSUPPORTED_ENCODING):
            raise
        return _parse_with_python_codec(report)
    return counter.close()


def _parse_with_python_codec(report: Path) -> Counts:
    """Tools in Python declare names such as `latin-1`, which only Python's own parser knows."""
    from xml.etree import ElementTree

    counter = _Counter()
    ElementTree.parse(report, ElementTree.XMLParser(target=counter))
    return counter.close()
