"""What a reader can do about a task. What only a person should do is offered to no agent."""

from decapod_git.commands import by_pull_request, guidance
from decapod_git.commands.review.desk import Desk
from decapod_git.commands.review.model import Reading
from decapod_git.errors import Step
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.todo import pull_requests
from decapod_git.subsystems.todo.model import HELD, Task

_MOST_TO_READ = 2
_WHAT_TO_READ = {
    "approval": "Read the change that needs an approval.",
    "answer": "Read the question.",
    "review": "Read the finished work.",
}
LOOKING_BACK = (
    Step("why", "Ask which task made a line.", required=["path"]),
    Step("report", "Write it all as one HTML page.", required=["output"]),
)


def after_listing(desk: Desk, at_work: list[Task], *, has_unproven: bool) -> list[Step]:
    """A terminal shows three steps, and the audit is always among them."""
    reads = [
        Step("review", _WHAT_TO_READ[item.wait.needs], {"id": item.task.id}) for item in desk.items
    ]
    reads += [Step("review", "See how far it has got.", {"id": task.id}) for task in at_work]
    audit = Step("proof.audit", "See whether all on the trunk was proven.")
    if has_unproven:
        audit = audit._replace(reason="See which commits of the trunk are unproven, and why.")
    return [*reads[:_MOST_TO_READ], audit, *LOOKING_BACK]


def _with_reason(op: str, why: str, task: Task) -> Step:
    return Step(op, why, {"id": task.id}, ["reason"])


def _comment(why: str, task: Task) -> Step:
    return Step("todo.comment", why, {"id": task.id}, ["text"])


def _take_away(task: Task) -> Step:
    why = "Take it from its holder. The next one starts from the commits so far."
    return Step("todo.release", why, {"id": task.id, "force": True}, ["reason"])


def _to_accept(caller: Caller, reading: Reading) -> list[Step]:
    task = reading.task
    if reading.commit is None:
        return [_comment("Ask its holder to run `workspace publish`.", task)]
    if task.state != "verified" or reading.judgement.obstacles:
        return []
    if by_pull_request.is_the_way(caller.clone) and by_pull_request.is_published(
        caller.clone, task
    ):
        return [by_pull_request.wait_step(task)]
    return guidance.after_verifying(caller.clone, task)[:1]


def _to_answer(task: Task) -> list[Step]:
    return [
        _with_reason("todo.reopen", "Answer it, and make it ready for an agent again.", task),
        _with_reason("todo.close", "End it as not wanted.", task),
    ]


def _after_a_close(caller: Caller, task: Task) -> list[Step]:
    """Its pull request was closed. A terminal shows three steps."""
    if caller.is_agent:
        return []
    steps = [
        _with_reason("todo.close", "End it as not wanted.", task),
        _with_reason("todo.reopen", "Have it begun again.", task),
    ]
    if task.done_event:
        why = "Open a pull request again, or follow one that was reopened."
        steps.append(Step("workspace.publish", why, {"id": task.id, "open": True}))
        steps.append(_with_reason("reject", "Have its holder change it, and open another.", task))
    return steps


def _needs_approval(reading: Reading) -> bool:
    return any(obstacle.code == "approval_required" for obstacle in reading.judgement.obstacles)


def how_to_approve(caller: Caller, reading: Reading) -> list[str]:
    """A note and not a step, since no program may call `approve`."""
    if caller.is_agent or not _needs_approval(reading):
        return []
    return [f"To approve it: `git decapod approve {reading.task.id} --reason REASON`."]


def _once_settled(caller: Caller, task: Task) -> list[Step]:
    steps = [Step("review", "See what else waits.")]
    if task.is_reverted and not caller.is_agent:
        steps.append(_with_reason("todo.reopen", "It was reverted: have it done again.", task))
    return [*steps, *LOOKING_BACK]


def after_reading(caller: Caller, reading: Reading) -> list[Step]:
    task = reading.task
    if task.settled:
        return _once_settled(caller, task)
    if pull_requests.is_turned_down(task):
        return [*_after_a_close(caller, task), Step("review", "See what else waits.")]
    steps = []
    if task.state in ("claimed", "verified"):
        steps += _to_accept(caller, reading)
        why = "Send it back to its holder."
        if _needs_approval(reading):
            why = "If you do not approve: send it back to its holder."
        steps.append(_with_reason("reject", why, task))
    if task.escalation and not caller.is_agent:
        steps += _to_answer(task)
    if task.state in HELD and not caller.is_agent:
        steps.append(_take_away(task))
    steps.append(Step("review", "See what else waits."))
    return steps
