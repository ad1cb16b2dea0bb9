"""pre-receive: the barrier on the remote. It has no override."""

from collections.abc import Sequence

from decapod_git.commands.hooks.updates import Update
from decapod_git.errors import BadInput, Refusal, Step
from decapod_git.git import branches
from decapod_git.judge import pushes
from decapod_git.ledger.receiving import check_update
from decapod_git.ledger.stream import PREFIX
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.policy.trunk import has_policy
from decapod_git.subsystems.session import Session

_SYNC = Step(
    "sync", "Exchange proofs with this remote, which sees only those that were sent to it."
)


def _check_stream(clone: Clone, update: Update) -> None:
    if update.old != clone.ledger.refs.get(update.ref):
        message = f"{update.ref} has moved: stale info."
        raise Refusal("store_boundary_violation", message, "Sync again.", [_SYNC], kind="conflict")
    if problem := check_update(clone.ledger, clone.streams(), *update):
        message = f"{update.ref} is refused: {problem}."
        raise Refusal("store_boundary_violation", message, "Change it only by sync.", [_SYNC])


def _check_protected(session: Session, branch: str, update: Update) -> None:
    # A branch that has a policy is judged by it, whatever another branch has let in.
    accepted = None
    if not has_policy(session.repo, update.old):
        accepted = session.trunk.local
    judged = pushes.Pushes(session.clone, session.actor, session.notes)
    try:
        if finding := judged.to_protected(branch, update.old, update.new, accepted):
            raise finding.refusal()
    except (Refusal, BadInput) as error:
        error.message = f"{branch} is not updated. {error.message}"
        error.steps = [step for step in error.steps if step.op != "sync"]
        error.steps.append(_SYNC)
        raise


def check(session: Session, received: Sequence[Update]) -> None:
    streams = [update for update in received if update.ref.startswith(PREFIX)]
    for update in streams:
        _check_stream(session.clone, update)
    # Proofs that come in the same push are not behind their refs yet.
    session.ledger.assume({update.ref: update.new for update in streams if update.new})
    for update in received:
        branch = branches.name_of(update.ref)
        if branch and pushes.is_protected(session.clone, branch, update.old):
            _check_protected(session, branch, update)
