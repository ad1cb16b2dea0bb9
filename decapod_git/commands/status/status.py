"""Where things stand: `status` for anyone, and `agent.init`, which adds the rules of the game."""

from msgspec import Struct

from decapod_git import clock
from decapod_git.commands import guidance
from decapod_git.commands.proving import unproven
from decapod_git.commands.reflexes import triggers
from decapod_git.git import branches
from decapod_git.git import worktrees as git_worktrees
from decapod_git.ledger.combine import Conflict
from decapod_git.reports import Report
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.declare import Reply
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.setup import hooks
from decapod_git.subsystems.sharing import notices
from decapod_git.subsystems.todo import claims, heartbeat, intent, landed, lookup
from decapod_git.subsystems.todo.model import Task
from decapod_git.subsystems.todo.render import standing
from decapod_git.subsystems.workspace import worktrees
from decapod_git.text import one_line, some

_MOST_LISTED = 50
_MOST_BRIEFED = 3
_RULES = """\
Work only in a workspace: `git decapod start` claims a task and makes one. Commit there, then run `git decapod done`.
It runs the gates on your commit, and only a pass makes the task verified. Then `git decapod {finish}`.
Do not weaken tests or edit the policy to get a pass. If you are stuck: `git decapod todo escalate ID --reason ...`.
Every answer lists the next steps; add --json for the envelope."""


class Brief(Struct):
    id: str
    title: str
    state: str
    detail: str = ""


class Agent(Struct):
    """Alive means heard from here, or renewing a lease anywhere, within the length of a lease."""

    agent: str
    alive: bool
    last_seen: str
    tasks: list[str]
    heartbeats: int = 0


class Status(Struct):
    agent: str
    branch: str | None
    trunk: str
    can_work: bool
    home: str | None
    task: Task | None
    counts: dict[str, int]
    held: list[Brief]
    provisional: list[str]
    ready: list[Brief]
    escalated: list[Brief]
    approvals: list[Brief]
    unlanded: list[Brief]
    agents: list[Agent]
    conflicts: list[Conflict]
    unproven_trunk_commits: list[str]
    unhealthy: list[Brief]


class Briefing(Struct):
    agent: str
    briefing: str
    can_work: bool
    task_id: str | None
    counts: dict[str, int]


def _briefs(tasks: list[Task]) -> list[Brief]:
    return [
        Brief(
            t.id, one_line(t.title, 70), standing(t), one_line(t.escalation or t.holder or "", 300)
        )
        for t in tasks
    ]


def _approvals(caller: Caller, most: int) -> list[Brief]:
    if not (said_done := lookup.where(caller.clone.ledger, "state = 'claimed'", limit=most)):
        return []
    from decapod_git.commands.proving.waiting import files_to_approve

    found = [(task, files_to_approve(caller, task)) for task in said_done]
    return [
        Brief(task.id, one_line(task.title, 70), task.state, some(names, 5))
        for task, names in found
        if names
    ]


def _agents(clone: Clone) -> list[Agent]:
    since = clock.later(clock.now(), -clock.seconds(clone.trunk.policy.lease))
    found = {
        beat.agent: Agent(beat.agent, beat.at > since, beat.at, [], beat.count)
        for beat in heartbeat.all_beats(clone.repo)
    }
    for task in lookup.where(
        clone.ledger,
        "holder IS NOT NULL AND NOT landed AND state != 'verified'",
        limit=10 * _MOST_LISTED,
    ):
        if task.holder and task.claim:
            agent = found.setdefault(task.holder, Agent(task.holder, False, "", []))
            agent.tasks.append(task.id)
            agent.last_seen = max(
                agent.last_seen, clock.later(task.claim.expires_at, -task.claim.lease_seconds)
            )
            agent.alive = agent.alive or not task.lapsed(clock.now())
    listed = [agent for agent in found.values() if agent.alive or agent.tasks]
    return sorted(listed, key=lambda agent: agent.last_seen, reverse=True)[:_MOST_LISTED]


def _unhealthy(clone: Clone) -> list[Brief]:
    if not clone.ledger.has("health"):
        return []
    from decapod_git.subsystems.health import standing as health

    found = [episode.claim for episode in health.episodes(clone)]
    return [
        Brief(one.id, one_line(one.subject, 70), one.state, one.reason)
        for one in found
        if one.state in health.DEGRADED
    ]


