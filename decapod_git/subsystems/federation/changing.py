"""What the operations that change the graph have in common."""

from typing import Annotated

from decapod_git.errors import BadInput, Step
from decapod_git.ledger.events import Event
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.declare import Reply, about
from decapod_git.subsystems.federation import render
from decapod_git.subsystems.federation.render import OneNode
from decapod_git.subsystems.federation.stores import Store
from decapod_git.subsystems.federation.stream import FEDERATION
from decapod_git.subsystems.session import Session

Personal = Annotated[
    bool, about("In your personal store, which all your repositories see and none syncs.")
]


def author(caller: Caller) -> str:
    try:
        return caller.name
    except BadInput as error:
        if error.code != "not_a_repository":
            raise
        return caller.named_agent or "anonymous"


def reply(
    session: Session, store: Store, node_id: str, text: str, *, urgent: bool = False
) -> Reply[OneNode]:
    """An `urgent` change is pushed at once, before another clone lands what it forbids."""
    is_shared = not store.personal and session.repo.home
    steps = (
        [Step("sync", "Let the other clones know.")]
        if is_shared and not (urgent and session.home.push())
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


def record(caller: Caller, store: Store, event: Event) -> str:
    return store.ledger.append(FEDERATION, author(caller), event)
