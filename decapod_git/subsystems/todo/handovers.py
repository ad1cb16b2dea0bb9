"""Tasks that were handed off or taken from their holders, and what each side has to hear."""

from collections.abc import Collection

from decapod_git.git import history
from decapod_git.ledger.store import Ledger
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.todo import lookup
from decapod_git.subsystems.todo.index import Duty
from decapod_git.subsystems.todo.model import Handover, Task
from decapod_git.text import one_line

_REASON_WIDTH = 500
# An agent asks these where things stand, so they repeat what it may have missed.
_BRIEFING_OPS = ("status", "agent.init")


def ids(ledger: Ledger, duty: Duty, agent: str = "") -> dict[str, str]:
    """The handovers for which that is still to be done, and the task of each."""
    sql = "SELECT id, task FROM handovers WHERE duty = ? AND agent = ?"
    return dict(lookup.rows(ledger, sql, duty, agent))


def load(ledger: Ledger, wanted: dict[str, str]) -> list[tuple[Task, Handover]]:
    found = []
    for task in lookup.load(ledger, sorted(set(wanted.values()))):
        found += [(task, handover) for handover in task.handovers if handover.id in wanted]
    return found


def taken_from(task: Task, agent: str) -> Handover | None:
    """The last time that the task was taken from that agent, unless they hold it again."""
    if task.holder == agent:
        return None
    for handover in reversed(task.handovers):
        if handover.holder == agent:
            return handover if handover.taken_by else None
    return None


def left_for_others(ledger: Ledger, agent: str) -> list[str]:
    """The tasks that were just taken from that agent, who gets them back only by asking by id."""
    found = []
    for task, handover in load(ledger, ids(ledger, "tell", agent)):
        if task.state == "draft" and handover == task.last_handover:
            found.append(task.id)
    return found


def next_ready_for(ledger: Ledger, agent: str, passing: Collection[str] = ()) -> Task | None:
    return lookup.next_ready(ledger, [*passing, *left_for_others(ledger, agent)])


def unrecorded(task: Task) -> Handover | None:
    """Stands for the handoff that began the claim, if release 0.1 made it, which records none."""
    if task.claim is None or task.last_handover:
        return None
    for comment in task.comments:
        began_the_claim = comment.kind == "handoff" and comment.at == task.claim.since
        if began_the_claim and comment.author != task.holder:
            return Handover(task.claim.id, comment.author, task.branch, len(task.attempts))
    return None


def why_taken(task: Task, handover: Handover) -> str:
    taker = one_line(handover.taken_by or "")
    reason = one_line(handover.reason or "", _REASON_WIDTH)
    sentence = f'{taker} took {task.id} from you: "{reason}". Stop working on it.'
    if handover.branch:
        sentence += " Your workspace and its files are left as they are."
    return sentence


def why_free(task: Task, handover: Handover) -> str:
    """For the next holder."""
    taker = one_line(handover.taken_by or "")
    reason = one_line(handover.reason or "", _REASON_WIDTH)
    return f'{taker} took {task.id} from {one_line(handover.holder)}: "{reason}".'


def losses(caller: Caller, op: str, told: Collection[str]) -> dict[str, str | None]:
    """Each handover that took a task from the caller, and what to say of it now, if anything."""
    ledger = caller.clone.ledger
    lost = ids(ledger, "tell", caller.name)
    here = caller.marker.task if caller.marker else None
    due = {}
    for handover_id, task_id in lost.items():
        if handover_id not in told or task_id == here or op in _BRIEFING_OPS:
            due[handover_id] = task_id
    said: dict[str, str | None] = dict.fromkeys(lost)
    for task, handover in load(ledger, due):
        if task.settled and handover.id in told and task.id != here:
            continue
        if handover == taken_from(task, caller.name):
            said[handover.id] = why_taken(task, handover)
    return said


def arrivals(caller: Caller) -> list[str]:
    """Says so if commits were sent for the caller's workspace, and it has not taken them up."""
    mark = caller.marker
    if mark is None or mark.task is None:
        return []
    ledger = caller.clone.ledger
    sent = ids(ledger, "take up", caller.name)
    due = {one: task for one, task in sent.items() if task == mark.task and one != mark.took_up}
    return [
        f"The commits of {one_line(handover.holder)} are not in this workspace yet. "
        f"`git decapod start {task.id}` brings them in."
        for task, handover in load(ledger, due)
        if not history.is_ancestor(caller.clone.repo, handover.commit or "", "HEAD")
    ]
