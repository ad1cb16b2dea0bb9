"""What a reflex does when it fires."""

import os
from typing import NamedTuple

from msgspec import Struct

from decapod_git.errors import Fault
from decapod_git.ledger.screening import masked
from decapod_git.ledger.store import Ledger
from decapod_git.secret_formats import mask
from decapod_git.subsystems.caller.identity import Caller, Identity
from decapod_git.subsystems.health import remediation
from decapod_git.subsystems.health.standing import Episode
from decapod_git.subsystems.reflex.configs import Autoclaim, Loop, Remediate
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.todo import claims, events, lookup
from decapod_git.subsystems.todo.model import Task, id_from
from decapod_git.subsystems.todo.stream import TODO
from decapod_git.text import one_line, some


class Done(NamedTuple):
    message: str
    task_ids: list[str]


def perform(session: Session, action: Struct, episodes: list[Episode]) -> Done:
    if isinstance(action, Remediate):
        return _remediate(session.caller, action, episodes)
    assert isinstance(action, Autoclaim | Loop)
    who = session.caller.identity
    if action.agent:
        who = Identity(action.agent, anonymous=False)
    if isinstance(action, Autoclaim):
        return _autoclaim(session, action, who)
    return _loop(session, action, who)


def _remediate(caller: Caller, action: Remediate, episodes: list[Episode]) -> Done:
    queued = []
    for episode in episodes:
        if task_id := remediation.queue(caller, episode, action.agent):
            queued.append(task_id)
    if not queued:
        return Done("There is nothing new to mend.", [])
    return Done(f"Queued {some(queued)}.", queued)


def _autoclaim(session: Session, action: Autoclaim, who: Identity) -> Done:
    claimed = claims.take_ready(session, who, action.max_claims)
    if not claimed:
        return Done("No task is ready.", [])
    return Done(f"Claimed {some(claimed)} for {one_line(who.name)}.", claimed)


def _loop(session: Session, action: Loop, who: Identity) -> Done:
    """Add a task, have the worker do it, and record the lesson."""
    from decapod_git.commands.worker import command, job, pool
    from decapod_git.subsystems.todo import lessons

    added = events.Added(action.task_title, action.description, action.priority, action.tags)
    task_id = id_from(session.ledger.append(TODO, session.actor, masked(added)))
    claims.take(session, task_id, who)
    # A worker's own calls must not start another worker, whose calls would start a third.
    if not command.configured(session.repo) or os.environ.get("DECAPOD_TASK_ID"):
        return Done(f"Added {task_id}, claimed for {one_line(who.name)}. No worker ran.", [task_id])
    (worked,) = pool.WorkerPool(session, who.name, job.Orders(), only=task_id).run(1)
    task = lookup.find(session.ledger, task_id)
    commit = task.work.commit if task.work else None
    cited = _events_to_cite(session.ledger, task)
    account = mask(job.account(task, worked))
    lesson = lessons.lesson(session.caller, task, account, commit, cited)
    if task.state != "verified":
        message = f"{task_id} was {worked.outcome}, not verified. The lesson is {lesson}."
        raise Fault("not_verified", message)
    return Done(f"{task_id} is verified. The lesson is {lesson}.", [task_id])


def _events_to_cite(ledger: Ledger, task: Task) -> list[str]:
    """The task's proofs, or else its last event."""
    if task.proofs:
        return [proof.attestation for proof in task.proofs]
    event_ids = [entry.id for entry in ledger.log(TODO, task.id)]
    return event_ids[-1:]
