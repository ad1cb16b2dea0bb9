"""A change's files, sorted into its code and its tests."""

from collections.abc import Sequence
from typing import NamedTuple

from decapod_git.git.history import FileChange
from decapod_git.subsystems.evidence import paths
from decapod_git.subsystems.policy.model import Gate
from decapod_git.subsystems.proof import plan
from decapod_git.subsystems.proof.approvals import stored_name
from decapod_git.subsystems.proof.change import Change
from decapod_git.subsystems.todo.model import Evidence
from decapod_git.text import some


def no_code(change: Change) -> Evidence:
    """It names the files, in case one of them is code that only looks like a test or a document."""
    if not change.files:
        return Evidence("no_code", "Nothing changed.")
    names = some([stored_name(path) for path in change.paths])
    return Evidence("no_code", f"Only tests, documents or settings changed: {names}.")


class Parts(NamedTuple):
    """Documents, and a runner's pinned settings, are in neither."""

    code: list[FileChange]
    tests: list[FileChange]


def of(change: Change, gates: Sequence[Gate]) -> Parts:
    added = {file.path for file in change.files if file.old is None}
    scripts: set[str] = set()
    for gate in gates:
        scripts |= plan.scripts_run_by(gate, added)
    pinned = set(change.matching([glob for gate in gates for glob in gate.pinned]))
    parts = Parts([], [])
    changed_scripts = []
    for file in change.files:
        if paths.is_of_the_tests(file.path):
            parts.tests.append(file)
        elif file.path in scripts and file.old and file not in pinned:
            changed_scripts.append(file)
        elif file.path in scripts:
            parts.tests.append(file)
        elif paths.is_a_document(file.path):
            continue
        elif file not in pinned:
            parts.code.append(file)
        elif not paths.is_a_runners_settings(file.path):
            parts.tests.append(file)
    # A script that a gate runs tests the code beside it. Alone, it may be the very thing mended.
    if parts.code:
        parts.tests.extend(changed_scripts)
    else:
        parts.code.extend(changed_scripts)
    return parts
