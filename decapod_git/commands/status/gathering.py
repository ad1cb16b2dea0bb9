"""Collecting the facts that `status` and `agent init` show."""

from collections.abc import Collection
from typing import NamedTuple

from decapod_git import clock
from decapod_git.commands.landing import divergence
from decapod_git.commands.provenance import watching
from decapod_git.commands.runs import records
from decapod_git.commands.status.model import Agent, Brief, Lander, Status
from decapod_git.errors import Fault, Step
from decapod_git.git import branch_move, branches
from decapod_git.git import worktrees as git_worktrees
from decapod_git.git.repo import Repo
from decapod_git.ledger import unsent
from decapod_git.ledger.store import Ledger
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.setup import hooks
from decapod_git.subsystems.sharing import notices, refusal
from decapod_git.subsystems.todo import feedback, heartbeat, intent, landed, lookup, stacks
from decapod_git.subsystems.todo.model import Task
from decapod_git.subsystems.todo.render import standing
from decapod_git.subsystems.workspace import missing, moved, nameless, worktrees
from decapod_git.text import one_line, some

MOST_LISTED = 50
_MOST_HELD = 500
_MOST_READY = 5
_MOST_FILES = 5
_MOST_REPAIRS = 3
_TITLE_WIDTH = 70
_DETAIL_WIDTH = 300


class Gathered(NamedTuple):
    status: Status
    notes: list[str]
    repairs: list[Step]


def _brief(task: Task) -> Brief:
    detail = one_line(task.escalation or task.holder or "", _DETAIL_WIDTH)
    title = one_line(task.title, _TITLE_WIDTH)
    base = task.stacked_on.task if task.stacked_on else None
    return Brief(task.id, title, standing(task), detail, stacked_on=base)


def _briefs(tasks: list[Task]) -> list[Brief]:
    return [_brief(task) for task in tasks]


def _approvals(caller: Caller, most: int) -> list[Brief]:
    said_done = lookup.where(caller.clone.ledger, "state = 'claimed'", limit=most)
    if not said_done:
        return []
    from decapod_git.commands.proving.waiting import files_to_approve

    found = []
    for task in said_done:
        if names := files_to_approve(caller, task):
            title = one_line(task.title, _TITLE_WIDTH)
            found.append(Brief(task.id, title, task.state, some(names, _MOST_FILES)))
    return found


def _agents(clone: Clone) -> list[Agent]:
    since = clock.later(clock.now(), -clock.seconds(clone.trunk.policy.lease))
    found = {}
    for beat in heartbeat.all_beats(clone.repo):
        found[beat.agent] = Agent(beat.agent, beat.at > since, beat.at, [], beat.count)
    in_hand = "holder IS NOT NULL AND NOT landed AND state != 'verified'"
    for task in lookup.where(clone.ledger, in_hand, limit=_MOST_HELD):
        if not task.holder or not task.claim:
            continue
        agent = found.setdefault(task.holder, Agent(task.holder, False, "", []))
        agent.tasks.append(task.id)
        renewed_at = clock.later(task.claim.expires_at, -task.claim.lease_seconds)
        agent.last_seen = max(agent.last_seen, renewed_at)
        if not task.lapsed(clock.now()):
            agent.alive = True
    listed = [agent for agent in found.values() if agent.alive or agent.tasks]
    return sorted(listed, key=lambda agent: agent.last_seen, reverse=True)[:MOST_LISTED]


def _unhealthy(clone: Clone) -> list[Brief]:
    if not clone.ledger.has("health"):
        return []
    from decapod_git.subsystems.health import standing as health

    found = []
    for episode in health.episodes(clone):
        claim = episode.claim
        if claim.state in health.DEGRADED:
            subject = one_line(claim.subject, _TITLE_WIDTH)
            found.append(Brief(claim.id, subject, claim.state, claim.reason))
    return found


def _provisional(clone: Clone, held: list[Task]) -> list[str]:
    if not held:
        return []
    from decapod_git.subsystems.todo import claims

    return [task.id for task in held if claims.is_provisional(clone, task)]


def _counts(ledger: Ledger, unrecorded: Collection[str]) -> dict[str, int]:
    """`unrecorded` are the tasks whose landing could not be written down."""
    counts = dict.fromkeys(("draft", "executing", "claimed", "verified", "closed", "landed"), 0)
    for state, is_landed, number in lookup.rows(ledger, "SELECT state, landed, number FROM tally"):
        name = "landed" if is_landed else state
        counts[name] += number
    counts["verified"] -= len(unrecorded)
    counts["landed"] += len(unrecorded)
    return counts


def _mend_landing(repo: Repo) -> list[str]:
    if not branch_move.is_unfinished(repo):
        return []
    from decapod_git.commands.landing import trunk_move

    try:
        return trunk_move.mend(repo)
    except (Fault, OSError) as error:
        return [f"Warning: an interrupted landing could not be taken back. {error}"]


