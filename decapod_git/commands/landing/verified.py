"""Finding the verified work that `land` and `workspace publish` are asked to send on."""

from decapod_git.errors import BadInput, Refusal, Step
from decapod_git.git import history
from decapod_git.judge import rulebook
from decapod_git.judge.case import Case, Destination
from decapod_git.judge.findings import Finding
from decapod_git.judge.rules import drift
from decapod_git.judge.verdict import judge
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.proof import lookup as proofs
from decapod_git.subsystems.proof.change import from_trunk
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.todo import lookup
from decapod_git.subsystems.todo.model import Task
from decapod_git.subsystems.workspace import steps as workspace_steps
from decapod_git.subsystems.workspace import targets, worktrees
from decapod_git.subsystems.workspace.targets import Target
from decapod_git.text import some

_MOST_OFFERED = 5


def _is_at_its_work(clone: Clone, task: Task) -> bool:
    return task.work is not None and task.work.tree == clone.repo.tree_of(clone.commit("HEAD"))


def _waiting_to_land(caller: Caller) -> list[Task]:
    """The caller's own; or, for a person who has none, everyone's."""
    waiting = lookup.where(caller.clone.ledger, "state = 'verified' AND landed = 0")
    own = [task for task in waiting if task.holder == caller.name]
    if own or caller.named_agent:
        return own
    return waiting


def target(caller: Caller, given: str | None) -> Target:
    """With nothing given: this workspace's task, else this branch, else the one task that waits."""
    if given is not None:
        return targets.find(caller, given)
    task = worktrees.task_here(caller)
    if task and (not task.landed or _is_at_its_work(caller.clone, task)):
        return Target(task)
    if not caller.clone.trunk.protects(caller.branch):
        return targets.find(caller, "HEAD")
    waiting = _waiting_to_land(caller)
    if not waiting:
        return Target(None, caller.clone.commit("HEAD"), caller.branch)
    if len(waiting) > 1:
        ids = [one.id for one in waiting]
        steps = [Step("land", "Land this one.", {"id": one}) for one in ids[:_MOST_OFFERED]]
        raise BadInput("ambiguous_id", f"Say which of the verified tasks: {some(ids)}.", steps)
    return Target(waiting[0])


def commit_of(session: Session, task: Task) -> str:
    """The tip of the task's branch, if that is the verified tree or a merge that `land` proved."""
    caller = session.caller
    work = task.work
    require_not_sent_back(caller, task)
    if task.state != "verified" or work is None:
        raise _needs_done(caller, task, f"{task.id} is {task.state}, not verified.")
    if drifted := drift.of_task(session.clone, task):
        refusal = _needs_done(caller, task, drifted.message)
        refusal.evidence |= drifted.evidence
        raise refusal
    tip = targets.newest_commit(session.clone, session.home, Target(task))
    if session.repo.tree_of(tip) == work.tree:
        return tip
    proven = proofs.proven_commit(session.ledger, tip)
    is_its_landing = proven is not None and proven.landed and task.id in proven.tasks
    if is_its_landing and history.is_ancestor(session.repo, work.commit, tip):
        return tip
    message = f"The work on {task.id} has changed since it was verified, so it needs `done` again."
    raise _needs_done(caller, task, message)


def require_not_sent_back(caller: Caller, task: Task) -> None:
    """Give the reviewer's reason, unless the task's branch here has changed since."""
    request = task.open_request
    if request is None:
        return
    from decapod_git.judge.rules import sent_back

    clone = caller.clone
    finding: Finding | None = sent_back.finding_for(task, request, caller.name)
    tip = targets.branch_tip(clone, task)
    if tip and not clone.trunk.contains(tip):
        case = Case(from_trunk(clone, tip), Destination.VERIFIED, caller.name, task)
        finding = judge(case).of(rulebook.CHANGES_REQUESTED)
    if finding:
        raise finding.refusal()


def _needs_done(caller: Caller, task: Task, message: str) -> Refusal:
    steps = workspace_steps.in_workspace_of(caller, task, "done", "Prove it.")
    steps.append(Step("todo.show", "See where it stands.", {"id": task.id}))
    hint = "Its holder must run `git decapod done` in its workspace."
    evidence = {"task": task.id, "state": task.state}
    return Refusal("verification_required", message, hint, steps, evidence=evidence)
