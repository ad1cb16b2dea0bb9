"""Choosing the changes of a batch: each is merged onto the one before, and judged as if alone."""

import os
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from decapod_git.commands.landing import (
    merging,
    proving,
)
from decapod_git.commands.landing.queue import Request, Ticket
from decapod_git.commands.landing.work import Work
from decapod_git.commands.sessions import open_session
from decapod_git.errors import DecapodError, Step
from decapod_git.judge.case import Case, Destination
from decapod_git.judge.verdict import judge
from decapod_git.subsystems.proof import plan
from decapod_git.subsystems.proof.change import Change
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.todo import lookup


class Member(NamedTuple):
    """`case` is about this change alone, as merged onto those before it."""

    ticket: Ticket
    work: Work
    case: Case

    @property
    def commit(self) -> str:
        return self.case.change.commit


def _work_of(session: Session, request: Request) -> Work | None:
    """None if it is no longer the verified work that was asked for."""
    task = None
    if request.task:
        task = lookup.get(session.ledger, request.task)
        if task is None or task.landed or task.state != "verified" or task.work is None:
            return None
        if task.work.tree != session.repo.tree_of(request.commit):
            return None
    return Work(
        name=request.name,
        commit=request.commit,
        branch=request.branch,
        task=task,
        has_landed=False,
        retry=Step("land", "Land it again.", {"id": request.name}),
        message=request.message,
        author=request.author,
    )


def _merged(session: Session, request: Request, work: Work, tip: str) -> str:
    """It is made where its lander is, since a commit-msg hook may read the branch or its files."""
    folder = Path(os.fsdecode(request.folder))
    if folder == session.repo.path:
        return merging.onto(session.caller, work, tip)
    with closing(open_session(folder, request.asker)) as theirs:
        return merging.onto(theirs.caller, work, tip)


def _member(session: Session, ticket: Ticket, request: Request, tip: str) -> Member | None:
    """None if it has to land alone, or be refused."""
    work = _work_of(session, request)
    if work is None:
        return None
    task = work.task
    has_gates_to_run = task is not None and bool(task.gates) and request.runs_task_gates
    if task and has_gates_to_run and not proving.may_run_gates_of(session.caller, task):
        return None
    try:
        merged = _merged(session, request, work, tip)
        originals = merging.originals(session.clone, [work])
        change = Change(session.clone, merged, tip, originals=originals)
        case = Case(
            change,
            Destination.PROTECTED_BRANCH,
            request.asker,
            task,
            is_merge=True,
            runs_task_gates=has_gates_to_run,
            local_tip=tip,
        )
        if change.is_empty or judge(case).obstacle:
            return None
    except DecapodError:
        return None
    return Member(ticket, work, case)


def _pinned_paths(member: Member) -> set[str]:
    checks = [check for check in member.case.checks if check.kind == "pinned"]
    return {file.path for check in checks for file in check.overlay}


def _could_silence(member: Member, earlier: list[Member]) -> bool:
    """A batch's pinned run lacks the tests that its changes bring, so it would not show that."""
    own = _pinned_paths(member)
    if not own:
        return False
    theirs = {path for one in earlier for path in _pinned_paths(one)}
    return bool(theirs) and any(path in theirs or not plan.has_a_tests_name(path) for path in own)


def lined_up(session: Session, waiting: list[tuple[Ticket, Request]]) -> list[Member]:
    """As many as are worth a run: half of them, if some together are known to fail."""
    tip = session.trunk.newest()
    members: list[Member] = []
    for ticket, request in waiting:
        member = _member(session, ticket, request, tip)
        if member is None and not members:
            return []
        if member is None:
            continue
        if member.case.change.policy_edit:  # those behind it are judged by the new one
            break
        if _could_silence(member, members):
            continue
        members.append(member)
        if proving.has_failed(member.case):
            return members[: len(members) // 2]
        tip = member.commit
    return members
