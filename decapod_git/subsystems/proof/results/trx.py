"""Reading the TRX report that `dotnet test --logger trx` writes."""

from pathlib import Path
from typing import Any

from decapod_git.subsystems.proof.results.model import TestCase, failed, name_of

_SKIPPED = ("NotExecuted", "Inconclusive", "Pending")


def _case(result: Any, classes: dict[str, str]) -> TestCase:
    """xUnit puts the class in a test's name, and NUnit and MSTest do not."""
    owner = classes.get(result.get("testId"), "")
    name = name_of(owner, result.get("testName", "").removeprefix(f"{owner}."))
    outcome = result.get("outcome")
    if outcome == "Passed":
        return TestCase(name, "passed")
    if outcome in _SKIPPED:
        return TestCase(name, "skipped")
    if outcome == "Timeout":
        return failed(name, "Failed: Timeout")
    parts = result.iterfind("{*}Output/{*}ErrorInfo/{*}*")
    return failed(name, "\n".join(part.text or "" for part in parts))


def cases(report: Path) -> list[TestCase] | None:
    """None if the report cannot be read."""
    from lxml import etree

    parser = etree.XMLParser(resolve_entities=False, no_network=True, huge_tree=True)
    try:
        run = etree.fromstring(report.read_bytes(), parser)
    except (OSError, SyntaxError):
        return None
    if etree.QName(run).localname != "TestRun":
        return None
    classes = {}
    for method in run.iterfind("{*}TestDefinitions/{*}UnitTest/{*}TestMethod"):
        # An old logger adds the assembly, with its version, after a comma.
        classes[method.getparent().get("id")] = method.get("className", "").partition(", ")[0]
    return [_case(result, classes) for result in run.iterfind("{*}Results/{*}UnitTestResult")]
