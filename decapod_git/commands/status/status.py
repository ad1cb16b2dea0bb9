"""Where things stand: `status` for anyone, and `agent.init`, which adds the rules of the game."""

from msgspec import Struct

from decapod_git.commands import by_pull_request, guidance
from decapod_git.commands.status import gathering, render
from decapod_git.commands.status.model import Status
from decapod_git.errors import Step
from decapod_git.reports import Report
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.declare import Reply
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.sharing.home import Home
from decapod_git.subsystems.todo import lookup
from decapod_git.text import one_line, some

_MOST_SHOWN = 10
_MOST_BRIEFED = 3
_MOST_GATES = 10
_RULES = (
    "Work only in a workspace: `git decapod start` claims a task and makes one; "
    "`start --title TITLE` adds the task too. "
    "Commit there, then run `git decapod done`.\n"
    "It runs the gates on your commit, and only a pass makes the task verified. "
    "Then `git decapod {finish}`.\n"
    "If your shell would give up on slow tests, add --detach, then run `git decapod wait`.\n"
    "Give a new task a --kind: a fix or a feature needs a test that fails without it; "
    "a refactor or a chore, such as docs alone, does not.\n"
    "Do not weaken tests or edit the policy to get a pass. "
    "If you are stuck: `git decapod todo escalate ID --reason ...`.\n"
    "Every answer lists the next steps; add --json for the envelope."
)
_AUDIT = Step("proof.audit", "See which commits of the trunk are unproven, and why.")


class Briefing(Struct):
    agent: str
    briefing: str
    can_work: bool
    task_id: str | None
    counts: dict[str, int]


def _next_steps(caller: Caller, home: Home, repairs: list[Step]) -> list[Step]:
    """Repairs come first, except for someone who is at work in a workspace."""
    steps = guidance.next_steps(caller, home)
    if steps and steps[0].op == "done":
        from decapod_git.commands.status import unapproved

        steps = unapproved.in_place_of_done(caller) or steps
    repairing = [(step.op, step.params) for step in repairs]
    steps = [step for step in steps if (step.op, step.params) not in repairing]
    if caller.marker:
        return steps + repairs
    return repairs + steps


def _place_of_audit(caller: Caller, repairs: list[Step]) -> int:
    """After the repairs, or after the next step of someone who is at work in a workspace."""
    if caller.marker:
        return 1
    return len(repairs)


def status(session: Session) -> Reply[Status]:
    """Show what waits for a person, what is unhealthy, what is proven but not landed,
    and who is on what.
    """
    found, notes, repairs = gathering.gather(session, gathering.MOST_LISTED)
    lines = render.lines(found, _MOST_SHOWN, for_a_person=True)
    lines += render.agents(found.agents)
    steps = _next_steps(session.caller, session.home, repairs)
    if found.unproven_trunk_commits:
        steps.insert(_place_of_audit(session.caller, repairs), _AUDIT)
    return Reply(found, "\n".join(lines), steps, report=Report(notes=notes))


def agent_init(session: Session) -> Reply[Briefing]:
    """Begin a session: get a short briefing and the next steps."""
    from decapod_git.commands.reflexes import triggers

    triggers.fire_due(session)
    return brief(session)


def brief(session: Session) -> Reply[Briefing]:
    from decapod_git.subsystems import fragments
    from decapod_git.subsystems.context import capsule

    found, notes, repairs = gathering.gather(session, _MOST_BRIEFED, for_a_person=False)
    policy = session.trunk.policy
    gates = policy.required_gates
    plan = [
        f"{one_line(gate.name, 40)}: {one_line(gate.command_line, 120)}"
        for gate in gates[:_MOST_GATES]
    ]
    gate_names = some([one_line(gate.name, 30) for gate in gates]) or "none"
    finish = "land"
    if policy.land == "pr":
        finish = by_pull_request.publish_command(session.clone)

    nearest = found.task
    listed = found.held + found.ready
    if nearest is None and listed:
        nearest = lookup.get(session.ledger, listed[0].id)
    applying = capsule.fill(session, op="agent.init", task=nearest).fragments

    lines = [_RULES.format(finish=finish), "", f"Gates: {gate_names}."]
    lines += render.lines(found, _MOST_BRIEFED)
    lines += fragments.pointers(applying)
    text = "\n".join(lines)
    task_id = found.task.id if found.task else None
    result = Briefing(found.agent, text, found.can_work, task_id, found.counts)
    report = Report(notes=notes, plan=plan, fragments=applying)
    return Reply(result, text, _next_steps(session.caller, session.home, repairs), report=report)
