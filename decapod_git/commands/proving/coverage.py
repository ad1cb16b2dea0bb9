"""Saying which of a change's source files fall under no gate. It is a remark, and stops nothing."""

from decapod_git.judge.case import Case
from decapod_git.reports import Report
from decapod_git.subsystems.policy.model import POLICY_FILE
from decapod_git.subsystems.proof.approvals import stored_name
from decapod_git.subsystems.setup import ungated
from decapod_git.text import count, some


def ungated_files(case: Case) -> list[str]:
    gates = [check.gate for check in case.checks if check.kind == "plain"]
    if not gates:
        return []
    return [stored_name(path) for path in ungated.among(case.change, gates)]


def remark_after_runs(case: Case, report: Report, known: list[str]) -> list[str]:
    """Give `known`, and the files that the gates then passed without opening. Note the latter."""
    checks = [check for check in case.checks if check.kind == "plain"]
    unopened = map(stored_name, ungated.never_opened(case.change, checks))
    files = [name for name in unopened if name not in known]
    if files:
        report.notes.append(
            f"The gates passed without opening {count(len(files), 'changed source file')}, "
            f"so nothing tested that code: {some(files)}."
        )
    return [*known, *files]


def remark(case: Case, report: Report) -> list[str]:
    """Give those files, and add a note on them to the report."""
    files = ungated_files(case)
    if files:
        report.notes.append(
            f"No gate covers {count(len(files), 'changed source file')}, so a pass says nothing "
            f"of that code: {some(files)}. It needs a [[gate]] in {POLICY_FILE}."
        )
    return files
