"""Finding the parts of a change that no test needed."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from decapod_git.git import history
from decapod_git.subsystems.evidence.comparison import Comparison, Shown
from decapod_git.subsystems.evidence.versions import Source, Version
from decapod_git.subsystems.proof.change import Change
from decapod_git.subsystems.proof.checks import undoing
from decapod_git.subsystems.syntax import comparing, inline_tests
from decapod_git.subsystems.todo.model import Unshown

_HEADER = re.compile(r"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", re.MULTILINE)


class Hunk(NamedTuple):
    """`undone` is the change without it. One that is not `code` changes only comments."""

    place: Unshown
    undone: Version
    is_code: bool = True


class Found(NamedTuple):
    unshown: list[Unshown]
    untried: list[Unshown]


def _lines(content: bytes) -> list[bytes]:
    """With their ends, and split as git splits them."""
    return re.findall(rb"[^\n]*\n|[^\n]+", content)


def _span(start: str, length: str) -> slice:
    """A side of a hunk's header. Git numbers an empty one by the line before it."""
    size = int(length or 1)
    first = int(start) - 1 if size else int(start)
    return slice(first, first + size)


def _of_file(change: Change, source: Source) -> Iterator[Hunk]:
    path = source.path
    is_edited_text = source.is_plain and source.file.old and source.file.new
    if not is_edited_text or b"\0" in source.old + source.new:
        yield Hunk(Unshown(path, 1), Version(f"the change without {path}", undoing([source.file])))
        return
    old_lines = _lines(source.old)
    as_code = inline_tests.without(path, source.new)
    patch = history.patch(change.repo, change.base, change.commit, [path], context=0)
    for old_start, old_length, new_start, new_length in _HEADER.findall(patch):
        lines = _lines(source.new)
        lines[_span(new_start, new_length)] = old_lines[_span(old_start, old_length)]
        undone = b"".join(lines)
        undone_code = inline_tests.without(path, undone)
        if undone_code == as_code:
            continue  # it is a test itself
        line = max(1, int(new_start))
        version = Version(f"the change without {path}:{line}", written={path: undone})
        is_code = not comparing.same_but_for_comments(path, undone_code, as_code)
        yield Hunk(Unshown(path, line), version, is_code)


def _still_passes(comparison: Comparison, shown: Shown, version: Version) -> bool:
    trial = comparison.run(version)
    if trial.problem:
        return False
    if not shown.tests:
        return trial.succeeded
    return set(shown.tests) <= set(trial.passed)


def try_each(
    change: Change,
    code: Sequence[Source],
    showing: Sequence[tuple[Comparison, Shown]],
    most_runs: int,
) -> Found:
    """Undo each hunk in turn, and see whether the tests that showed the change still pass."""
    found = Found([], [])
    runs_left = most_runs
    for source in code:
        for hunk in _of_file(change, source):
            if not hunk.is_code:
                found.unshown.append(hunk.place)
            elif runs_left < len(showing):
                found.untried.append(hunk.place)
            else:
                runs_left -= len(showing)
                if all(_still_passes(*one, hunk.undone) for one in showing):
                    found.unshown.append(hunk.place)
    return found
