"""The reflex.run operation."""

from typing import Annotated

from msgspec import Meta, Struct

from decapod_git.commands.reflexes import firing
from decapod_git.commands.reflexes.firing import Fired
from decapod_git.errors import BadInput, Step
from decapod_git.subsystems.declare import Reply, about
from decapod_git.subsystems.reflex import stream
from decapod_git.subsystems.reflex.configs import TriggerType
from decapod_git.subsystems.reflex.operations import ReflexId, Scope, find
from decapod_git.subsystems.reflex.stream import REFLEX
from decapod_git.subsystems.session import Session


class Results(Struct):
    results: list[Fired]


def run(
    session: Session,
    id: ReflexId | None = None,
    *,
    trigger: Annotated[TriggerType, about("Only those with this trigger.")] | None = None,
    trigger_type: Annotated[TriggerType, about("The same as --trigger.")] | None = None,
    scope: Scope | None = None,
    limit: Annotated[
        int, Meta(description="The most reflexes to fire; 0 for all.", ge=0, le=10**9)
    ] = 0,
    dry_run: Annotated[bool, about("Say which would fire, and change nothing.")] = False,
    force: Annotated[bool, about("Fire even those that are not due.")] = False,
) -> Reply[Results]:
    """Fire the `human` reflexes, and the others that are due.

    One that fails does not stop the rest.
    """
    if trigger and trigger_type and trigger != trigger_type:
        raise BadInput(
            "bad_params", "--trigger and --trigger-type are one thing; give one of them."
        )
    if not dry_run:
        session.home.pull(trunk=True)
    if id is None:
        candidates = stream.every(session.ledger.state(REFLEX))
    else:
        candidates = [find(session.ledger, id)]
    chosen = candidates
    if wanted_trigger := trigger or trigger_type:
        chosen = [reflex for reflex in chosen if reflex.trigger_type == wanted_trigger]
    if scope is not None:
        chosen = [reflex for reflex in chosen if reflex.scope == scope]
    results = firing.fire(session, chosen, limit, force=force, dry_run=dry_run)
    if results:
        text = "\n".join(str(fired) for fired in results)
    elif id and candidates[0].status == "paused":
        text = "It is paused."
    else:
        text = "No reflex is due."
    return Reply(Results(results), text, [Step("status", "See where things stand.")])
