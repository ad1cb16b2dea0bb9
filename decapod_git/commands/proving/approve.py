"""The approve operation, which is a person's act."""

import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated

from msgspec import Struct

from decapod_git import clock
from decapod_git.errors import BadInput, Refusal, Step
from decapod_git.git import history
from decapod_git.git.history import FileChange
from decapod_git.judge.rules import decisions
from decapod_git.ledger.store import Ledger
from decapod_git.reports import Notes
from decapod_git.subsystems.declare import Base, KeyFile, Reason, Reply, about
from decapod_git.subsystems.federation.rules import Breach
from decapod_git.subsystems.policy.model import Signer
from decapod_git.subsystems.proof import signing
from decapod_git.subsystems.proof.approvals import stored_name
from decapod_git.subsystems.proof.change import Change, against
from decapod_git.subsystems.proof.model import Approval, ApprovedFile, statement_of_approval
from decapod_git.subsystems.proof.stream import PROOFS, Approved
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.todo import events, lookup
from decapod_git.subsystems.todo.model import Task
from decapod_git.subsystems.todo.stream import TODO
from decapod_git.subsystems.workspace import steps as workspace_steps
from decapod_git.subsystems.workspace import targets
from decapod_git.text import printable, required, some


class ApprovalResult(Struct):
    id: str
    approval: Approval
    signed: bool


def approve(
    session: Session,
    id: Annotated[str, about("A task, or a commit.", most=2000)],
    *,
    reason: Reason,
    base: Base | None = None,
    sign: KeyFile | None = None,
) -> Reply[ApprovalResult]:
    """For people: approve a change to guarded or pinned files as they are now,
    or its break with a decision.
    """
    required(reason, "The reason")
    session.home.pull(trunk=True)
    change = _change_named(session, id, base)
    files = _approvable_files(change)
    retired = decisions.retirements(change, session.notes)
    if not files and not retired:
        message = f"{change.commit[:12]} has nothing in it that needs an approval."
        raise BadInput("nothing_to_approve", message)

    key = session.caller.path(sign) if sign else None
    signer = _require_a_person(session.notes, change, key)
    _show(change, files, retired)
    if key is None:
        _require_yes(change)

    # Standing in an agent's workspace must not put the agent's name on a person's act.
    approver = session.caller.named_agent or session.caller.email
    if signer:
        approver = signer.name
    files += retired
    listed = [ApprovedFile(stored_name(file.path), file.old, file.new) for file in files]
    approval = Approval(
        approver, clock.now(), reason, change.commit, change.tree, change.base, listed
    )
    signature = None
    if key:
        signature = signing.sign(key, statement_of_approval(approval))
    event_id = session.ledger.append(PROOFS, approver, Approved(approval, signature))
    waiting = _end_the_wait(session.ledger, approval)
    session.home.push()

    lines = [f"Approved {some([file.path for file in files])} as in {change.commit[:12]}."]
    steps = []
    for task in waiting:
        lines.append(f"{task.id} can go on with `git decapod done`, in its workspace.")
        steps += workspace_steps.in_workspace_of(session.caller, task, "done", "Prove it.")
    steps.append(Step("status", "See where things stand."))
    return Reply(ApprovalResult(event_id, approval, bool(key)), "\n".join(lines), steps)


def _change_named(session: Session, given: str, base: str | None) -> Change:
    trunk = session.trunk
    target = targets.find(session.caller, given)
    branch = target.branch
    if base is None and branch and branch != trunk.name and trunk.protects(branch):
        base = trunk.branches.remote.get(branch)
    return against(session.clone, targets.newest_commit(session, target), base)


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


def _show(
    change: Change, files: Sequence[FileChange], retired: Mapping[FileChange, Breach]
) -> None:
    paths = [file.path for file in files] + [breach.path for breach in retired.values()]
    shown = [history.patch(change.repo, change.base, change.commit, paths)]
    for breach in retired.values():
        shown.append(f"{breach}. An agent has retired that decision, and this approves of that.")
    print(printable("\n".join(shown)), file=sys.stderr)


def _require_yes(change: Change) -> None:
    print("Approve this? Type yes: ", end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() != "yes":
        raise _not_a_person(change, "Not approved: the answer was not `yes`.")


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
