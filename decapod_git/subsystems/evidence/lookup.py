"""What is on record about a change's evidence. Nothing here runs a test."""

from collections.abc import Iterator

import msgspec

from decapod_git.git.history import FileChange
from decapod_git.ledger.events import digest
from decapod_git.ledger.store import Ledger
from decapod_git.subsystems.evidence import gates, parts
from decapod_git.subsystems.evidence.stream import (
    EVIDENCE,
    Grading,
    GradingStatement,
    commits_folder,
    stems,
)
from decapod_git.subsystems.proof import signing
from decapod_git.subsystems.proof.approvals import stored_name
from decapod_git.subsystems.proof.change import Change
from decapod_git.subsystems.proof.model import Envelope
from decapod_git.subsystems.todo.model import Task

# What an approval of a change without evidence names, in place of a file.
UNTESTED = "untested change"


def _counts_for(change: Change, task: Task | None, grading: Grading) -> bool:
    """Whether it is about this change, and was made with gates that are still in force."""
    if grading.tree != change.tree or grading.base_tree != change.base_tree:
        return False
    in_force = [*change.policy.gate, *gates.to_grade_with(change, task)]
    return set(grading.definitions) <= {gates.definition(change, gate) for gate in in_force}


def _newest_first(change: Change) -> Iterator[Grading]:
    state = change.ledger.state(EVIDENCE)
    for stem in reversed(stems(state, change.tree, change.base_tree)):
        if statement := state.get(f"{stem}.json", GradingStatement):
            yield statement.predicate


def newest(change: Change, task: Task | None) -> Grading | None:
    for grading in _newest_first(change):
        if _counts_for(change, task, grading):
            return grading
    return None


def tasks_graded_for(change: Change) -> list[str]:
    """The tasks as whose work this very change was graded, in whichever commits."""
    return list(dict.fromkeys(grading.task for grading in _newest_first(change) if grading.task))


def commits_graded_for(ledger: Ledger, task_id: str) -> list[str]:
    """By these a server knows a task's work, though it never saw the task's branch."""
    return ledger.state(EVIDENCE).names(commits_folder(task_id))


def _grading_in(envelope: Envelope) -> Grading | None:
    try:
        return msgspec.json.decode(envelope.payload, type=GradingStatement).predicate
    except msgspec.DecodeError:
        return None


def signed_grades(change: Change, task: Task | None) -> dict[str, str]:
    """The grade that each of the trunk's witnesses last signed for it."""
    signers = change.rules.policy.signers("witness")
    state = change.ledger.state(EVIDENCE)
    signed = []
    for stem in stems(state, change.tree, change.base_tree):
        envelope = state.get(f"{stem}.dsse.json", Envelope)
        if envelope is None:
            continue
        grading = _grading_in(envelope)  # only what was signed is believed
        if grading is None or not _counts_for(change, task, grading):
            continue
        if signer := signing.signer_of(envelope, signers):
            signed.append((grading.finished_at, signer.name, grading.evidence.grade))
    return {name: grade for _, name, grade in sorted(signed)}


def has_code(change: Change) -> bool:
    return bool(parts.of(change, change.policy.gate).code)


def excusable_files(change: Change) -> list[FileChange]:
    """Its code, or for a fix that has none, all its files."""
    return parts.of(change, change.policy.gate).code or change.files


def waiver(change: Change) -> FileChange:
    """What a person approves to let the change land undemonstrated.

    It names the change's code, so it survives a rebase but no further edit of that code.
    """
    files = excusable_files(change)
    content = digest([(stored_name(file.path), file.old, file.new) for file in files])
    return FileChange(UNTESTED, None, content)
