"""Gates' results as text, and in an operation's report."""

from collections.abc import Sequence

from decapod_git.reports import Report
from decapod_git.subsystems.proof.model import GateResult
from decapod_git.text import count, one_line

_COMMAND_WIDTH = 200
_FACTS_WIDTH = 400


def facts_of(result: GateResult) -> list[str]:
    facts = []
    if result.message:
        facts.append(result.message)
    if result.counts:
        tests = count(result.counts.tests, "test")
        if result.counts.skipped:
            tests += f", {result.counts.skipped} skipped"
        facts.append(tests)
    if result.reused:
        facts.append("reused")
    elif result.cached:
        facts.append("cached")
    if result.seconds is not None and not result.cached:
        facts.append(f"{result.seconds:.1f} s")
    if result.flaky:
        facts.append("flaky")
    facts += [f"witnessed by {name}" for name in result.witnesses]
    return facts


def line(result: GateResult) -> str:
    text = f"{result.outcome:<8} {one_line(result.name)}"
    if facts := facts_of(result):
        text += f" ({one_line('; '.join(facts), _FACTS_WIDTH)})"
    return text


def table(results: Sequence[GateResult]) -> str:
    return "\n".join(map(line, results))


def planned(name: str, command: str) -> str:
    """A line of the envelope's verification plan."""
    return f"{name}: {one_line(command, _COMMAND_WIDTH)}"


def add_results(report: Report, results: Sequence[GateResult]) -> None:
    """Say which runs the answer rests on, and what they add up to."""
    report.attestations = [result.attestation for result in results if result.attestation]
    failures = [result.outcome for result in results if result.outcome != "passed"]
    if failures:
        report.outcome = failures[0]
    elif results:
        report.outcome = "passed"