def _on_dead_hooks(repo: Repo) -> str:
    if hooks.are_off_in_this_shell(repo):
        from decapod_git.subsystems.agents import guarding

        guard = guarding.of_this_shell(repo)
        return guard.text if guard.is_live else f"Warning: {guard.text}"
    command = "doctor" if hooks.are_installed(repo) else "init"
    return (
        f"Warning: the git hooks are not live in this worktree. `git decapod {command}` mends that."
    )


def _warnings(caller: Caller, unlanded: list[Task], most: int) -> list[str]:
    clone = caller.clone
    repo = clone.repo
    notes = []
    for task in lookup.taken_from(clone.ledger, caller.name)[:most]:
        notes.append(heartbeat.taken_over(task.id, task.holder))
    for task in unlanded:
        if drifted := intent.drift(clone, task):
            notes.append(intent.sentence(task, drifted))
    if sentence := clone.trunk.on_lent_policy():
        notes.append(sentence)
    if clone.trunk.rules.exists and repo.has_worktree and hooks.not_live(repo):
        notes.append(_on_dead_hooks(repo))
    return notes


def _queue(repo: Repo) -> list[Lander]:
    if not any((repo.private_dir / "queue").glob("*")):
        return []
    from decapod_git.commands.landing import queue

    requests = filter(None, [ticket.request for ticket in queue.live(repo)])
    return [Lander(one.name, one.asker, one.since, one.push) for one in requests]


def _trunk_conflicts(clone: Clone) -> list[str]:
    try:
        return divergence.conflicts(clone)
    except Fault:  # trying a merge needs to write objects
        return []


def _ask_ahead(caller: Caller) -> None:
    repo = caller.clone.repo
    repo.ask_ahead(branches.CURRENT)
    if caller.marker is None:  # then the next steps may lead to a workspace
        repo.ask_ahead(git_worktrees.LISTING)


def gather(session: Session, most: int, *, for_a_person: bool = True) -> Gathered:
    """Approvals and agents take work for every task in hand, and a briefing shows neither."""
    clone = session.clone
    caller = session.caller
    repo = session.repo
    ledger = session.ledger
    notes = _mend_landing(repo)
    _ask_ahead(caller)
    clone.trunk.rules.readable()
    unrecorded = landed.notice(caller)
    ready, ready_total = lookup.ready(ledger, min(most, _MOST_READY), unrecorded)
    held = lookup.where(ledger, "holder = ? AND NOT landed", caller.name, limit=most)
    unlanded = lookup.where(ledger, "state = 'verified' AND landed = 0", limit=most)
    for task in held:
        notes += feedback.sentences(task) + feedback.newest_comment(task)
    notes += _warnings(caller, unlanded, most)
    for task in held:
        notes += stacks.news(clone, task)
    unpushed = watching.not_yet_pushed(caller)
    unproven_commits = list(unpushed)
    if for_a_person:
        unproven_commits += [oid for oid in watching.unproven(clone) if oid not in unpushed]
    if unproven_commits:
        notes.append(watching.warning(session, unproven_commits, unpushed))

    repairs = moved.steps(repo)
    if repairs:
        notes.append(f"Warning: {moved.SENTENCE}")
    trunk_conflicts = _trunk_conflicts(clone)
    if trunk_conflicts:
        notes.append(divergence.warning(clone, trunk_conflicts))
        repairs += divergence.ways_out(clone)
    elif divergence.unfinished_file(repo).exists():
        notes.append("Warning: `land --set-aside` has not finished, so tasks may seem landed.")
        repairs.append(divergence.SET_ASIDE)
    without_workspace = missing.tasks(clone)
    for task in without_workspace:
        repairs += missing.steps(caller, task)
    for task in nameless.stranded_tasks(clone):
        notes.append(nameless.sentence(task))
        repairs.append(nameless.step(task))

    unsent_events = unsent.count(ledger) if repo.remotes else 0
    home_refuses = refusal.reason(repo) is not None
    repairs = repairs[:_MOST_REPAIRS]
    ways_out = refusal.ways_out(repo) if home_refuses and unsent_events else []

    status = Status(
        agent=caller.name,
        branch=caller.branch,
        trunk=clone.trunk.name,
        can_work=repo.has_worktree and not worktrees.commit_refusal(caller),
        home=repo.home,
        unsent=unsent_events,
        home_refuses=home_refuses,
        task=worktrees.task_here(caller),
        counts=_counts(ledger, unrecorded) | {"ready": ready_total},
        held=_briefs(held),
        provisional=_provisional(clone, held),
        ready=_briefs(ready),
        escalated=_briefs(lookup.where(ledger, "escalated", limit=most)),
        approvals=[],
        unlanded=_briefs([task for task in unlanded if task.id not in unrecorded]),
        agents=[],
        conflicts=notices.recent(caller)[:most],
        unproven_trunk_commits=unproven_commits,
        unhealthy=_unhealthy(clone)[:most],
        missing_workspaces=_briefs(without_workspace[:most]),
        queue=_queue(repo),
        runs=[record.run for record in records.live(repo)],
        trunk_conflicts=trunk_conflicts,
    )
    if for_a_person:
        status.approvals = _approvals(caller, most)
        status.agents = _agents(clone)
    return Gathered(status, notes, repairs + ways_out)
