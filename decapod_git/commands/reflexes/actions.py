"""What a reflex does when it fires. Each action gives a sentence, and the tasks that it touched."""

import os

from msgspec import Struct

from decapod_git.errors import Fault
from decapod_git.subsystems.caller.identity import Identity
from decapod_git.subsystems.health import remediation
from decapod_git.subsystems.health.standing import Episode
from decapod_git.subsystems.reflex.configs import Autoclaim, Loop, Remediate
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.todo import claims, events, lookup
from decapod_git.subsystems.todo.model import id_from
from decapod_git.subsystems.todo.stream import TODO
from decapod_git.text import one_line, some

Done = tuple[str, list[str]]


def perform(session: Session, action: Struct, episodes: list[Episode]) -> Done:
    if isinstance(action, Remediate):
        queued = [
            task_id
            for one in episodes
            if (task_id := remediation.queue(session.caller, one, action.agent))
        ]
        return f"Queued {some(queued)}." if queued else "There is nothing new to mend.", queued
    assert isinstance(action, Autoclaim | Loop)
    who = Identity(action.agent, False) if action.agent else session.caller.identity
    return (
        _autoclaim(session, action, who)
        if isinstance(action, Autoclaim)
        else _loop(session, action, who)
    )


def _autoclaim(session: Session, action: Autoclaim, who: Identity) -> Done:
    claimed = claims.take_ready(session, who, action.max_claims)
    return (
        f"Claimed {some(claimed)} for {one_line(who.name)}." if claimed else "No task is ready.",
        claimed,
    )


def _loop(session: Session, action: Loop, who: Identity) -> Done:
    from decapod_git.commands.worker import crew, job
    from decapod_git.subsystems.todo import lessons

    added = events.Added(action.task_title, action.description, action.priority, action.tags)
    task_id = id_from(session.ledger.append(TODO, session.actor, added))
    claims.take(session, task_id, who)
    # A worker's own calls must not start another worker, whose calls would start a third.
    if not job.command_of(session.repo) or os.environ.get("DECAPOD_TASK_ID"):
        return f"Added {task_id}, claimed for {one_line(who.name)}. No worker ran.", [task_id]
    (worked,) = crew.Crew(session, who.name, job.Orders(), only=task_id).run(1)
    task = lookup.find(session.ledger, task_id)
    events_cited = [proof.attestation for proof in task.proofs] or [
        entry.id for entry in session.ledger.log(TODO, task_id)
    ][-1:]
    lesson = lessons.lesson(
        session.caller,
        task,
        job.account(task, worked),
        task.work.commit if task.work else None,
        events_cited,
    )
    if task.state != "verified":
        raise Fault(
            "not_verified", f"{task_id} was {worked.outcome}, not verified. The lesson is {lesson}."
        )
    return f"{task_id} is verified. The lesson is {lesson}.", [task_id]
