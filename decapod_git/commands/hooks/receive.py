"""pre-receive: the barrier on the remote. It has no override."""

from collections.abc import Sequence

from decapod_git.commands.hooks import updates
from decapod_git.commands.hooks.updates import Update
from decapod_git.errors import BadInput, Refusal, Step
from decapod_git.git import branches
from decapod_git.ledger.stream import PREFIX
from decapod_git.ledger.sync import check_update
from decapod_git.subsystems.policy.trunk import has_policy
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.streams import STREAMS

_SYNC = Step(
    "sync", "Exchange proofs with this remote, which sees only those that were sent to it."
)


def check(session: Session, received: Sequence[Update]) -> None:
    ours = [one for one in received if one.ref.startswith(PREFIX)]
    for one in ours:
        if one.old != session.ledger.refs.get(one.ref):
            raise Refusal(
                "store_boundary_violation",
                f"{one.ref} has moved: stale info.",
                "Sync again.",
                [_SYNC],
                kind="conflict",
            )
        if problem := check_update(session.ledger, STREAMS, *one):
            raise Refusal(
                "store_boundary_violation",
                f"{one.ref} is refused: {problem}.",
                "Change it only by sync.",
                [_SYNC],
            )
    # Proofs that come in the same push are not behind their refs yet.
    session.ledger.assume({one.ref: one.new for one in ours if one.new})
    for one in received:
        branch = branches.name_of(one.ref)
        if branch and updates.is_protected(session, branch, one.old):
            try:
                # A branch that has a policy is judged by it, whatever another branch has let in.
                accepted = None if has_policy(session.repo, one.old) else session.trunk.local
                updates.check_protected(session, branch, one.old, one.new, accepted)
            except (Refusal, BadInput) as error:
                error.message = f"{branch} is not updated. {error.message}"
                error.steps = [*(step for step in error.steps if step.op != "sync"), _SYNC]
                raise
