"""Finding the verified work that `land` and `workspace publish` are asked to send on."""

from decapod_git.errors import BadInput, Refusal, Step
from decapod_git.git import history
from decapod_git.subsystems.proof import lookup as proofs
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.todo import intent, lookup
from decapod_git.subsystems.todo.model import HELD, Task
from decapod_git.subsystems.workspace import targets, worktrees
from decapod_git.subsystems.workspace.targets import Target
from decapod_git.text import some


def target(session: Session, given: str | None) -> Target:
    """With nothing given: this workspace's task, else this branch, else the one verified task that waits."""
    if given is not None:
        return targets.find(session, given)
    task = worktrees.task_here(session)
    if task and (
        not task.landed
        or (task.work and task.work.tree == session.repo.tree_of(session.commit("HEAD")))
    ):
        return Target(task)
    if not session.trunk.protects(session.branch):
        return targets.find(session, "HEAD")
    waiting = lookup.where(session, "state = 'verified' AND landed = 0")
    waiting = [task for task in waiting if task.holder == session.actor] or (
        [] if session.named_agent else waiting
    )
    if len(waiting) > 1:
        steps = [Step("land", "Land this one.", {"id": task.id}) for task in waiting[:5]]
        raise BadInput(
            "ambiguous_id",
            f"Say which of the verified tasks: {some([task.id for task in waiting])}.",
            steps,
        )
    return Target(waiting[0]) if waiting else Target(None, session.commit("HEAD"), session.branch)


def commit_of(session: Session, task: Task) -> str:
    """The verified commit; or its branch's tip, if that is the same tree or a merge that `land` has proven."""
    repo, work = session.repo, task.work
    if task.state != "verified" or work is None:
        raise _needs_done(session, task, f"{task.id} is {task.state}, not verified.")
    if drifted := intent.drift(session, task):
        refusal = _needs_done(session, task, intent.sentence(task, drifted))
        refusal.evidence["drift"] = drifted
        raise refusal
    tip = targets.newest_commit(session, Target(task))
    if repo.tree_of(tip) == work.tree:
        return tip
    proven = proofs.proven_commit(session, tip)
    if (
        proven
        and proven.landed
        and task.id in proven.tasks
        and history.is_ancestor(repo, work.commit, tip)
    ):
        return tip
    raise _needs_done(
        session,
        task,
        f"The work on {task.id} has changed since it was verified, so it needs `done` again.",
    )


def steps_in_workspace(session: Session, task: Task, op: str, reason: str) -> list[Step]:
    """`op`, in the task's workspace, if that is here and the caller may act in it."""
    place = worktrees.of_task(session, task)
    if place and task.claim and session.named_agent in (None, task.holder):
        return [Step(op, reason, cwd=session.elsewhere(place.path))]
    if task.state == "closed":
        return [Step("todo.reopen", "Reopen it, so that it can be proven.", {"id": task.id})]
    if task.state == "draft" or (task.state in HELD and task.holder == session.actor):
        return [Step("start", "Make its workspace.", {"id": task.id})]
    return []


def _needs_done(session: Session, task: Task, message: str) -> Refusal:
    steps = [
        *steps_in_workspace(session, task, "done", "Prove it."),
        Step("todo.show", "See where it stands.", {"id": task.id}),
    ]
    hint = "Its holder must run `git decapod done` in its workspace."
    return Refusal(
        "verification_required",
        message,
        hint,
        steps,
        evidence={"task": task.id, "state": task.state},
    )
