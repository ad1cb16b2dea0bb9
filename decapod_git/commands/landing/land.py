"""The land operation."""

from typing import Annotated

from msgspec import Struct

from decapod_git.commands import guidance
from decapod_git.commands.landing import (
    attempt,
    divergence,
    proving,
    queue,
    trunk_move,
    turns,
    verified,
)
from decapod_git.commands.landing import set_aside as setting_aside
from decapod_git.commands.landing import work as landing_work
from decapod_git.commands.landing.attempt import Landed
from decapod_git.commands.landing.queue import Ticket
from decapod_git.commands.landing.work import Work
from decapod_git.commands.runs import launching, records, waiting
from decapod_git.commands.runs.records import Run
from decapod_git.errors import BadInput, Refusal, reporting
from decapod_git.git import history
from decapod_git.reports import Report
from decapod_git.subsystems.caller import marker
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.declare import MOST_TEXT, Detach, Reply, about
from decapod_git.subsystems.proof import render
from decapod_git.subsystems.proof.model import GateResult
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.setup import hooks
from decapod_git.subsystems.todo import landed, lookup
from decapod_git.subsystems.todo.model import Task
from decapod_git.subsystems.workspace import pushing, worktrees
from decapod_git.subsystems.workspace.targets import Target
from decapod_git.text import some


class Landing(Struct):
    """`commit` is the trunk's tip. With a `run`, nothing has landed yet."""

    task: Task | None
    commit: str
    unblocked: list[str]
    gates: list[GateResult]
    pushed: bool
    set_aside: setting_aside.SetAside | None = None
    run: Run | None = None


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
        str, about("The message of the merge or squash commit, if one is made.", most=MOST_TEXT)
    ]
    | None = None,
    set_aside: Annotated[
        bool,
        about(
            "Land nothing. If the local and the remote trunk have diverged, keep the local "
            "commits on a branch, follow the remote, and return their tasks to their holders."
        ),
    ] = False,
    detach: Detach = False,
) -> Reply[Landing]:
    """Merge into the trunk. The merged tree is proven first, together with others that wait.
    Where work lands by pull request, use `workspace publish` instead."""
    hooks.reinstate(session.repo, session.notes)
    report = Report(notes=trunk_move.mend(session.repo, wait=True))
    if set_aside:
        if id is not None or push or merged_as or message or detach:
            problem = "--set-aside is about the whole trunk, and takes no id and no other flag."
            raise BadInput("not_applicable", problem, [divergence.SET_ASIDE])
        return _set_aside(session, report)
    remote = session.repo.trunk_remote if push else None
    if push and remote is None:
        report.notes.append("There is no remote, so nothing was pushed.")
    if message and session.trunk.rules.policy.merge == "rebase":
        report.notes.append(
            "Rebased commits keep their messages. --message is only for those that a conflict "
            "folds into one."
        )
    if merged_as and detach:
        raise BadInput("not_applicable", "--merged-as runs no gate, so it cannot be detached.")
    if merged_as:
        task = _target(session, id, remote).task
        return _record_amended(session, task, session.clone.commit(merged_as))

    if detach:
        return _detach(session, _target(session, id, remote), report, push=push, message=message)

    # The place is taken first, so that the head of the queue knows that someone is coming.
    with queue.joined(session.repo) as ticket:
        target = _target(session, id, remote)
        with reporting(report):
            work = landing_work.of(session, target, push=push, message=message)
            before = session.trunk.local
            outcome = _land(session, ticket, work, remote, report)
    with reporting(report):
        is_new = bool(outcome.results) or outcome.commit != before
        return _finish(session, work, outcome, report, pushed=remote is not None, is_new=is_new)


def _detach(
    session: Session, target: Target, report: Report, *, push: bool, message: str | None
) -> Reply[Landing]:
    with reporting(report):
        work = landing_work.of(session, target, push=push, message=message)
    params = launching.given({"id": work.name, "push": push, "message": message})
    request = launching.Request("land", work.name, work.commit, params)
    trunk = session.trunk.newest()
    reply = launching.detach(
        session, request, lambda run: Landing(work.task, trunk, [], [], False, run=run)
    )
    reply.report = reply.report or report  # a run that has ended made the same notes itself
    return reply


def _set_aside(session: Session, report: Report) -> Reply[Landing]:
    with reporting(report):
        outcome = setting_aside.run(session, report)
    result = Landing(None, session.trunk.newest(), [], [], False, outcome)
    text = setting_aside.text(session.clone, outcome)
    return Reply(result, text, setting_aside.steps(session, outcome), report=report)


def _target(session: Session, given: str | None, remote: str | None) -> Target:
    attempt.fetch(session.home, remote)
    landed.notice(session.caller)
    target = verified.target(session.caller, given)
    if target.task and target.task.state != "verified":
        for record in records.of(session.repo, "done", target.task.id):
            if record.is_live:
                raise waiting.still_running(record)
    return target


def _land(
    session: Session, ticket: Ticket, work: Work, remote: str | None, report: Report
) -> Landed:
    trunk = session.trunk
    is_all_done = work.has_landed and work.commit == trunk.local
    if is_all_done and len(trunk.newest_tips) == 1 and (not remote or trunk.remote == trunk.local):
        return Landed(work.commit, [])
    try:
        outcome = turns.land(session, ticket, work, remote, report)
    except Refusal as refusal:
        divergence.offer_way_out(session.clone, refusal)
        raise
    if outcome.own_commit:
        report.notes += outcome.notes
        report.notes += proving.note_on_gates_not_run(session.caller, work, outcome.commit)
        render.add_results(report, outcome.results)
    return outcome


def _let_plain_push_send_the_trunk(clone: Clone, task: Task) -> None:
    linked = worktrees.of_task(clone.repo, task)
    if linked and task.branch:
        pushing.send_trunk_from(clone.repo, task.branch, clone.trunk.name)
        marker.void_ticket(linked.worktree.git_dir)  # the next commit there has to undo that


def _finish(
    session: Session, work: Work, outcome: Landed, report: Report, *, pushed: bool, is_new: bool
) -> Reply[Landing]:
    session.clone.reread_trunk()
    if work.task and not work.task.landed:
        landed.record(session.caller, [(work.task, outcome.own_commit or outcome.commit)])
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
