"""One try at a landing: merge, prove what the merge made, and only then move the trunk."""

from contextlib import suppress
from typing import NamedTuple

from decapod_git.commands import by_pull_request
from decapod_git.commands.landing import batch_size, copies, merging, proving, trunk_move, verified
from decapod_git.commands.landing.work import Work, steps_to_update, with_a_message
from decapod_git.errors import Refusal, Step
from decapod_git.git import branches, history, transport
from decapod_git.reports import Report
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.policy.trunk import Trunk
from decapod_git.subsystems.proof.model import GateResult
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.setup import silenced
from decapod_git.subsystems.sharing.home import Home
from decapod_git.subsystems.todo import lookup


class Landed(NamedTuple):
    """The trunk is at `commit`. In a batch, the work came in with `own_commit`."""

    commit: str
    results: list[GateResult]
    own_commit: str | None = None
    notes: list[str] = []


def fetch(home: Home, remote: str | None) -> None:
    """A push has to know the remote's trunk, so it fails if that cannot be fetched."""
    if remote:
        home.pull()
        home.fetch_trunk()
    else:
        home.pull(trunk=True)


def _needs_proof(trunk: Trunk, work: Work, merged: str) -> bool:
    if merged == trunk.remote:
        return False
    if merged != trunk.local:
        return True
    # `land` of the trunk itself proves whatever reached it by other ways.
    return work.task is None and work.branch == trunk.name and trunk.remote is not None


def _began_on_a_rebased_commit(session: Session, work: Work, merged: str) -> bool:
    """The server then lacks what it needs to find the task's evidence."""
    if work.task is None or work.task.work is None or work.task.work.base is None:
        return False
    if work.has_landed or not merging.is_linear(session.clone):
        return False
    return not history.is_ancestor(session.repo, work.task.work.base, merged)


def _steps_to_begin_on_the_remote(session: Session, work: Work) -> list[Step]:
    trunk = session.trunk
    if len(trunk.newest_tips) == 1:
        return steps_to_update(session.caller, work)
    return [Step("land", "Push the earlier landings first.", {"id": trunk.name, "push": True})]


def _push(session: Session, work: Work, remote: str, merged: str) -> bool:
    """False if the remote's trunk has moved."""
    trunk = session.trunk
    session.home.push()
    if work.task:  # that exchange may have brought a reviewer's no
        verified.require_not_sent_back(session.caller, lookup.find(session.ledger, work.task.id))
    try:
        silenced.push_branch(session.repo, remote, merged, trunk.name)
    except transport.PushRefused as refused:
        session.home.fetch_trunk()
        if refused.raced or session.trunk.remote != trunk.remote:
            return False
        steps = [by_pull_request.publish_step(session.clone, {"id": work.name})]
        is_worded_here = trunk.rules.policy.merge != "rebase"
        if is_worded_here and merged not in (work.commit, trunk.local):  # it may mind our message
            steps.append(with_a_message(work))
        if _began_on_a_rebased_commit(session, work, merged):
            steps[:0] = _steps_to_begin_on_the_remote(session, work)
        raise Refusal(
            "verification_required",
            f"{refused.message}\nThe local {trunk.name} was not moved.",
            "Meet the remote's conditions.",
            steps,
            kind="protected_branch",
        ) from None
    return True


def _catch_up_with(caller: Caller, work: Work, pushed: str) -> None:
    """Another landing has moved the local trunk since; it may still be behind what we pushed."""
    caller.clone.reread_trunk()
    trunk = caller.clone.trunk
    if trunk.local and history.is_ancestor(caller.clone.repo, trunk.local, pushed):
        with suppress(Refusal):
            trunk_move.advance(caller, trunk.name, trunk.local, pushed, work.retry)


def land_once(session: Session, work: Work, remote: str | None, report: Report) -> Landed | None:
    """None if the trunk moved meanwhile."""
    trunk = session.trunk
    joined = merging.with_trunk(session.caller, work)
    merged = joined.commit
    results = []
    if _needs_proof(trunk, work, merged):
        results = proving.prove(session, work, joined, report, pushing=remote is not None)
    if not move_trunk(session, work, merged, remote, report):
        return None
    if results:
        batch_size.remember(session.repo, batch_size.LANDED)
    return Landed(merged, results)


def move_trunk(
    session: Session, work: Work, merged: str, remote: str | None, report: Report
) -> bool:
    """The remote's first, if there is one to push to. False if the trunk has moved meanwhile."""
    trunk = session.trunk
    if remote and merged != trunk.remote and not _push(session, work, remote, merged):
        return False
    if merged == trunk.local:
        return True

    try:
        moved = trunk_move.advance(session.caller, trunk.name, trunk.local, merged, work.retry)
    except Refusal as refusal:
        if remote is None:
            raise
        stays = f"It is pushed, but the local {trunk.name} stays behind."
        report.notes.append(f"{stays} {refusal.message}")
        return True
    if moved:
        report.touched.append(branches.HEADS + trunk.name)
        copies.follow(session.caller, trunk.local, merged)
    elif remote:
        _catch_up_with(session.caller, work, merged)
    return moved or remote is not None
