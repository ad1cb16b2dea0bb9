"""A change must not break an active decision, nor one that its own author retired."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from decapod_git.errors import Step
from decapod_git.git import history
from decapod_git.git.history import FileChange
from decapod_git.judge.findings import Finding
from decapod_git.reports import Notes
from decapod_git.subsystems.federation import rules
from decapod_git.subsystems.federation.rules import Breach
from decapod_git.subsystems.federation.stores import Store
from decapod_git.subsystems.todo import lookup as tasks
from decapod_git.text import one_line, some

if TYPE_CHECKING:
    from decapod_git.judge.case import Case
    from decapod_git.subsystems.proof.change import Change

_MOST_SPELLED_OUT = 5
_MOST_LISTED = 50


def _violation(breach: Breach) -> dict[str, object]:
    return {
        "decision": breach.decision.id,
        "title": breach.decision.title,
        "pattern": breach.pattern,
        "path": breach.path,
        "line": breach.line,
    }


def finding(found: Sequence[Breach], more_steps: Sequence[Step] = ()) -> Finding | None:
    """About those of the breaches whose decision is active."""
    active = [breach for breach in found if breach.decision.status == "active"]
    if not active:
        return None
    lines = []
    for breach in active[:_MOST_SPELLED_OUT]:
        lines.append(f"{breach}, which forbids `{one_line(breach.pattern)}`.")
    if len(active) > _MOST_SPELLED_OUT:
        lines.append(f"And {len(active) - _MOST_SPELLED_OUT} more.")
    first = active[0].decision
    read = Step("federation.show", "Read the decision and its reasons.", {"id": first.id})
    return Finding(
        "decision_required",
        "\n".join(lines),
        "Do it another way. If the decision is wrong, ask a person to supersede it.",
        [read, *more_steps],
        evidence={"violations": list(map(_violation, active[:_MOST_LISTED])), "total": len(active)},
    )


def _breaches(change: "Change", notes: Notes) -> list[Breach]:
    store = Store(change.ledger)
    if not rules.has_rules(store):
        return []
    return rules.breaches(change.repo, store, change.files, notes)


def _as_approvable(found: Sequence[Breach]) -> dict[FileChange, Breach]:
    """The first breach of each retired decision, by the form in which an approval covers it."""
    retired = {}
    for breach in reversed(found):
        decision = breach.decision
        if decision.retirement:
            step = FileChange(f"decision:{decision.id}", "active", decision.retirement.event)
            retired[step] = breach
    return retired


def retirements(change: "Change", notes: Notes) -> dict[FileChange, Breach]:
    """The decisions that an agent retired and this change breaks."""
    return _as_approvable(_breaches(change, notes))


def _is_by(case: "Case", agent: str) -> bool:
    """Whether the agent asks, ran a gate on one of the change's commits, or holds their task."""
    from decapod_git.subsystems.proof import lookup as proofs

    if agent == case.asker or (case.task and agent == case.task.holder):
        return True
    change = case.change
    trunk = change.clone.trunk
    commits = set(history.commits(change.repo, change.commit, [change.base, *trunk.tips]))
    for commit in commits:
        runs = proofs.attestations(change.ledger, change.repo.tree_of(commit))
        if any(found.run.runner == agent for found in runs):
            return True
    for task in tasks.held_by(change.ledger, agent):
        branch = task.branch or ""
        tips = {trunk.branches.local.get(branch), trunk.branches.remote.get(branch)}
        if task.work:
            tips.add(task.work.commit)
        if tips & commits:
            return True
    return False


def broken_decision(case: "Case") -> Finding | None:
    from decapod_git.judge.rules import approval

    change = case.change
    if case.local_tip:  # what landed there may be older than the decision
        change = change.since(case.local_tip)
    found = _breaches(change, case.notes)
    if active := finding(found, case.ask_a_person("The work needs a decision to be changed.")):
        return active

    retired = _as_approvable(found)
    own = []
    for step in change.unapproved(list(retired)):
        retirement = retired[step].decision.retirement
        if retirement and _is_by(case, retirement.actor):
            own.append(retired[step])
    if not own:
        return None
    listed = some([str(breach) for breach in own], 3)
    message = f"{listed}. The agent whose change this is retired that decision."
    return approval.required(case, message, [breach.decision.id for breach in own])
