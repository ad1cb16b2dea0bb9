"""Showing a person the old tests that a change makes fail, and what it did to each of them."""

import difflib
import posixpath
import re
from collections.abc import Sequence
from typing import NamedTuple

from decapod_git.git.history import FileChange
from decapod_git.judge.case import Case
from decapod_git.subsystems.proof import plan
from decapod_git.subsystems.proof.change import Change
from decapod_git.subsystems.proof.checks import undoing
from decapod_git.subsystems.proof.results import kept
from decapod_git.subsystems.proof.results.model import TestCase
from decapod_git.subsystems.syntax import locating
from decapod_git.text import count, one_line

# Past this many, the files' own diffs are shorter to read.
_MOST_TESTS = 200
_NAME_WIDTH = 200


class Shown(NamedTuple):
    """`text` is about the failing tests. `whole` are the files whose diffs must be read too."""

    text: str
    whole: list[FileChange]


def _content(change: Change, entry: str | None) -> bytes:
    if entry is None:
        return b""
    return change.repo.objects.read(entry.partition(" ")[2]) or b""


def _names_the_file(test: TestCase, path: str) -> bool:
    """Runners spell a file as a path or as a module, so only its stem is looked for."""
    stem = posixpath.splitext(posixpath.basename(path))[0]
    return re.search(rf"(?<![\w-]){re.escape(stem)}(?![\w-])", test.name) is not None


def _may_be_in(test: TestCase, path: str, content: bytes) -> bool:
    if path.endswith(".py"):
        return _names_the_file(test, path)
    # go and node leave the file out of a test's name.
    title = test.name.rpartition("::")[2].partition("/")[0]
    return _names_the_file(test, path) or title.encode() in content


def _lines(content: bytes, numbers: range | None) -> list[str]:
    if numbers is None:
        return []
    lines = content.decode(errors="replace").replace("\r\n", "\n").split("\n")
    return lines[numbers.start - 1 : numbers.stop - 1]


def _edit(path: str, old: bytes, new: bytes, test: TestCase) -> str | None:
    """The test's own lines as a diff. None if it is not in that file, or was left as it was."""
    place = locating.lines_of_test(path, old, test.name)
    if place is None:
        return None
    before = _lines(old, place)
    after = _lines(new, locating.lines_of_test(path, new, test.name))
    if before == after:
        return None
    heading = f"{path}:{place.start}"
    if not after:
        heading += " (removed, renamed or moved)"
    diff = list(difflib.unified_diff(before, after, n=len(before), lineterm=""))
    return "\n".join([heading, *diff[3:]])  # without the lines that name files and count lines


def _why(test: TestCase) -> str:
    cause = test.detail.partition("\n")[0]
    return f"{one_line(test.name, _NAME_WIDTH)}: {one_line(cause)}"


def _of_one_run(change: Change, files: Sequence[FileChange], tests: Sequence[TestCase]) -> Shown:
    """`files` are those that the run restored, and `tests` are all that it ran."""
    old = {file: _content(change, file.old) for file in files}
    test_files = [file for file in files if plan.has_a_tests_name(file.path)]
    # A run that stopped early says nothing of the files that it did not reach.
    whole = set()
    for file in test_files:
        if file.old and not any(_may_be_in(test, file.path, old[file]) for test in tests):
            whole.add(file)

    unedited = []
    # The cases of a test with parameters share one edit.
    by_edit: dict[str, list[TestCase]] = {}
    for test in tests:
        if test.outcome != "failed":
            continue
        homes = [file for file in files if _may_be_in(test, file.path, old[file])]
        found = [_edit(file.path, old[file], _content(change, file.new), test) for file in homes]
        for edit in filter(None, found):
            by_edit.setdefault(edit, []).append(test)
        if not any(found):
            unedited.append(_why(test))
            # Then it passes by an edit to something else: a helper, its data, or a setting.
            support = [file for file in files if file not in test_files]
            whole.update([*homes, *support] or files)

    parts = []
    for edit, cases in by_edit.items():
        why = _why(cases[0])
        if len(cases) > 1:
            why += f" (and {count(len(cases) - 1, 'other case')})"
        parts.append(f"{why}\n{edit}")
    if unedited:
        parts.append("\n".join(unedited))
    return Shown("\n\n".join(parts), list(whole))


def among(case: Case, files: Sequence[FileChange]) -> Shown:
    """What to show of those files. All of each, unless a pinned run named the tests that failed."""
    change = case.change
    if change.policy_edit or change.rules.problem:
        return Shown("", list(files))  # the runs on record answer to another policy
    whole = set(change.guarded())
    sections = []
    for check, result in zip(case.checks, case.results, strict=True):
        if check.kind != "pinned" or result.outcome == "passed":
            continue
        restored = undoing(check.overlay)
        tests = []
        if result.attestation:
            tests = kept.kept(change.repo, result.attestation) or []
        failures = sum(test.outcome == "failed" for test in tests)
        if not 0 < failures <= _MOST_TESTS:
            whole.update(restored)
            continue
        shown = _of_one_run(change, restored, tests)
        whole.update(shown.whole)
        gate = one_line(check.gate.name)
        heading = f"In the gate {gate}, this change fails {count(failures, 'old test')}:"
        sections.append(f"{heading}\n\n{shown.text}\n")
    if not sections:
        return Shown("", list(files))
    return Shown("\n".join(sections), [file for file in files if file in whole])
