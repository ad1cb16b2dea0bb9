"""What the operations that change the graph have in common."""

from typing import Annotated

from decapod_git.errors import BadInput, Step
from decapod_git.ledger.events import Event
from decapod_git.subsystems.declare import Reply, about
from decapod_git.subsystems.federation import render
from decapod_git.subsystems.federation.render import OneNode
from decapod_git.subsystems.federation.stores import Store
from decapod_git.subsystems.federation.stream import FEDERATION
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.sharing import home

Personal = Annotated[
    bool, about("In your personal store, which all your repositories see and none syncs.")
]


def author(session: Session) -> str:
    try:
        return session.actor
    except BadInput as error:
        if error.code != "not_a_repository":
            raise
        return session.named_agent or "anonymous"


def reply(
    session: Session, store: Store, node_id: str, text: str, *, urgent: bool = False
) -> Reply[OneNode]:
    """An `urgent` change is pushed at once, before another clone lands what it forbids."""
    is_shared = not store.personal and session.home
    steps = (
        [Step("sync", "Let the other clones know.")]
        if is_shared and not (urgent and home.push(session))
        else []
    )
    steps.append(
        Step(
            "federation.show",
            "See it.",
            {"id": node_id} | ({"user": True} if store.personal else {}),
        )
    )
    return Reply(
        OneNode(render.one(session, store, node_id)), text + " (personal)" * store.personal, steps
    )


def record(session: Session, store: Store, event: Event) -> str:
    return store.ledger.append(FEDERATION, author(session), event)
