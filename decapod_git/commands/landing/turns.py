"""Waiting in the queue until another lander has landed the work, or the turn comes."""

import os
import random
import time
from collections.abc import Iterator
from contextlib import contextmanager

import msgspec

from decapod_git import files
from decapod_git.commands.landing import attempt, batch, proving, queue
from decapod_git.commands.landing import work as landing_work
from decapod_git.commands.landing.attempt import Landed
from decapod_git.commands.landing.queue import Request, Ticket
from decapod_git.commands.landing.work import Work
from decapod_git.errors import Fault, Refusal
from decapod_git.reports import Report
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.sharing import turn
from decapod_git.subsystems.todo import heartbeat, landed

_ATTEMPTS = 40
_MOST_PAUSE_SECONDS = 10
_POLL_SECONDS = 0.05
_SLOWEST_POLL_SECONDS = 1
# A free turn goes to the first in the queue. If that one is suspended, another takes it.
_COURTESY_SECONDS = 10


def _request(session: Session, ticket: Ticket, work: Work, remote: str | None) -> Request:
    task = work.task
    return Request(
        name=work.name,
        asker=session.actor,
        since=ticket.since,
        commit=work.commit,
        branch=work.branch,
        task=task.id if task else None,
        push=remote is not None,
        message=work.message,
        author=landing_work.author(session.repo),
        folder=os.fsencode(session.repo.path),
        runs_task_gates=task is not None and proving.may_run_gates_of(session.caller, task),
        may_join_a_batch=not work.has_landed and not session.trunk.protects(work.branch),
    )


def _outlast_the_workspace(session: Session) -> None:
    """It may be removed during the wait, as by a `workspace prune` once the work has landed."""
    if not session.repo.path.exists():
        session.caller.step_out()


def land(
    session: Session, ticket: Ticket, work: Work, remote: str | None, report: Report
) -> Landed:
    ticket.ask(_request(session, ticket, work, remote))
    watch = heartbeat.watch(session)
    turn_file = queue.turn_file(session.repo)
    told_place = None
    last_seen_taken = time.monotonic()
    while (answer := ticket.answer) is None:
        _outlast_the_workspace(session)
        watch.tick()  # first, so that a lander that was stopped does not take a free turn
        ahead = queue.ahead_of(session.repo, ticket)
        if files.is_locked(turn_file):
            last_seen_taken = time.monotonic()
        elif not ahead or time.monotonic() - last_seen_taken > _COURTESY_SECONDS:
            with files.locked_if_free(turn_file) as is_ours:
                if is_ours and ticket.answer is None:
                    return _lead(session, ticket, work, remote, report)
        if ahead and ahead != told_place:
            session.progress.say(f"Number {ahead + 1} in the queue to land")
            told_place = ahead
        time.sleep(min(_SLOWEST_POLL_SECONDS, _POLL_SECONDS * (ahead + 1)))
    _outlast_the_workspace(session)
    session.ledger.refresh()
    return msgspec.json.decode(answer, type=Landed)


@contextmanager
def taken(session: Session) -> Iterator[None]:
    """The clone's turn, for moving the trunk in another way than by a landing."""
    watch = heartbeat.watch(session)
    while True:
        watch.tick()
        with files.locked_if_free(queue.turn_file(session.repo)) as is_ours:
            if is_ours:
                yield
                return
        session.progress.say("Waiting for a landing to finish")
        time.sleep(_POLL_SECONDS)


@contextmanager
def _turn_among_clones(session: Session, remote: str | None) -> Iterator[None]:
    if remote is None or remote != session.repo.home or session.home.offline:
        yield
        return
    with turn.taken(session.repo, remote, session.actor, heartbeat.watch(session)):
        yield


def _catch_up(session: Session, work: Work, remote: str | None) -> Work:
    """Much may have happened during the wait. A lander that was killed may even have landed it."""
    _outlast_the_workspace(session)
    session.ledger.refresh()
    session.clone.reread_trunk()
    if remote:
        attempt.fetch(session.home, remote)
    landed.notice(session.caller)
    return landing_work.afresh(session, work)


def _lead(
    session: Session, ticket: Ticket, work: Work, remote: str | None, report: Report
) -> Landed:
    with _turn_among_clones(session, remote):
        for tries in range(1, _ATTEMPTS + 1):
            began = time.monotonic()
            work = _catch_up(session, work, remote)
            ticket.ask(_request(session, ticket, work, remote))
            if outcome := _land_once(session, ticket, work, remote, report):
                return outcome
            # A rival that takes no turns would otherwise start again at the same moment.
            longest_pause = min(_MOST_PAUSE_SECONDS, (time.monotonic() - began) * (tries - 1))
            time.sleep(random.uniform(0, longest_pause))
    message = f"{session.trunk.name} moved {_ATTEMPTS} times while this was being proven."
    raise Fault("trunk_busy", message, [work.retry])


def _land_once(
    session: Session, ticket: Ticket, work: Work, remote: str | None, report: Report
) -> Landed | None:
    """None if the trunk moved meanwhile."""
    if together := batch.proven(session, ticket, pushing=remote is not None):
        try:
            return batch.land(session, together, remote, report)
        except Refusal:  # the remote may mind one of the others
            return attempt.land_once(session, work, remote, report)
    return attempt.land_once(session, work, remote, report)
