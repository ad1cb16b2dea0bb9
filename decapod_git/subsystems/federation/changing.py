"""What the operations that change the graph have in common."""

from collections.abc import Sequence
from typing import Annotated

from decapod_git.errors import BadInput, Step
from decapod_git.ledger.events import Event
from decapod_git.reports import Report
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.declare import Reply, about
from decapod_git.subsystems.federation import render
from decapod_git.subsystems.federation.render import OneNode
from decapod_git.subsystems.federation.stores import Store
from decapod_git.subsystems.federation.stream import FEDERATION
from decapod_git.subsystems.sharing.home import Home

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
    clone: Clone,
    home: Home,
    store: Store,
    node_id: str,
    text: str,
    *,
    urgent: bool = False,
    notes: Sequence[str] = (),
) -> Reply[OneNode]:
    """The answer to a change of a node.

    An `urgent` change is pushed at once, before another clone lands what it forbids.
    """
    steps = []
    params: dict[str, object] = {"id": node_id}
    if store.personal:
        params["user"] = True
        text += " (personal)"
    elif clone.repo.home:
        is_pushed = False
        if urgent:
            is_pushed = home.push()
        if not is_pushed:
            steps.append(Step("sync", "Let the other clones know."))
    steps.append(Step("federation.show", "See it.", params))
    node = render.one(clone, store, node_id)
    return Reply(OneNode(node), text, steps, report=Report(notes=list(notes)))


def record(caller: Caller, store: Store, event: Event) -> str:
    return store.ledger.append(FEDERATION, author(caller), event)
