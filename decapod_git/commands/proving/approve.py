"""The approve operation, which is a person's act."""

import os
import sys
from typing import Annotated

from msgspec import Struct

from decapod_git import clock
from decapod_git.commands.landing import verified
from decapod_git.errors import BadInput, Refusal, Step
from decapod_git.git import history
from decapod_git.judge import decisions
from decapod_git.subsystems.declare import Base, KeyFile, Reason, Reply, about
from decapod_git.subsystems.proof import signing
from decapod_git.subsystems.proof.approvals import stored_name
from decapod_git.subsystems.proof.change import Change, against
from decapod_git.subsystems.proof.model import Approval, ApprovedFile, statement_of_approval
from decapod_git.subsystems.proof.stream import PROOFS, Approved
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.sharing import home
from decapod_git.subsystems.todo import events, lookup
from decapod_git.subsystems.todo.stream import TODO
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
    """For people: approve a change to guarded or pinned files as they are now, or its break with a decision."""
    required(reason, "The reason")
    home.pull(session, trunk=True)
    target = targets.find(session, id)
    if (
        base is None
        and target.branch != session.trunk.name
        and session.trunk.protects(target.branch)
    ):
        base = session.trunk.branches.remote.get(target.branch or "")
    change = against(session, targets.newest_commit(session, target), base)
    own = change.own_policy() if change.policy_edit else change.rules.policy
    pinned = [glob for gate in (*change.rules.policy.gate, *own.gate) for glob in gate.pinned]
    files = sorted(
        {*change.guarded(), *change.policy_edit, *change.files(pinned)}, key=lambda file: file.path
    )
    retired = decisions.retirements(change)
    if not files and not retired:
        raise BadInput(
            "nothing_to_approve", f"{change.commit[:12]} has nothing in it that needs an approval."
        )
    key = session.path(sign) if sign else None
    approvers = change.rules.policy.signers("approver")
    signer = signing.holder_of(key, approvers) if key else None
    if approvers and not signer:
        raise _not_a_person(
            change,
            f"The policy wants an approval signed (--sign) by {some([a.name for a in approvers])}.",
        )
    if not approvers:
        session.note(
            "The policy lists no approver, so nothing shows that an approval came from a person."
        )
    if not key and not (os.isatty(0) and sys.stderr.isatty()):
        raise _not_a_person(change, "An approval needs `yes` typed at a terminal by a person.")
    paths = [*(file.path for file in files), *(breach.path for breach in retired.values())]
    shown = [history.patch(session.repo, change.base, change.commit, paths)]
    shown += [
        f"{breach}. An agent has retired that decision, and this approves of that."
        for breach in retired.values()
    ]
    print(printable("\n".join(shown)), file=sys.stderr)
    files += retired
    if not key:
        print("Approve this? Type yes: ", end="", file=sys.stderr, flush=True)
        if sys.stdin.readline().strip().lower() != "yes":
            raise _not_a_person(change, "Not approved: the answer was not `yes`.")
    # Standing in an agent's workspace must not put the agent's name on a person's act.
    approver = signer.name if signer else session.named_agent or session.email
    listed = [ApprovedFile(stored_name(file.path), file.old, file.new) for file in files]
    approval = Approval(
        approver, clock.now(), reason, change.commit, change.tree, change.base, listed
    )
    signature = signing.sign(key, statement_of_approval(approval)) if key else None
    event_id = session.ledger.append(PROOFS, approver, Approved(approval, signature))
    waiting = [
        t
        for t in lookup.where(session, "state = 'claimed'")
        if t.work and t.work.tree == change.tree
    ]
    for task in waiting:
        session.ledger.append(TODO, approver, events.Approved(task.id, reason))
    home.push(session)
    text = f"Approved {some([file.path for file in files])} as in {change.commit[:12]}."
    text += "".join(
        f"\n{task.id} can go on with `git decapod done`, in its workspace." for task in waiting
    )
    steps = [
        step
        for task in waiting
        for step in verified.steps_in_workspace(session, task, "done", "Prove it.")
    ]
    return Reply(
        ApprovalResult(event_id, approval, bool(key)),
        text,
        [*steps, Step("status", "See where things stand.")],
    )


def _not_a_person(change: Change, message: str) -> Refusal:
    steps = [Step("status", "See what waits for a person.")]
    return Refusal(
        "approval_required",
        message,
        "Leave this to a person who may approve.",
        steps,
        evidence={"commit": change.commit},
    )
