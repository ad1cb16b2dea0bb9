"""The work that `land` is asked to land."""

from typing import NamedTuple

from decapod_git.commands.landing import verified
from decapod_git.errors import Refusal, Step
from decapod_git.git.repo import Repo
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.todo import landed, lookup
from decapod_git.subsystems.todo.model import Task
from decapod_git.subsystems.workspace import steps as workspace_steps
from decapod_git.subsystems.workspace import targets, worktrees
from decapod_git.subsystems.workspace.targets import Target


class Work(NamedTuple):
    """`name` is what to call it. With `has_landed`, only the push may be left to do."""

    name: str
    commit: str
    branch: str | None
    task: Task | None
    has_landed: bool
    retry: Step
    message: str | None = None
    # Of the merge, where another lander makes it.
    author: str | None = None


def author(repo: Repo) -> str | None:
    return repo.git_or_none("var", "GIT_AUTHOR_IDENT")


def _mention_later_commits(session: Session, task: Task) -> None:
    tip = targets.branch_tip(session.clone, task)
    if tip is None or task.work is None or session.repo.tree_of(tip) == task.work.tree:
        return
    if not session.trunk.contains(tip):
        session.notes.add(
            f"{task.branch} has commits from after {task.id} landed. "
            f"To land them: git decapod land {tip[:12]}"
        )


def _require_not_dropped(session: Session, task: Task) -> None:
    """Git would merge nothing, and the task would seem to have landed."""
    work = task.work
    if task.state != "verified" or work is None or not landed.is_dropped(session.clone, work):
        return
    reason = "Merge the trunk into the branch, before making the change again."
    steps = workspace_steps.in_workspace_of(session.caller, task, "workspace.update", reason)
    base = work.base or session.repo.empty_tree
    raise Refusal(
        "no_changes",
        f"{session.trunk.name} has the commits of {task.id} but not their change: a merge dropped "
        "it, as `git merge -s ours` does. Merging them again would bring nothing.",
        "If the change is wanted, update its workspace, run "
        f"`git diff --binary {base[:12]} {work.commit[:12]} | git apply --3way` there, commit, "
        "and call it done again.",
        [*steps, Step("review", "Read the change that was dropped.", {"id": task.id})],
    )


def of(session: Session, target: Target, *, push: bool, message: str | None = None) -> Work:
    task = target.task
    has_landed = False
    if task is None:
        name = target.branch or target.commit[:12]
        branch = target.branch
        commit = target.commit
    else:
        name = task.id
        branch = task.branch
        has_landed = task.landed and landed.still_is(session.clone, task)
        if has_landed:
            commit = session.trunk.newest()
            _mention_later_commits(session, task)
        else:
            _require_not_dropped(session, task)
            commit = verified.commit_of(session, task)
    is_open_here = branch == session.caller.branch and not session.trunk.protects(branch)
    if is_open_here and not has_landed:
        worktrees.require_committed(session.caller, session.notes, untracked_too=False)
    params: dict[str, object] = {"id": name}
    if push:
        params["push"] = True
    if message:
        params["message"] = message
    retry = Step("land", "Land it again.", params)
    return Work(name, commit, branch, task, has_landed, retry, message)


def afresh(session: Session, work: Work) -> Work:
    """The same request, by what the ledger and the trunk say now."""
    if work.task is None:
        return work
    target = Target(lookup.find(session.ledger, work.task.id))
    return of(session, target, push="push" in work.retry.params, message=work.message)


def with_a_message(work: Work) -> Step:
    params = {name: value for name, value in work.retry.params.items() if name != "message"}
    return Step("land", "Land it with a merge message of your own.", params, ["message"])


def steps_to_update(caller: Caller, work: Work) -> list[Step]:
    """How its author gets the trunk's changes into the work."""
    reason = "Merge the trunk into the branch, and work on from there."
    if work.task and not work.has_landed:
        there = workspace_steps.in_workspace_of(caller, work.task, "workspace.update", reason)
        return there or [Step("todo.show", "See who holds it.", {"id": work.task.id})]
    if caller.clone.trunk.protects(work.branch):
        return [worktrees.ENSURE]
    for linked in worktrees.everywhere(caller.clone.repo):
        if linked.worktree.branch == work.branch:
            return [Step("workspace.update", reason, cwd=caller.elsewhere(linked.path))]
    if work.branch == caller.branch:
        return [Step("workspace.update", reason)]
    return [worktrees.ENSURE]
