"""The todo.heartbeat operation."""

from typing import Annotated

from msgspec import Meta, Struct

from decapod_git.commands.reflexes import triggers
from decapod_git.errors import Step
from decapod_git.subsystems.declare import Reply, about
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.todo import claims, lookup, renewals
from decapod_git.subsystems.todo.model import HELD
from decapod_git.text import one_line, some

_MOST_OFFERED = 3


class Heartbeat(Struct):
    agent: str
    held_task_ids: list[str]
    claimed_task_ids: list[str]


def heartbeat(
    session: Session,
    *,
    autoclaim: Annotated[bool, about("Also claim ready tasks.")] = False,
    max_claims: Annotated[
        int, Meta(description="The most tasks to claim in this call.", ge=0, le=1000)
    ] = 1,
) -> Reply[Heartbeat]:
    """Say that you are alive, which keeps your leases. Every other command says so too."""
    triggers.fire_due(session)
    if renewals.are_unsent(session.ledger):
        session.home.pull_and_push()  # a sandbox may end the sender together with its command
    elif not autoclaim and lookup.held_by(session.ledger, session.actor):
        session.home.pull()  # a task may have been taken in another clone
    claimed = []
    if autoclaim:
        claimed = claims.take_ready(session, session.caller.identity, max_claims)
    held = [task.id for task in lookup.held_by(session.ledger, session.actor) if task.state in HELD]
    text = f"{one_line(session.actor)} holds {some(held) or 'no task'}."
    if claimed:
        text += f" Claimed now: {some(claimed)}."
    steps = [Step("start", "Make its workspace.", {"id": one}) for one in claimed[:_MOST_OFFERED]]
    return Reply(Heartbeat(session.actor, held, claimed), text, steps)
