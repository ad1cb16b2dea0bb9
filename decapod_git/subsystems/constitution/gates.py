"""The built-in gates by name: how each refuses, and which operations ask it.

Receipts cite their clauses from here.
"""

from msgspec import Struct

from decapod_git.errors import Refusal
from decapod_git.subsystems.constitution.sealed import CLAUSES


class BuiltIn(Struct, frozen=True):
    """A built-in gate. `ops` are the operations that ask it, with spaces between.

    Of the gates that share an interlock `code`, only this one's refusals have the key `evidence`.
    """

    code: str
    ops: str
    evidence: str | None = None


_JUDGING = "done validate.run land proof.check"
GATES = {
    "Workspace Protection Gate": BuiltIn(
        "workspace_required",
        "agent.init start done validate.run workspace.commit workspace.ensure workspace.status "
        "workspace.update scaffold.generate_artifacts",
    ),
    "Proof Gate": BuiltIn(
        "verification_required", f"agent.init start {_JUDGING} proof.run workspace.publish"
    ),
    "Pinned Files Gate": BuiltIn(
        "approval_required", f"agent.init start {_JUDGING} proof.run", "gate"
    ),
    "Evidence Gate": BuiltIn("evidence_required", _JUDGING),
    "Untested Work Gate": BuiltIn("approval_required", "done", "untested"),
    "Clean Workspace Gate": BuiltIn("dirty_workspace", "done validate.run proof.run"),
    "Guarded Paths Gate": BuiltIn("approval_required", _JUDGING),
    "Review Gate": BuiltIn("changes_requested", _JUDGING),
    "Secrets Gate": BuiltIn(
        "verification_required", f"{_JUDGING} workspace.commit workspace.publish", "secrets"
    ),
    "Decisions Gate": BuiltIn(
        "decision_required", f"{_JUDGING} workspace.commit assurance.evaluate"
    ),
    "Proof Plan Gate": BuiltIn("no_gates", f"{_JUDGING} proof.run"),
    "Intent Gate": BuiltIn("verification_required", "land proof.check workspace.publish", "drift"),
    "Witness Gate": BuiltIn("verification_required", "land proof.check", "witnesses_needed"),
    "Merge Gate": BuiltIn("merge_conflict", "land workspace.update"),
    "Claim Gate": BuiltIn("claim_conflict", "start todo.claim"),
    "Dependency Gate": BuiltIn("dependency_blocked", "start todo.claim"),
    "Holder Gate": BuiltIn(
        "claim_required", "done todo.release todo.handoff todo.escalate todo.close"
    ),
    "Change Gate": BuiltIn("no_changes", "done"),
    "Task Gates Lock": BuiltIn("store_boundary_violation", "todo.edit", "gates"),
    "Task Kind Lock": BuiltIn("store_boundary_violation", "todo.edit", "kind"),
    "Fixed Nodes Lock": BuiltIn("store_boundary_violation", "federation.edit", "node"),
    "Graph Invariants Gate": BuiltIn("store_boundary_violation", "validate.run", "problems"),
    "Constitution Integrity Gate": BuiltIn("store_boundary_violation", "validate.run", "documents"),
    "Heartbeat Invocation Gate": BuiltIn(
        "claim_required", "validate.run todo.heartbeat", "heartbeat"
    ),
    "Control Plane Contract Gate": BuiltIn("store_boundary_violation", "validate.run", "streams"),
    "Open Questions Gate": BuiltIn("decision_required", "scaffold.generate_artifacts", "questions"),
    "Fresh Source Gate": BuiltIn(
        "verification_required", "internalize.attach internalize.replay", "artifact"
    ),
}
# Plain git's commands meet the same gates as these operations do.
_JUDGED_AS = {"commit": "workspace.commit", "push": "proof.check"}


def checked_by(op: str) -> list[str]:
    """The gates that an operation, a commit or a push meets."""
    op = _JUDGED_AS.get(op, op)
    return [name for name, gate in GATES.items() if op in gate.ops.split()]


def behind(refusal: Refusal) -> list[str]:
    """The gates that a refusal comes from."""
    candidates = {name: gate.evidence for name, gate in GATES.items() if gate.code == refusal.code}
    particular = [name for name, key in candidates.items() if key in refusal.evidence]
    if particular:
        return particular
    return [name for name, key in candidates.items() if key is None]


def clause_of(gate: str) -> str:
    return CLAUSES[gate].partition("@")[0]
