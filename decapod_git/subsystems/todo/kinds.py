"""A task's kind, which says whether its change has to be demonstrated."""

from msgspec.structs import replace

from decapod_git.errors import Refusal, Step
from decapod_git.reports import Notes
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.policy.model import Policy
from decapod_git.subsystems.todo.events import Edited
from decapod_git.subsystems.todo.model import MUST_BE_SHOWN, Kind, Task


def _asks_less(policy: Policy, present: Kind | None, wanted: Kind) -> bool:
    if wanted in MUST_BE_SHOWN:
        return False
    if present is None:
        return policy.evidence == "required"
    return present in MUST_BE_SHOWN


def with_kind(caller: Caller, notes: Notes, event: Edited, task: Task, kind: Kind) -> Edited:
    """Add the change of kind to the event.

    Once a task has been claimed nobody can lower it, since its holder could take any other name.
    """
    event = replace(event, kind=kind, was={**event.was, "kind": task.kind})
    if not task.first_claimed_at or not _asks_less(caller.clone.trunk.policy, task.kind, kind):
        return event
    from decapod_git.subsystems.audit import override

    if reason := override.use(caller, notes, "todo.edit", f"lower {task.id} to a {kind}"):
        return replace(event, override=reason)
    raise Refusal(
        "store_boundary_violation",
        f"{task.id} has been claimed, so it cannot become a {kind}, which needs no test.",
        "If no test can show the change, say why with `git decapod done --untested REASON`. "
        "If the kind is wrong, escalate the task and say why; a person can then change it.",
        [Step("todo.escalate", "Ask a person.", {"id": task.id}, ["reason"])],
        evidence={"task": task.id, "kind": task.kind},
    )
