"""What a person is asked when they approve a change that is not demonstrated."""

from typing import NamedTuple

from decapod_git.git import history
from decapod_git.git.history import FileChange
from decapod_git.judge import rulebook
from decapod_git.judge.case import Case, Destination
from decapod_git.judge.rules import evidence
from decapod_git.judge.verdict import judge
from decapod_git.subsystems.evidence import lookup
from decapod_git.subsystems.proof.change import Change
from decapod_git.subsystems.todo.model import Task
from decapod_git.text import one_line

_REASON_WIDTH = 2000


class Waiver(NamedTuple):
    """`entry` goes into the approval. `text` shows the change, and says why it has no test."""

    entry: FileChange
    text: str


def asked_for(change: Change, task: Task | None, asker: str) -> Waiver | None:
    """By the holder's `done --untested`; or, with no holder to ask, by all else being in order.

    Otherwise an approval of some guarded file would excuse the missing test unnoticed.
    """
    if change.rules.problem:
        return None
    case = Case(change, Destination.VERIFIED, asker, task)
    work = evidence.unshown_work(case)
    if work is None:
        return None
    text = "No test fails without this change. This lets it land all the same."
    if work.task and evidence.has_asked_a_person(work):
        why = one_line(work.task.untested or "", _REASON_WIDTH)
        text += f"\nThe holder of {work.task.id} says why: {why}"
    elif work.task and work.task.holder:
        return None
    else:
        verdict = judge(case)
        if verdict.first is not verdict.of(rulebook.EVIDENCE):
            return None
    untested = work.change
    code = [file.path for file in lookup.excusable_files(untested)]
    patch = history.patch(untested.repo, untested.base, untested.commit, code)
    return Waiver(lookup.waiver(untested), f"{patch}\n{text}")
