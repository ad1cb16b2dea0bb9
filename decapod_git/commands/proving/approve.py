"""The approve operation, which is a person's act."""

import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated

from msgspec import Struct

from decapod_git import clock
from decapod_git.commands.proving import broken_tests, grading, lifting, pinned_paths, waivers
from decapod_git.errors import BadInput, Refusal, Step
from decapod_git.git import history
from decapod_git.git.history import FileChange
from decapod_git.judge.case import Case, Destination
from decapod_git.judge.rules import decisions
from decapod_git.judge.rules.sent_back import Unanswered
from decapod_git.ledger.store import Ledger
from decapod_git.reports import Notes
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.declare import Base, KeyFile, Reason, Reply, about
from decapod_git.subsystems.federation.rules import Breach
from decapod_git.subsystems.policy.model import Signer
from decapod_git.subsystems.proof import signing
from decapod_git.subsystems.proof.approvals import stored_name
from decapod_git.subsystems.proof.change import Change, against, of_task
from decapod_git.subsystems.proof.model import (
    Approval,
    ApprovedFile,
    entries_for_paths,
    statement_of_approval,
)
from decapod_git.subsystems.proof.stream import PROOFS, Approved
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.sharing.home import Home
from decapod_git.subsystems.todo import events, lookup
from decapod_git.subsystems.todo.model import Task
from decapod_git.subsystems.todo.render import evidence_lines
from decapod_git.subsystems.todo.stream import TODO
from decapod_git.subsystems.workspace import steps as workspace_steps
from decapod_git.subsystems.workspace import targets
from decapod_git.subsystems.workspace.targets import Target
from decapod_git.text import printable, required, some


class ApprovalResult(Struct):
    id: str
    approval: Approval
    signed: bool


Paths = Annotated[
    list[Annotated[str, about("A glob.", most=2000)]],
    about("A glob, from the top, of pinned files that the task may change.", most=100),
]


def approve(
    session: Session,
    id: Annotated[str, about("A task, or a commit.", most=2000)],
    *,
    reason: Reason,
    paths: Paths | None = None,
    base: Base | None = None,
    sign: KeyFile | None = None,
) -> Reply[ApprovalResult]:
    """For people: approve a change to guarded or pinned files as they are now,
    its break with a decision, its lack of a test, or work that was sent back.

    With --paths, let a task change those pinned files, before the work is done.
    It needs a terminal, or --sign.
    """
    required(reason, "The reason")
    if paths and base:
        raise BadInput("bad_params", "--paths holds on every branch, so it takes no --base.")
    session.home.pull(trunk=True)
    key = session.caller.path(sign) if sign else None
    if paths:
        return _approve_paths(session, id, paths, reason, key)

    target = targets.find(session.caller, id)
    try:
        change = _change_of(session.clone, session.home, target, base)
    except BadInput as error:
        unseen = lifting.unseen(target.task) if target.task else []
        if error.code != "unknown_revision" or base or not unseen:
            raise
        return _lift_unseen(session, unseen, reason, key)
    files = _approvable_files(change)
    retired = decisions.retirements(change, session.notes)
    waiver = waivers.asked_for(change, target.task, session.actor)
    case = Case(change, Destination.VERIFIED, session.actor, target.task)
    lifted = lifting.asked_for(case)
    if not files and not retired and not waiver and not lifted:
        message = f"{change.commit[:12]} has nothing in it that needs an approval."
        raise BadInput("nothing_to_approve", message)
    description = _description(case, files, retired)
    if waiver:
        description += f"\n{waiver.text}"
        files.append(waiver.entry)
    if lifted:
        description += f"\n{lifting.description(lifted)}"
        files += lifting.entries(lifted)
    approver = _ask(session.caller, session.notes, change, description, key)

    files += retired
    listed = [ApprovedFile(stored_name(file.path), file.old, file.new) for file in files]
    approval = Approval(
        approver, clock.now(), reason, change.commit, change.tree, change.base, listed
    )
    result = _record(session.ledger, approval, key)
    waiting = _end_the_wait(session.ledger, approval)
    waiting += lifting.tell_tasks(session.ledger, approval, lifted)
    session.home.push()
    return _answer(session.caller, result, waiting)


def _lift_unseen(
    session: Session, lifted: Sequence[Unanswered], reason: str, key: Path | None
) -> Reply[ApprovalResult]:
    """Work can be sent back from a clone that lacks its commits, so that can be undone there."""
    tip = session.trunk.newest()
    trunk = Change(session.clone, tip, tip)
    approver = _ask(session.caller, session.notes, trunk, lifting.description(lifted), key)
    work = lifted[0].request
    listed = [ApprovedFile(file.path, file.old, file.new) for file in lifting.entries(lifted)]
    approval = Approval(approver, clock.now(), reason, work.commit, work.tree, work.base, listed)
    result = _record(session.ledger, approval, key)
    waiting = lifting.tell_tasks(session.ledger, approval, lifted)
    session.home.push()
    return _answer(session.caller, result, waiting)


def _answer(
    caller: Caller, result: ApprovalResult, waiting: Sequence[Task]
) -> Reply[ApprovalResult]:
    paths = list(dict.fromkeys(file.path for file in result.approval.files))
    lines = [f"Approved {some(paths)} as in {result.approval.commit[:12]}."]
    steps = []
    for task in waiting:
        lines.append(f"{task.id} can go on with `git decapod done`, in its workspace.")
        steps += workspace_steps.in_workspace_of(caller, task, "done", "Prove it.")
    steps.append(Step("review", "See what else waits."))
    return Reply(result, "\n".join(lines), steps)


