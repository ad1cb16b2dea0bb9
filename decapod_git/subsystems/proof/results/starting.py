"""Telling a run whose tests could not start from one whose tests failed."""

import re
from collections.abc import Sequence

from decapod_git.subsystems.proof.results.model import TestCase

_MISSING_DEPENDENCY = re.compile(
    r"No module named |Cannot find (module|package) |Failed to (load url|resolve import) "
    r"|: (command )?not found$"
    r"|Module not found \"|not a dependency and not in import map"  # deno
    r"|cannot load such file -- |Bundler::GemNotFound"  # ruby
    r"|COMPILATION ERROR|Could not resolve (dependencies|all)|Compilation failed;"  # maven, gradle
    r"|: error (CS|FS|BC|NU)\d{4}"  # .NET
    r"|\[(build|setup) failed\]$"  # go
    r"|^error: (could not compile|failed to (download|get) )",  # cargo
    re.MULTILINE,
)
# A shell exits with this plus the number of the signal that ended the command.
_SIGNALLED = 128


def could_not_start(
    status: int, cases: Sequence[TestCase] | None, output: str, *, has_junit: bool
) -> bool:
    """Of a command that exited with `status`, which is not 0."""
    if not 0 < status <= _SIGNALLED:
        return False  # a crash leaves no report either
    if not has_junit:
        return _MISSING_DEPENDENCY.search(output) is not None
    if not cases:
        return True
    failures = [case for case in cases if case.outcome == "failed"]
    return bool(failures) and all(_MISSING_DEPENDENCY.search(case.detail) for case in failures)
