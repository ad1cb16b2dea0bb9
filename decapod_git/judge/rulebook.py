"""Every rule about what may land, in the order in which findings are given.

A new rule is one function and one line here, and every door gets it.
"""

from collections.abc import Callable, Collection
from typing import NamedTuple

from decapod_git.judge.case import Case, Destination
from decapod_git.judge.findings import Finding
from decapod_git.judge.rules import approval, carried, drift, evidence, gates, secrets, witnesses
from decapod_git.subsystems.todo import lookup as tasks


class Rule(NamedTuple):
    """`reads_runs`: its finding depends on runs of the change's own checks.

    `per_landing`: where several landings arrive at once, it is enough that each satisfies it.
    """

    find: Callable[[Case], Finding | None]
    applies_to: Collection[Destination]
    reads_runs: bool = False
    per_landing: bool = False


def _broken_decision(case: Case) -> Finding | None:
    if not case.change.ledger.has("federation"):
        return None
    from decapod_git.judge.rules import decisions  # most pushes can do without the graph

    return decisions.broken_decision(case)


def _unlanded_base(case: Case) -> Finding | None:
    if not tasks.has_any_stack(case.change.ledger):
        return None
    from decapod_git.judge.rules import stacked

    return stacked.unlanded_base(case)


def _unchanged_since_sent_back(case: Case) -> Finding | None:
    ledger = case.change.ledger
    if not ledger.has("todo") or not tasks.total(ledger, "id IN sent_back"):
        return None
    from decapod_git.judge.rules import sent_back  # as a rule there is no such task

    return sent_back.unchanged_work(case)


_TRUNK = (Destination.VERIFIED, Destination.PROTECTED_BRANCH)
_TRUNK_AND_DRAFTS = (*_TRUNK, Destination.WORKSPACE)
_TRUNK_AND_WORK_BRANCHES = (*_TRUNK, Destination.WORK_BRANCH)

SECRETS = Rule(secrets.committed_secret, tuple(Destination))
STACK = Rule(_unlanded_base, (Destination.PROTECTED_BRANCH, Destination.FIRST_POLICY))
DECISIONS = Rule(_broken_decision, _TRUNK_AND_DRAFTS)
APPROVAL = Rule(approval.unapproved_file, _TRUNK_AND_DRAFTS, per_landing=True)
CHANGES_REQUESTED = Rule(_unchanged_since_sent_back, (*_TRUNK, Destination.FIRST_POLICY))
CARRIED_TASKS = Rule(carried.unproven_task, (*_TRUNK, Destination.FIRST_POLICY))
DRIFT = Rule(drift.drifted_task, _TRUNK)
NO_GATE = Rule(gates.no_gate, _TRUNK, per_landing=True)
GATES = Rule(gates.gate_not_passed, _TRUNK_AND_WORK_BRANCHES, reads_runs=True, per_landing=True)
EVIDENCE = Rule(evidence.missing_evidence, _TRUNK, reads_runs=True, per_landing=True)
WITNESSES = Rule(
    witnesses.missing_witness, (Destination.PROTECTED_BRANCH,), reads_runs=True, per_landing=True
)

RULES = (
    SECRETS,
    STACK,
    DECISIONS,
    APPROVAL,
    CHANGES_REQUESTED,
    CARRIED_TASKS,
    DRIFT,
    NO_GATE,
    GATES,
    EVIDENCE,
    WITNESSES,
)
