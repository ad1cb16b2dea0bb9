"""What the caller should do next, worked out from the present state. The first step is the best one."""

from decapod_git.errors import Step
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.setup import hooks
from decapod_git.subsystems.todo import intent, lookup
from decapod_git.subsystems.todo.model import HELD, Task
from decapod_git.subsystems.workspace import worktrees


def after_verifying(clone: Clone, task: Task | None) -> list[Step]:
    params: dict[str, object] = {"id": task.id} if task else {}
    land = Step("land", "Merge it into the trunk.", params)
    if clone.trunk.rules.policy.land == "pr" and clone.repo.default_remote:
        return [Step("workspace.publish", "Push the branch for a pull request.", params)]
    # A landing that stays local can come to conflict with another clone's, and then stops everyone here.
    return (
        [Step("land", "Merge it into the trunk, and push.", params | {"push": True}), land]
        if clone.repo.home
        else [land]
    )


def _push_the_trunk(clone: Clone, task: Task | None) -> list[Step]:
    trunk = clone.trunk
    if (
        clone.repo.default_remote
        and trunk.local != trunk.remote
        and trunk.local in trunk.newest_tips
    ):
        return [
            Step(
                "land", f"Push {trunk.name}.", {"id": task.id if task else trunk.name, "push": True}
            )
        ]
    return []


def after_landing(session: Session, task: Task | None) -> list[Step]:
    tidy = [Step("workspace.prune", "Remove the workspaces of landed tasks.")] if task else []
    return [*_push_the_trunk(session.clone, task), *_new_work(session), *tidy]


def _new_work(session: Session) -> list[Step]:
    if lookup.next_ready(session.ledger):
        return [
            Step("start", "Claim the next ready task and make its workspace."),
            *session.home.if_behind(),
        ]
    return [
        *session.home.if_behind(),
        Step("todo.add", "No task is ready; add one.", required=["title"]),
    ]


def _for_own_workspace(caller: Caller, task: Task) -> list[Step]:
    head = caller.clone.repo.commit_of("HEAD")
    finish = Step("done", "Once the work is committed: prove it.", {"id": task.id})
    if worktrees.uncommitted_here(caller):
        return [Step("workspace.commit", "Commit the work."), finish]
    unchanged = task.work and head and task.work.tree == caller.clone.repo.tree_of(head)
    if task.state == "verified" and unchanged and not intent.drift(caller.clone, task):
        return _once_verified(caller.clone, task)
    return [finish]


def _once_verified(clone: Clone, task: Task) -> list[Step]:
    published = task.work and clone.trunk.branches.remote.get(task.branch or "") == task.work.commit
    return (
        [] if published and clone.trunk.rules.policy.land == "pr" else after_verifying(clone, task)
    )


def maybe_own(caller: Caller, most: int = 3) -> list[worktrees.LinkedWorktree]:
    """`start` gives a nameless caller a name that only the workspace knows, so outside it any could be theirs."""
    if not caller.identity.anonymous or caller.marker:
        return []
    found = [
        place
        for place in worktrees.everywhere(caller.clone.repo)
        if place.task and (place.owner or "").startswith("agent-")
    ]
    tasks = {
        task.id: task
        for task in lookup.load(caller.clone.ledger, [place.task or "" for place in found])
    }
    return [
        p
        for p in found
        if p.task in tasks and tasks[p.task].state in HELD and tasks[p.task].holder == p.owner
    ][:most]


def next_steps(session: Session) -> list[Step]:
    if not session.trunk.rules.exists and session.repo.has_worktree:
        return [Step("init", "Set this repository up.", {"commit": True})]
    repo = session.repo
    if (
        repo.has_worktree
        and repo.default_remote
        and not session.ledger.refs
        and not hooks.are_installed(repo)
    ):
        return [Step("init", "Install the hooks, and fetch the tasks if they are shared.")]
    here = worktrees.task_here(session.caller)
    if (
        here
        and here.holder == session.actor
        and not here.landed
        and (steps := _for_own_workspace(session.caller, here))
    ):
        return steps
    steps = _push_the_trunk(session.clone, here) if here and here.landed else []
    for task in lookup.where(
        session.ledger, "holder = ? AND NOT landed AND NOT escalated", session.actor, limit=3
    ):
        if task.state not in HELD and not intent.drift(session.clone, task):
            steps += _once_verified(session.clone, task)
        elif place := worktrees.of_task(session.repo, task):
            if task.state == "claimed" and task.comments and task.comments[-1].kind == "approval":
                steps.append(
                    Step(
                        "done",
                        "It is approved: prove it.",
                        {"id": task.id},
                        cwd=session.caller.elsewhere(place.path),
                    )
                )
            steps.append(
                Step(
                    "status",
                    f"Go on with {task.id} in its workspace.",
                    cwd=session.caller.elsewhere(place.path),
                )
            )
        else:
            steps.append(
                Step("start", "Make the workspace of the task that you hold.", {"id": task.id})
            )
    steps += _new_work(session)
    if session.trunk.rules.policy.land == "local":
        others = lookup.where(
            session.ledger,
            "state = 'verified' AND landed = 0 AND holder != ?",
            session.actor,
            limit=2,
        )
        steps += [after_verifying(session.clone, task)[0] for task in others]
    steps += [
        Step("status", f"If you started {place.task}: go on with it.", cwd=str(place.path))
        for place in maybe_own(session.caller)
    ]
    if (
        session.repo.has_worktree
        and session.trunk.tips
        and worktrees.commit_refusal(session.caller)
    ):
        steps.append(Step("workspace.ensure", "Or get a workspace for work that has no task."))
    return steps
