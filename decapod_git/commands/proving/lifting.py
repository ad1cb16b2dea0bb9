"""What a person is asked when they approve work that had been sent back."""

from collections.abc import Sequence

from decapod_git.git.history import FileChange
from decapod_git.judge.case import Case
from decapod_git.judge.rules import sent_back
from decapod_git.judge.rules.sent_back import Unanswered
from decapod_git.ledger.store import Ledger
from decapod_git.subsystems.proof.model import Approval
from decapod_git.subsystems.todo import events, feedback, lookup
from decapod_git.subsystems.todo.model import Task
from decapod_git.subsystems.todo.stream import TODO


def asked_for(case: Case) -> list[Unanswered]:
    """Approving one task never lifts another's request, though it may carry that work."""
    found = list(sent_back.unanswered(case))
    if case.task:
        return [one for one in found if one.task.id == case.task.id]
    return found


def unseen(task: Task) -> list[Unanswered]:
    """For a clone that lacks the task's commits: the requests about its recorded work."""
    if task.open_request is None or task.work is None:
        return []
    return [Unanswered(task, one) for one in task.sent_back if one.tree == task.work.tree]


def entries(lifted: Sequence[Unanswered]) -> list[FileChange]:
    return [sent_back.waiver(one.request) for one in lifted]


def description(lifted: Sequence[Unanswered]) -> str:
    lines = [feedback.on_request(task, request) for task, request in lifted]
    return "\n".join([*lines, "This lets that work land unchanged."])


def tell_tasks(ledger: Ledger, approval: Approval, lifted: Sequence[Unanswered]) -> list[Task]:
    """Gives the tasks."""
    task_ids = list(dict.fromkeys(one.task.id for one in lifted))
    for task_id in task_ids:
        lifts = [one.request.id for one in lifted if one.task.id == task_id]
        ledger.append(
            TODO, approval.approver, events.Approved(task_id, approval.reason, lifts=lifts)
        )
    return lookup.load(ledger, task_ids)
