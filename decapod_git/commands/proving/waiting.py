"""Finding the work that waits for a person's approval."""

from contextlib import suppress

from decapod_git.errors import DecapodError, Refusal
from decapod_git.judge import decisions, refusals
from decapod_git.subsystems.proof import lookup
from decapod_git.subsystems.proof.change import Change
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.todo.model import Task


def files_to_approve(session: Session, task: Task) -> list[str]:
    """What `done` last asked an approval for. Empty if it did not, or if the commit is not in this clone."""
    if task.work is None or not session.repo.objects.has_commit(task.work.commit):
        return []
    with session.quietly(), suppress(DecapodError):
        change = Change(session, task.work.commit, task.work.base)
        try:
            decisions.require_respected(change, task)
            refusals.require_approval(change, task)
            checks = change.plan(task)
            refusals.require_passes(
                change, checks, [lookup.result(change, check) for check in checks], [], task
            )
        except Refusal as refusal:
            return list(refusal.evidence["files"]) if refusal.code == "approval_required" else []
    return []