def gather(session: Session, most: int, *, for_a_person: bool = True) -> Status:
    """Approvals and agents take work for every task in hand, and a briefing shows neither."""
    session.repo.ask_ahead(branches.CURRENT, hooks.FOLDER_IN_EFFECT, git_worktrees.LISTING)
    session.trunk.rules.readable()
    unrecorded = landed.notice(session.caller)
    ready, ready_total = lookup.ready(session.ledger, min(most, 5), unrecorded)
    counts = dict.fromkeys(("draft", "executing", "claimed", "verified", "closed", "landed"), 0)
    for state, is_landed, number in lookup.rows(
        session.ledger, "SELECT state, landed, number FROM tally"
    ):
        counts["landed" if is_landed else state] += number
    counts["verified"] -= len(unrecorded)
    counts["landed"] += len(unrecorded)
    held = lookup.where(session.ledger, "holder = ? AND NOT landed", session.actor, limit=most)
    for task in lookup.taken_from(session.ledger, session.actor)[:most]:
        session.notes.add(heartbeat.taken_over(task.id, task.holder))
    unlanded = lookup.where(session.ledger, "state = 'verified' AND landed = 0", limit=most)
    for task in unlanded:
        if drifted := intent.drift(session.clone, task):
            session.notes.add(intent.sentence(task, drifted))
    if session.trunk.rules.exists and session.repo.has_worktree and hooks.not_live(session.repo):
        command = "doctor" if hooks.are_installed(session.repo) else "init"
        session.notes.add(
            f"Warning: the git hooks are not live in this worktree. `git decapod {command}` mends that."
        )
    unproven_commits = unproven.on_local_trunk(session.caller)
    session.notes.extend(unproven.notes_on(session.trunk.name, unproven_commits))
    return Status(
        agent=session.actor,
        branch=session.caller.branch,
        trunk=session.trunk.name,
        can_work=session.repo.has_worktree and not worktrees.commit_refusal(session.caller),
        home=session.repo.home,
        task=worktrees.task_here(session.caller),
        counts=counts | {"ready": ready_total},
        held=_briefs(held),
        provisional=[task.id for task in held if claims.is_provisional(session.clone, task)],
        ready=_briefs(ready),
        escalated=_briefs(lookup.where(session.ledger, "escalated", limit=most)),
        approvals=_approvals(session.caller, most) if for_a_person else [],
        unlanded=_briefs([task for task in unlanded if task.id not in unrecorded]),
        agents=_agents(session.clone) if for_a_person else [],
        conflicts=notices.recent(session.caller)[:most],
        unproven_trunk_commits=unproven_commits,
        unhealthy=_unhealthy(session.clone)[:most],
    )


def _lines(status: Status, most: int, *, for_a_person: bool = False) -> list[str]:
    where = f"on {one_line(status.branch or 'a detached HEAD', 80)}" + (
        "" if status.can_work else ", where you cannot commit"
    )
    lines = [
        f"You are {one_line(status.agent, 60)}, {where}. The trunk is {one_line(status.trunk, 60)}."
    ]
    lines.append(
        "Tasks: "
        + (
            ", ".join(f"{number} {name}" for name, number in status.counts.items() if number)
            or "none"
        )
        + "."
    )
    for heading, briefs in (
        ("Waiting for a person", status.escalated),
        ("Waiting for an approval (`git decapod approve ID --reason WHY`)", status.approvals),
        ("Unhealthy", status.unhealthy),
        ("Proven, not landed", status.unlanded * for_a_person),
        ("Yours", status.held),
        ("Ready", status.ready),
    ):
        lines += [f"{heading}:"] * bool(briefs)
        for brief in briefs[:most]:
            detail = f"  ({one_line(brief.detail, 120)})" * (
                for_a_person and bool(brief.detail) and heading != "Yours"
            )
            state = brief.state + ", provisional" * (brief.id in status.provisional)
            lines.append(f"  {brief.id}  {state}  {brief.title}{detail}")
        lines += ["  and more"] * (len(briefs) > most)
    return lines + [
        one_line(notices.sentence(conflict), 200) for conflict in status.conflicts[:most]
    ]


def status(session: Session) -> Reply[Status]:
    """Show what waits for a person, what is unhealthy, what is proven but not landed, and who is on what."""
    found = gather(session, _MOST_LISTED)
    lines = [*_lines(found, 10, for_a_person=True), "Agents:"]
    for agent in found.agents:
        alive, seen = "alive" if agent.alive else "silent", clock.brief(agent.last_seen)
        lines.append(
            f"  {one_line(agent.agent, 40)}  {alive}, last seen {seen}  {some(agent.tasks)}".rstrip()
        )
    return Reply(
        found, "\n".join(lines if found.agents else lines[:-1]), guidance.next_steps(session)
    )


def agent_init(session: Session) -> Reply[Briefing]:
    """Begin a session: get a short briefing and the next steps."""
    triggers.fire_due(session)
    return brief(session)


def brief(session: Session) -> Reply[Briefing]:
    from decapod_git.subsystems import fragments
    from decapod_git.subsystems.context import capsule

    found = gather(session, _MOST_BRIEFED, for_a_person=False)
    policy = session.trunk.policy
    plan = [
        f"{one_line(gate.name, 40)}: {one_line(gate.run, 120)}"
        for gate in policy.required_gates[:10]
    ]
    gates = f"Gates: {some([one_line(gate.name, 30) for gate in policy.required_gates]) or 'none'}."
    rules = _RULES.format(finish="workspace publish" if policy.land == "pr" else "land")
    nearest = lookup.load(session.ledger, [one.id for one in (*found.held, *found.ready)][:1])
    filled = capsule.fill(session, op="agent.init", task=found.task or next(iter(nearest), None))
    text = "\n".join(
        [rules, "", gates, *_lines(found, _MOST_BRIEFED), *fragments.pointers(filled.fragments)]
    )
    result = Briefing(
        found.agent, text, found.can_work, found.task.id if found.task else None, found.counts
    )
    return Reply(
        result,
        text,
        guidance.next_steps(session),
        report=Report(plan=plan, fragments=filled.fragments),
    )