def _approve_paths(
    session: Session, given: str, paths: Sequence[str], reason: str, key: Path | None
) -> Reply[ApprovalResult]:
    task = lookup.find(session.ledger, given)
    if task.settled:
        message = f"{task.id} has landed or is closed, so it has no work left to approve."
        raise BadInput("nothing_to_approve", message)
    tip = session.trunk.newest()
    trunk = Change(session.clone, tip, tip)
    globs = [stored_name(glob) for glob in dict.fromkeys(paths)]
    approver = _ask(
        session.caller, session.notes, trunk, pinned_paths.description(trunk, task, globs), key
    )

    # It is about no commit, and must not be listed with the task whose work is the trunk's tip.
    repo = session.repo
    entries = entries_for_paths(task.id, globs)
    approval = Approval(approver, clock.now(), reason, repo.zero, repo.empty_tree, tip, entries)
    result = _record(session.ledger, approval, key)
    allowed = f"may change the pinned files that match {some(globs, len(globs))}"
    session.ledger.append(TODO, approver, events.Approved(task.id, f"It {allowed}: {reason}"))
    session.home.push()
    steps = [Step("todo.show", "See the task.", {"id": task.id})]
    return Reply(result, f"Approved: {task.id} {allowed}.", steps)


def _ask(caller: Caller, notes: Notes, change: Change, description: str, key: Path | None) -> str:
    """Show a person what they would approve, and refuse unless they do. Gives their name."""
    signer = _require_a_person(notes, change, key)
    print(printable(description), file=sys.stderr)
    if key is None:
        _require_yes(change)
    if signer:
        return signer.name
    # Standing in an agent's workspace must not put the agent's name on a person's act.
    return caller.named_agent or caller.email


def _record(ledger: Ledger, approval: Approval, key: Path | None) -> ApprovalResult:
    signature = None
    if key:
        signature = signing.sign(key, statement_of_approval(approval))
    event_id = ledger.append(PROOFS, approval.approver, Approved(approval, signature))
    return ApprovalResult(event_id, approval, bool(key))


def _change_of(clone: Clone, home: Home, target: Target, base: str | None) -> Change:
    trunk = clone.trunk
    branch = target.branch
    if base is None and branch and branch != trunk.name and trunk.protects(branch):
        base = trunk.branches.upstream.get(branch)
    commit = targets.newest_commit(clone, home, target)
    if base is None:
        return of_task(clone, target.task, commit)
    return against(clone, commit, base)


def _approvable_files(change: Change) -> list[FileChange]:
    gates = list(change.rules.policy.gate)
    if change.policy_edit:
        gates += change.own_policy().gate
    pinned = [glob for gate in gates for glob in gate.pinned]
    files = {*change.guarded(), *change.policy_edit, *change.matching(pinned)}
    return sorted(files, key=lambda file: file.path)


def _require_a_person(notes: Notes, change: Change, key: Path | None) -> Signer | None:
    """Gives the approver whose key it is, if the policy lists one."""
    approvers = change.rules.policy.signers("approver")
    signer = None
    if key:
        signer = signing.holder_of(key, approvers)
    if approvers and signer is None:
        names = some([approver.name for approver in approvers])
        raise _not_a_person(change, f"The policy wants an approval signed (--sign) by {names}.")
    if not approvers:
        notes.add(
            "The policy lists no approver, so nothing shows that an approval came from a person."
        )
    if key is None and not (os.isatty(0) and sys.stderr.isatty()):
        raise _not_a_person(change, "An approval needs `yes` typed at a terminal by a person.")
    return signer


def _description(
    case: Case, files: Sequence[FileChange], retired: Mapping[FileChange, Breach]
) -> str:
    change = case.change
    broken, whole = broken_tests.among(case, files)
    shown = []
    if broken:
        shown.append(broken)
    if paths := [file.path for file in whole] + [breach.path for breach in retired.values()]:
        shown.append(history.patch(change.repo, change.base, change.commit, paths))
    if others := [file.path for file in files if file not in whole]:
        shown.append(f"This also approves the other edits to {some(others, len(others))}.")
    for breach in retired.values():
        shown.append(f"{breach}. An agent has retired that decision, and this approves of that.")
    if evidence := grading.on_record(case):
        shown += evidence_lines(evidence)
    return "\n".join(shown)


def _require_yes(change: Change) -> None:
    print("Approve this? Type yes: ", end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() != "yes":
        refusal = _not_a_person(change, "Not approved: the answer was not `yes`.")
        refusal.hint = "Nothing was recorded."
        raise refusal


def _end_the_wait(ledger: Ledger, approval: Approval) -> list[Task]:
    """Tell the tasks whose work this is. Gives them."""
    said_done = lookup.where(ledger, "state = 'claimed'")
    waiting = [task for task in said_done if task.work and task.work.tree == approval.tree]
    for task in waiting:
        ledger.append(TODO, approval.approver, events.Approved(task.id, approval.reason))
    return waiting


def _not_a_person(change: Change, message: str) -> Refusal:
    return Refusal(
        "approval_required",
        message,
        "Leave this to a person who may approve.",
        [Step("status", "See what waits for a person.")],
        evidence={"commit": change.commit},
    )
