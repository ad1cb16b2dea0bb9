"""The start operation: claim a task and make its workspace."""

import os
from contextlib import closing, suppress

from msgspec import Struct

from decapod_git import clock
from decapod_git.commands.hooks import ticket
from decapod_git.commands.sessions import open_session
from decapod_git.git import history
from decapod_git.ledger.events import Rejected
from decapod_git.reports import Report
from decapod_git.subsystems import fragments
from decapod_git.subsystems.caller.identity import Identity
from decapod_git.subsystems.context import capsule
from decapod_git.subsystems.declare import Reply, TaskId
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.todo import claims, lookup
from decapod_git.subsystems.todo.model import HELD, Task
from decapod_git.subsystems.workspace import making, worktrees
from decapod_git.subsystems.workspace.operations import steps_in
from decapod_git.subsystems.workspace.worktrees import LinkedWorktree, Workspace
from decapod_git.text import one_line


class Start(Struct):
    task: Task
    workspace: Workspace
    agent: str
    provisional: bool


def start(session: Session, id: TaskId | None = None) -> Reply[Start]:
    """Claim a task, by default the next ready one, and make its workspace."""
    claims.catch_up(session)
    task_id = None if id is None else lookup.find(session.ledger, id).id
    session.trunk.newest()  # fail before the claim if there is nothing to branch from
    who = session.caller.identity
    if who.anonymous:
        who = Identity(f"agent-{os.urandom(4).hex()}", False)
    task, place = _resume(session, task_id, who) or _claim(session, task_id, who)
    _warn_of_missing_dependencies(session, task, place)
    making.prepare(session, place)
    with closing(open_session(place.path, place.owner)) as inside:
        ticket.issue(inside.caller)
    provisional = claims.is_provisional(session.clone, task)
    applying = capsule.fill(session, op="agent.init", task=task).fragments
    text = f"Started {task.id}{' (provisional)' * provisional}: {one_line(task.title)}\n"
    text += "\n".join(
        [
            *fragments.pointers(applying),
            f"Work on {task.branch}, in",
            str(place.path),
        ]
    )
    return Reply(
        Start(task, place.described(), place.owner or who.name, provisional),
        text,
        steps_in(session.caller, place, task),
        report=Report(touched=[str(place.path)], fragments=applying),
    )


def _resume(
    session: Session, task_id: str | None, who: Identity
) -> tuple[Task, LinkedWorktree] | None:
    """Go on with a claim that the caller has: the one asked for, or one that has no workspace yet."""
    caller = session.caller.identity
    for task in lookup.held_by(session.ledger, caller.name):
        if task_id not in (None, task.id) or task.claim is None or task.lapsed(clock.now()):
            continue
        place = worktrees.of_task(session.repo, task)
        if task_id is None and (
            task.state not in HELD or task.escalation or (place and place.owner == caller.name)
        ):
            continue
        if not caller.anonymous or (
            session.caller.marker and session.caller.marker.task == task.id
        ):
            return making.for_task(session, task, caller)
        if task.branch is None:
            with suppress(Rejected):  # another agent with this e-mail address adopted it first
                return making.for_task(session, task, who)
    return None


def _claim(session: Session, task_id: str | None, who: Identity) -> tuple[Task, LinkedWorktree]:
    won = claims.take(
        session, task_id, who, lambda task: making.attempt_for(session.caller, task, who.name)
    )
    if won is None:
        raise claims.nothing_ready(session.ledger)
    # A dependency may have landed since we looked at the trunk, and be the very reason why this task was ready.
    session.clone.reread_trunk()
    landings = [
        other.landed_commit
        for other in lookup.load(session.ledger, won.task.depends_on)
        if other.landed_commit
    ]
    if not all(map(session.trunk.contains, landings)):
        session.home.pull(trunk=True)
    return making.for_task(session, won.task, who)


def _warn_of_missing_dependencies(session: Session, task: Task, place: LinkedWorktree) -> None:
    for other in lookup.load(session.ledger, task.depends_on):
        if other.landed_commit and not history.is_ancestor(
            session.repo, other.landed_commit, place.worktree.head or ""
        ):
            session.notes.add(
                f"{other.id} has landed, but this workspace lacks it. "
                "Once whoever landed it has pushed, run `git decapod workspace update`."
            )
