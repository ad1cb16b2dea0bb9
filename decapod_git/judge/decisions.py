"""Holding a change to the decisions in the graph."""

from decapod_git.git import history
from decapod_git.git.history import FileChange
from decapod_git.judge import refusals
from decapod_git.subsystems.federation import advice, rules, stores
from decapod_git.subsystems.federation.rules import Breach
from decapod_git.subsystems.federation.stores import Store
from decapod_git.subsystems.proof import lookup as proofs
from decapod_git.subsystems.proof.change import Change
from decapod_git.subsystems.todo import lookup
from decapod_git.subsystems.todo.model import Task
from decapod_git.text import some


def _breaches(change: Change, store: Store) -> list[Breach]:
    return rules.breaches(change.session, store, change.files()) if rules.has_rules(store) else []


def retirements(change: Change) -> dict[FileChange, Breach]:
    """The decisions that an agent retired and this change breaks, each in the form that an approval covers."""
    return _retired(_breaches(change, Store(change.session.ledger)))


def _retired(found: list[Breach]) -> dict[FileChange, Breach]:
    retired = [
        (breach.decision.id, breach.decision.retirement, breach) for breach in reversed(found)
    ]
    return {
        FileChange(f"decision:{node_id}", "active", how.event): breach
        for node_id, how, breach in retired
        if how
    }


def _is_by(change: Change, agent: str, task: Task | None) -> bool:
    """Whether the agent is asking, has run a gate on one of the change's commits, or holds a task that they are for."""
    session, repo = change.session, change.repo
    if agent in (session.actor, task and task.holder):
        return True
    own = set(history.commits(repo, change.commit, [change.base, *session.trunk.tips]))
    if any(
        found.run.runner == agent
        for commit in own
        for found in proofs.attestations(session, repo.tree_of(commit))
    ):
        return True
    known = session.trunk.branches
    held = lookup.where(session, "holder = ? AND NOT landed", agent)
    tips = [side.get(one.branch or "") for one in held for side in (known.local, known.remote)]
    return not own.isdisjoint([*tips, *(one.work.commit for one in held if one.work)])


def require_respected(change: Change, task: Task | None = None) -> None:
    found = _breaches(change, Store(change.session.ledger))
    rules.require_none(
        found, refusals.ask_a_person(change, task, "The work needs a decision to be changed.")
    )
    retired = _retired(found)
    waiting = [retired[one] for one in change.unapproved(list(retired))]
    if own := [
        b
        for b in waiting
        if b.decision.retirement and _is_by(change, b.decision.retirement.actor, task)
    ]:
        message = f"{some([str(breach) for breach in own], 3)}. The agent whose change this is retired that decision."
        raise refusals.approval_required(
            change, task, message, [breach.decision.id for breach in own]
        )


def advise(change: Change) -> None:
    """Tell the author of what no pattern can check, and of their personal decisions."""
    session = change.session
    visible = [store for store in stores.visible(session) if not store.is_empty]
    if visible:
        advice.on_paths(session, [file.path for file in change.files()])
    for breach in [
        b
        for s in visible
        if s.personal
        for b in _breaches(change, s)
        if b.decision.status == "active"
    ][:5]:
        session.note(f"{breach}, a personal decision of yours.")
