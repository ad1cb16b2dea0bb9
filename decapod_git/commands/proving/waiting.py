"""Finding the work that waits for a person's approval."""

from decapod_git.errors import DecapodError
from decapod_git.judge.case import Case, Destination
from decapod_git.judge.verdict import judge
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.proof.change import Change
from decapod_git.subsystems.todo.model import Task


def files_to_approve(caller: Caller, task: Task) -> list[str]:
    """What `done` last asked an approval for. Empty too if the commit is not in this clone."""
    clone = caller.clone
    if task.work is None or not clone.repo.objects.has_commit(task.work.commit):
        return []
    try:
        change = Change(clone, task.work.commit, task.work.base)
        finding = judge(Case(change, Destination.VERIFIED, caller.name, task)).first
    except DecapodError:
        return []
    if finding is None or finding.code != "approval_required":
        return []
    return list(finding.evidence["files"])
