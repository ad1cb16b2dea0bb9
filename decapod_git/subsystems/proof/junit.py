"""Counting the tests in a JUnit report."""

from pathlib import Path
from xml.etree import ElementTree

from decapod_git.subsystems.proof.model import Counts


def counts(report: Path) -> Counts | None:
    """None if there is no readable report. The cases are counted, since tools disagree on the totals' meaning."""
    if not report.is_file():
        return None
    tests = failures = skipped = 0
    try:
        for _, element in ElementTree.iterparse(report):
            if element.tag == "testcase":
                marks = {child.tag for child in element}
                tests += 1
                failures += bool(marks & {"failure", "error"})
                skipped += "skipped" in marks
                element.clear()
    except ElementTree.ParseError:
        return None
    return Counts(tests, failures, skipped)
