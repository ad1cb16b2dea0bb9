"""Landing for all who wait: merge them in order, prove the result once, and halve if it fails.

A batch refuses nobody. Whoever is left out of one comes to the head of the queue, lands alone, and
gets their own answer. Failures are on record by tree, so the next lander goes on halving.
"""

import time
from typing import NamedTuple

import msgspec

from decapod_git.commands.landing import (
    attempt,
    batch_size,
    copies,
    merging,
    proving,
    queue,
    trunk_move,
)
from decapod_git.commands.landing.attempt import Landed
from decapod_git.commands.landing.members import Member, lined_up
from decapod_git.commands.landing.queue import Request, Ticket
from decapod_git.commands.proving import proof, unproven
from decapod_git.commands.proving.proof import Proof
from decapod_git.errors import BadInput, Fault, Refusal
from decapod_git.judge.case import Case, Destination
from decapod_git.judge.verdict import judge
from decapod_git.reports import Report
from decapod_git.subsystems.proof import summaries
from decapod_git.subsystems.proof.change import Change
from decapod_git.subsystems.proof.model import GateResult
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.todo import landed, lookup
from decapod_git.text import count, some

# How long the head of the queue waits for landers that have begun, but not yet said what they want.
_GATHERING_SECONDS = 3
_POLL_SECONDS = 0.05


class Batch(NamedTuple):
    members: list[Member]
    proven: Proof
    report: Report


def _waiting(session: Session, own: Ticket) -> list[tuple[Ticket, Request]]:
    """The caller's first, and then those who want the same kind of landing."""
    deadline = time.monotonic() + _GATHERING_SECONDS
    while True:
        others = [ticket for ticket in queue.live(session.repo) if ticket.path != own.path]
        asked = [(ticket, ticket.request) for ticket in [own, *others]]
        if all(request for _, request in asked) or time.monotonic() > deadline:
            break
        time.sleep(_POLL_SECONDS)
    mine = asked[0][1]
    if mine is None or not mine.may_join_a_batch:
        return []
    waiting = []
    for ticket, request in asked:
        if request and request.may_join_a_batch and request.push == mine.push:
            waiting.append((ticket, request))
    return waiting


def _whole(session: Session, members: list[Member]) -> Case:
    tip = members[-1].commit
    originals = merging.originals(session.clone, [member.work for member in members])
    return Case(
        Change(session.clone, tip, proving.base_for(session.caller, tip), originals=originals),
        Destination.PROTECTED_BRANCH,
        session.actor,
        local_tip=session.trunk.newest(),
        batch=[member.case for member in members],
    )


def _may_be_batched(session: Session) -> bool:
    """A witness signs one commit, on one branch. Diverged tips are joined by a single landing."""
    trunk = session.trunk
    if trunk.rules.problem or len(trunk.newest_tips) != 1:
        return False
    return not any(gate.witnesses for gate in trunk.rules.policy.required_gates)


def _prove(session: Session, members: list[Member]) -> Batch | None:
    names = [member.work.name for member in members]
    session.progress.say(f"Proving {count(len(names), 'change')} together: {some(names)}")
    verdict = judge(_whole(session, members))
    if verdict.obstacle:
        return None
    report = Report()
    proven = proof.run_gates(session, verdict, report, blames=False)
    if proven.verdict.first:
        return None
    return Batch(members, proven, report)


def proven(session: Session, own: Ticket, *, pushing: bool) -> Batch | None:
    """Two or more changes that pass together, the caller's first. None if it is to land alone."""
    waiting = _waiting(session, own)
    if len(waiting) < 2 or not _may_be_batched(session):
        return None
    session.ledger.refresh()
    members = lined_up(session, waiting[: batch_size.most(session.repo)])
    while len(members) > 1:
        try:
            if not pushing:
                trunk = session.trunk
                retry = members[0].work.retry
                trunk_move.require_clear(
                    session.caller, trunk.name, trunk.local, members[-1].commit, retry
                )
            if batch := _prove(session, members):
                return batch
        except (Refusal, BadInput):
            pass
        except Fault as fault:
            if fault.code != "setup_failed":  # which one of the changes may have caused
                raise
        members = members[: len(members) // 2]
    return None


def _is_still_wanted(session: Session, member: Member) -> bool:
    """Its lander may have been stopped during the run, or a reviewer may have said no."""
    if not member.ticket.is_live:
        return False
    before = member.work.task
    if before is None:
        return True
    task = lookup.find(session.ledger, before.id)
    return (task.state, task.work, task.gates) == (before.state, before.work, before.gates)


def _own_results(batch: Batch, member: Member) -> list[GateResult]:
    gates = {check.gate.name for check in member.case.checks}
    pairs = zip(batch.proven.verdict.case.checks, batch.proven.results, strict=False)
    return [result for check, result in pairs if check.gate.name in gates]


def _outcome(session: Session, batch: Batch, member: Member, shared_notes: list[str]) -> Landed:
    others = [one.work.name for one in batch.members if one is not member]
    notes = [f"It was proven and landed together with {some(others)}.", *member.case.notes]
    return Landed(
        commit=batch.members[-1].commit,
        results=_own_results(batch, member),
        own_commit=member.commit,
        notes=[*notes, *shared_notes],
    )


def _write_notes(session: Session, batch: Batch) -> None:
    """A task's work that went in as it is has its own note already."""
    tip = batch.members[-1]
    merged = [one for one in batch.members if one.commit != one.work.commit or not one.work.task]
    steps = [(member.case.change, member.work.task) for member in merged]
    for member in batch.members:
        copies.note_series(session.caller, member.work, member.case.change)
    summaries.record_batch(steps, batch.proven.verdict.case.change, session.actor)
    batch.proven.record(session.actor, tip.work.task, landed=True)


def land(session: Session, batch: Batch, remote: str | None, report: Report) -> Landed | None:
    """Move the trunk, and answer the others. None if it has to be tried again."""
    own, *others = batch.members
    tip = batch.members[-1]
    shared = batch.report
    shared.notes += unproven.notes_on(session.trunk.name, unproven.on_local_trunk(session.caller))
    _write_notes(session, batch)
    if remote:
        session.home.push()
    session.ledger.refresh()
    if not all(_is_still_wanted(session, member) for member in batch.members):
        return None
    if not attempt.move_trunk(session, own.work, tip.commit, remote, shared):
        return None
    report.touched += shared.touched
    batch_size.remember(session.repo, batch_size.LANDED * len(batch.members))
    landings = [(one.work.task, one.commit) for one in batch.members if one.work.task]
    landed.record(session.caller, landings)
    for member in others:
        member.ticket.tell(msgspec.json.encode(_outcome(session, batch, member, shared.notes)))
    return _outcome(session, batch, own, shared.notes)
