"""The land operation."""

import random
import time
from typing import Annotated

from msgspec import Struct

from decapod_git.commands import guidance
from decapod_git.commands.landing import attempt, trunk_move, verified
from decapod_git.commands.landing import work as landing_work
from decapod_git.commands.landing.attempt import Landed
from decapod_git.commands.landing.work import Work
from decapod_git.errors import BadInput, Fault, reporting
from decapod_git.git import history
from decapod_git.reports import Report
from decapod_git.subsystems.caller import marker
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.declare import MOST_TEXT, Reply, about
from decapod_git.subsystems.proof import render
from decapod_git.subsystems.proof.model import GateResult
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.setup import hooks
from decapod_git.subsystems.sharing.home import Home
from decapod_git.subsystems.todo import landed, lookup
from decapod_git.subsystems.todo.model import Task
from decapod_git.subsystems.workspace import pushing, worktrees
from decapod_git.text import some

_ATTEMPTS = 40
_MOST_PAUSE_SECONDS = 10


class Landing(Struct):
    task: Task | None
    commit: str
    unblocked: list[str]
    gates: list[GateResult]
    pushed: bool


def land(
    session: Session,
    id: Annotated[
        str, about("A verified task, or a branch or commit; by default the one here.", most=2000)
    ]
    | None = None,
    *,
    push: Annotated[
        bool, about("Also push the trunk, starting again if the remote's has moved.")
    ] = False,
    merged_as: Annotated[
        str,
        about(
            "Merge nothing; record that this trunk commit is the task's work, "
            "as amended on a forge.",
            most=2000,
        ),
    ]
    | None = None,
    message: Annotated[
        str, about("The message of the merge commit, if one is needed.", most=MOST_TEXT)
    ]
    | None = None,
) -> Reply[Landing]:
    """Merge into the trunk. The merged tree is proven first."""
    hooks.reinstate(session.repo, session.notes)
    report = Report(notes=trunk_move.mend(session.repo, wait=True))
    remote = session.repo.trunk_remote if push else None
    if push and remote is None:
        report.notes.append("There is no remote, so nothing was pushed.")
    _fetch(session.home, remote)
    landed.notice(session.caller)
    target = verified.target(session.caller, id)
    if merged_as:
        return _record_amended(session, target.task, session.clone.commit(merged_as))

    with reporting(report):
        work = landing_work.of(session, target, push=push, message=message)
        outcome = _until_the_trunk_holds_still(session, work, remote, report)
        return _finish(session, work, outcome, report, pushed=remote is not None)


def _fetch(home: Home, remote: str | None) -> None:
    """A push has to know the remote's trunk, so it fails if that cannot be fetched."""
    if remote:
        home.pull()
        home.fetch_trunk()
    else:
        home.pull(trunk=True)


def _until_the_trunk_holds_still(
    session: Session, work: Work, remote: str | None, report: Report
) -> Landed:
    for tries in range(1, _ATTEMPTS + 1):
        began = time.monotonic()
        if outcome := attempt.land_once(session, work, remote, report):
            return outcome
        # Rivals that all try again at once would all prove a merge of which only one can land.
        longest_pause = min(_MOST_PAUSE_SECONDS, (time.monotonic() - began) * tries)
        time.sleep(random.uniform(0, longest_pause))
        session.clone.reread_trunk()
        if remote:
            _fetch(session.home, remote)
    message = f"{session.trunk.name} moved {_ATTEMPTS} times while this was being proven."
    raise Fault("trunk_busy", message, [work.retry])


def _let_plain_push_send_the_trunk(clone: Clone, task: Task) -> None:
    linked = worktrees.of_task(clone.repo, task)
    if linked and task.branch:
        pushing.send_trunk_from(clone.repo, task.branch, clone.trunk.name)
        marker.void_ticket(linked.worktree.git_dir)  # the next commit there has to undo that


def _finish(
    session: Session, work: Work, outcome: Landed, report: Report, *, pushed: bool
) -> Reply[Landing]:
    is_new = bool(outcome.results) or session.trunk.local != outcome.commit
    session.clone.reread_trunk()
    if work.task and not work.task.landed:
        landed.record(session.caller, [(work.task, outcome.commit)])
    landed.notice(session.caller)
    session.home.push()

    result = Landing(None, outcome.commit, [], outcome.results, pushed)
    if work.task:
        result.task = lookup.find(session.ledger, work.task.id)
        result.unblocked = lookup.unblocked_by(session.ledger, work.task.id)
        _let_plain_push_send_the_trunk(session.clone, result.task)

    verb = "Landed" if is_new else "Nothing new to land from"
    where = f"{session.trunk.name} is at {outcome.commit[:12]}"
    if pushed:
        where += ", pushed"
    lines = [render.line(one) for one in outcome.results]
    lines.append(f"{verb} {work.name}: {where}.")
    if result.unblocked:
        lines.append(f"Now ready: {some(result.unblocked)}")
    steps = guidance.after_landing(session.caller, session.home, result.task)
    return Reply(result, "\n".join(lines), steps, report=report)


def _could_be_the_work(clone: Clone, task: Task, commit: str) -> bool:
    repo = clone.repo
    work = task.work
    assert work
    if not clone.trunk.contains(commit):
        return False
    if work.base and history.is_ancestor(repo, commit, work.base):
        return False
    parents = repo.objects.commit(commit).parents
    first_parent = parents[0] if parents else None
    touched = {file.path for file in history.changes(repo, first_parent, commit)}
    if repo.objects.has_commit(work.commit):
        touched &= {file.path for file in history.changes(repo, work.base, work.commit)}
    return bool(touched)


def _record_amended(session: Session, task: Task | None, commit: str) -> Reply[Landing]:
    """No comparison recognises work that was edited on its way in, so the caller names it."""
    if task is None or task.state != "verified" or task.work is None:
        raise BadInput("not_applicable", "--merged-as is for a verified task.")
    if not _could_be_the_work(session.clone, task, commit):
        raise BadInput(
            "not_applicable",
            f"{commit[:12]} is not a commit of the trunk, since {task.id} began, "
            "that changes any of its files.",
        )
    landed.record(session.caller, [(task, commit)])
    session.home.push()
    unblocked = lookup.unblocked_by(session.ledger, task.id)
    result = Landing(lookup.find(session.ledger, task.id), commit, unblocked, [], False)
    text = f"Recorded that {task.id} landed as {commit[:12]}."
    return Reply(result, text, guidance.after_landing(session.caller, session.home, task))
