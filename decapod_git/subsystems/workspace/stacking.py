"""Keeping a stacked task's record true to its branch, and getting the commit that it builds on."""

from decapod_git.errors import Refusal, Step
from decapod_git.git import history, rebasing
from decapod_git.git.repo import Repo
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.sharing.home import Home
from decapod_git.subsystems.todo import claims, lookup, stacks
from decapod_git.subsystems.todo.events import Commented, Restack
from decapod_git.subsystems.todo.model import StackedOn, Task
from decapod_git.subsystems.todo.stream import TODO
from decapod_git.subsystems.workspace import targets
from decapod_git.text import one_line

UNSTACK = Step("workspace.update", "Or move its own commits to the trunk.", {"unstack": True})


def require_commit(clone: Clone, home: Home, stack: StackedOn, retry: Step) -> None:
    """Fetch the base's branch, unless its verified commit is here."""
    if clone.repo.objects.has_commit(stack.commit):
        return
    base = lookup.find(clone.ledger, stack.task)
    if base.attempts:
        targets.fetch_branch(clone, home, base.branch or base.attempts[-1].branch)
    if clone.repo.objects.has_commit(stack.commit):
        return
    why = "is not published"
    if home.offline:
        why = "cannot be fetched offline"
    ask = {"id": base.id, "text": "Please publish this, so that other work can build on it."}
    raise Refusal(
        "dependency_blocked",
        f"{base.id} was verified in another clone, and its commit {stack.commit[:12]} {why}.",
        f"Its holder, {one_line(base.holder or 'nobody')}, has to run "
        f"`git decapod workspace publish {base.id}` there.",
        [Step("todo.comment", "Ask its holder.", ask), retry, claims.other_work(clone.ledger)],
        evidence={"blocking": [base.id], "commit": stack.commit},
    )


def record(clone: Clone, task: Task, onto: StackedOn | None) -> Task:
    """As the task's holder. The caller pushes it."""
    if task.stacked_on == onto:
        return task
    assert task.claim and task.holder
    text = "No longer stacked."
    if onto:
        text = f"Stacked on {onto.task} at {onto.commit[:12]}."
    event = Commented(task.id, text, restack=Restack(task.claim.id, onto))
    clone.ledger.append(TODO, task.holder, event)
    return lookup.find(clone.ledger, task.id)


def _stands_on(clone: Clone, old: StackedOn, new: StackedOn | None, head: str) -> bool:
    """Whether `head` is built on `new`, and has no commit of `old` that `new` lacks."""
    repo = clone.repo
    has_old = history.is_ancestor(repo, old.commit, head)
    if new is None:
        if not has_old:
            return True
        if not clone.trunk.contains(old.commit):
            return False
        return stacks.own_start(clone, old, head) == clone.trunk.base_of(head)
    if has_old and not history.is_ancestor(repo, old.commit, new.commit):
        return False
    return history.is_ancestor(repo, new.commit, head)


def follow_branch(clone: Clone, task: Task, head: str) -> Task:
    """Record a move that was made with git itself, or that a landing made needless."""
    if task.stacked_on is None or task.settled:
        return task
    footing = stacks.footing(clone, task)
    if footing != task.stacked_on and _stands_on(clone, task.stacked_on, footing, head):
        return record(clone, task, footing)
    return task


def require_no_rebase(repo: Repo) -> None:
    """In the middle of one, HEAD has only some of the work."""
    if not rebasing.is_under_way(repo):
        return
    step = Step("workspace.update", "Once git has finished it: go on.")
    if rebasing.label(repo):
        step = Step("workspace.commit", "Replay the rest of the commits.")
    hint = "Finish it with `git rebase --continue`, or undo it with `git rebase --abort`."
    raise Refusal("merge_conflict", "A rebase is under way here.", hint, [step])


def require_own_change(caller: Caller, task: Task, head: str) -> None:
    """Refuse a stacked branch whose own change cannot be told from others'."""
    if task.stacked_on is None or task.landed:
        return
    if stacks.own_start(caller.clone, task.stacked_on, head):
        return
    raise Refusal(
        "dependency_blocked",
        f"{task.id} is stacked on {task.stacked_on.task}, but its branch has left that commit, "
        "or has merged the trunk by hand. So its own change cannot be measured.",
        "Have its own commits replayed.",
        [Step("workspace.update", "Put its own commits back on the base."), UNSTACK],
        evidence={"task": task.id, "blocking": [task.stacked_on.task]},
    )
