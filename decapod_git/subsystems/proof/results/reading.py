"""Finding and reading what a gate's `junit` names: a file, a folder, a glob or its own output."""

import os
import posixpath
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from decapod_git import globs
from decapod_git.subsystems.policy.model import OWN_OUTPUT
from decapod_git.subsystems.proof.model import Counts
from decapod_git.subsystems.proof.results import (
    bun,
    cargo,
    go,
    jest,
    node,
    rspec,
    ruby,
    trx,
    unittest,
)
from decapod_git.subsystems.proof.results import junit as junit_xml
from decapod_git.subsystems.proof.results.model import TestCase
from decapod_git.text import without_colour

MOST_REPORT_BYTES = 1 << 30
MOST_OUTPUT_BYTES = 256 << 20


def is_report(junit: str | None, path: str, folder: str | None = None) -> bool:
    """Whether the file at `path` is one that `junit` names, from the gate's `folder` or the top.

    Where `junit` is a folder only its XML files are, so that whatever else it holds is left alone.
    """
    if folder and is_report(junit, path.removeprefix(f"{folder}/")):
        return True
    if junit is None or junit == OWN_OUTPUT:
        return False
    if path == posixpath.normpath(junit):
        return True
    suffix = posixpath.splitext(path)[1].lower()
    if not suffix or suffix not in (".xml", posixpath.splitext(junit)[1].lower()):
        return False
    return globs.matches_any([junit], path)


def _files_at(top: Path, name: str) -> Iterator[str]:
    path = top / name
    if path.is_symlink() or not path.is_dir():
        yield name
        return
    for folder, _, files in os.walk(path):
        for file in files:
            yield str(Path(folder, file).relative_to(top))


def _is_inside(top: Path, path: Path) -> bool:
    """A link in the tree may lead out of the checkout."""
    return Path(os.path.realpath(path)).is_relative_to(top.resolve())


def _reports(top: Path, junit: str, folder: str | None) -> list[Path]:
    start = top / (folder or "")
    names = [name for found in globs.existing(start, junit) for name in _files_at(start, found)]
    paths = [start / name for name in sorted(names) if is_report(junit, name)]
    return [path for path in paths if _is_inside(top, path.parent)]


def remove(top: Path, junit: str, folder: str | None = None) -> None:
    """Clear the reports before a run: one that was committed or kept is not that run's."""
    for start in {folder, None}:
        for report in _reports(top, junit, start):
            report.unlink(missing_ok=True)


def _cases_in_file(top: Path, report: Path) -> list[TestCase] | None:
    if not _is_inside(top, report) or not report.is_file():
        return None
    if report.stat().st_size > MOST_REPORT_BYTES:
        return None
    if report.suffix.lower() == ".json":
        found = jest.cases(report)
        if found is None:
            return rspec.cases(report)
        return found
    if report.suffix.lower() == ".trx":
        return trx.cases(report)
    return junit_xml.cases(report)


def _output(log: Path) -> str:
    if log.stat().st_size > MOST_OUTPUT_BYTES:
        return ""
    return without_colour(log.read_text(encoding="utf-8-sig", errors="replace"))


def _cases_in_files(top: Path, junit: str, log: Path, folder: str | None) -> list[TestCase] | None:
    reports = _reports(top, junit, folder)
    if folder and not reports:
        reports = _reports(top, junit, None)
    if not reports:
        return None
    cases = []
    for report in reports:
        found = _cases_in_file(top, report)
        if found is None:
            return None  # the failures could be in this one
        cases += found
    output = None
    for number, case in enumerate(cases):
        if node.lacks_its_cause(case):
            if output is None:
                output = _output(log)
            cases[number] = node.with_its_cause(case, output)
    if any(map(bun.lacks_its_cause, cases)):
        return bun.with_their_causes(cases, _output(log))
    return cases


def _cases_in_output(log: Path) -> list[TestCase] | None:
    """One command may run several runners."""
    output = _output(log)
    readings = [runner.cases(output) for runner in (go, cargo, unittest, ruby)]
    if all(found is None for found in readings):
        return None
    return [case for found in readings for case in found or ()]


def _cases(top: Path, junit: str, log: Path, folder: str | None) -> list[TestCase] | None:
    if junit == OWN_OUTPUT:
        return _cases_in_output(log)
    return _cases_in_files(top, junit, log, folder)


def _valid(text: str) -> str:
    """Half a surrogate pair, which JSON can spell, could not be stored or printed."""
    return text.encode(errors="replace").decode()


def _portable(case: TestCase, folders: Sequence[str]) -> TestCase:
    """The case under a name that does not depend on where the checkout is."""
    name = case.name
    for folder in folders:
        name = name.replace(f"{folder}/", "")
    return replace(case, name=_valid(name), detail=_valid(case.detail))


def read(top: Path, junit: str, log: Path, folder: str | None = None) -> list[TestCase] | None:
    """The tests of a run that printed `log`. None without a readable report.

    The report is looked for from `folder`, in the checkout at `top`, and then from the top.
    """
    cases = _cases(top, junit, log, folder)
    if cases is None:
        return None
    folders = [str(top.resolve()), str(top)]
    return [_portable(case, folders) for case in cases]


def counts(cases: Sequence[TestCase]) -> Counts:
    outcomes = Counter(case.outcome for case in cases)
    return Counts(len(cases), outcomes["failed"], outcomes["skipped"])
