"""What the caller should do next, given the present state. The first step is the best one."""

from decapod_git.commands import by_pull_request
from decapod_git.commands.runs import records
from decapod_git.commands.runs import steps as run_steps
from decapod_git.errors import Step
from decapod_git.git import workfiles
from decapod_git.ledger.store import Ledger
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.policy.model import POLICY_FILE
from decapod_git.subsystems.policy.trunk import has_policy
from decapod_git.subsystems.setup import hooks
from decapod_git.subsystems.sharing.home import Home
from decapod_git.subsystems.todo import handovers, intent, lookup, stacks
from decapod_git.subsystems.todo.model import HELD, Task
from decapod_git.subsystems.workspace import worktrees
from decapod_git.subsystems.workspace.worktrees import LinkedWorktree

_MOST_OWN_TASKS = 3
_MOST_OTHERS_TASKS = 2
_REVIEW = Step("review", "See what waits for a person.")


def _while_stacked(clone: Clone, task: Task, wait: stacks.Wait) -> list[Step]:
    from decapod_git.judge.rules import stacked

    steps = stacked.way_on(clone, task, wait)
    if wait.needs_update or not clone.repo.default_remote:
        return steps
    if by_pull_request.is_the_way(clone):
        return [by_pull_request.publish_step(clone, {"id": task.id}), *steps]
    return [*steps, Step("workspace.publish", "Push the branch for review.", {"id": task.id})]


def after_verifying(clone: Clone, task: Task | None) -> list[Step]:
    if task and (wait := stacks.waiting(clone, task)):
        return _while_stacked(clone, task, wait)
    params: dict[str, object] = {}
    if task:
        params["id"] = task.id
    if by_pull_request.is_the_way(clone):
        return [by_pull_request.publish_step(clone, params)]
    land = Step("land", "Merge it into the trunk.", params)
    if not clone.repo.home:
        return [land]
    # A landing that stays local can come to conflict with another clone's, and stop everyone here.
    land_and_push = Step("land", "Merge it into the trunk, and push.", params | {"push": True})
    publish = Step("workspace.publish", "Push the branch, for a review in another clone.", params)
    return [land_and_push, land, publish]


def _push_the_trunk(clone: Clone, task: Task | None) -> list[Step]:
    trunk = clone.trunk
    if not clone.repo.default_remote:
        return []
    if trunk.local == trunk.remote or trunk.local not in trunk.newest_tips:
        return []
    name = task.id if task else trunk.name
    return [Step("land", f"Push {trunk.name}.", {"id": name, "push": True})]


def after_landing(caller: Caller, home: Home, task: Task | None) -> list[Step]:
    clone = caller.clone
    steps = _push_the_trunk(clone, task)
    steps += _with_review(caller, _new_work(clone.ledger, home))
    if task:
        steps.append(Step("workspace.prune", "Remove the workspaces of landed tasks."))
    return steps


def _new_work(ledger: Ledger, home: Home, agent: str = "") -> list[Step]:
    if handovers.next_ready_for(ledger, agent):
        start = Step("start", "Claim the next ready task and make its workspace.")
        return [start, *home.if_behind()]
    add = Step("todo.add", "No task is ready; add one.", required=["title"])
    if handovers.left_for_others(ledger, agent):
        add = add._replace(reason="What was taken from you is left for others; add a task.")
    return [*home.if_behind(), *stacks.any_offer(ledger), add]


def _has_others_commits(clone: Clone, branch: str, head: str) -> bool:
    if clone.trunk.branches.remote.get(branch) in (None, head):
        return False
    from decapod_git.subsystems.workspace import published

    if published.replaced(clone, branch, head):
        return True
    return bool(published.others_commits(clone, branch, head))


def _for_own_workspace(caller: Caller, home: Home, task: Task) -> list[Step]:
    clone = caller.clone
    head = clone.repo.commit_of("HEAD")
    if awaited := records.awaited(clone.repo, task.id, head):
        return [run_steps.wait(awaited.run)]
    finish = Step("done", "Once the work is committed: prove it.", {"id": task.id})
    if task.open_request:
        finish = finish._replace(reason="Once the requested change is committed: prove it.")
    if worktrees.uncommitted_here(caller):
        return [Step("workspace.commit", "Commit the work."), finish]
    if head and task.branch and _has_others_commits(clone, task.branch, head):
        return [Step("workspace.update", "Take in what others pushed to its branch."), finish]
    wait = stacks.waiting(clone, task)
    if wait and wait.needs_update:
        return [Step("workspace.update", "Carry its own commits over."), finish]
    unchanged = task.work and head and task.work.tree == clone.repo.tree_of(head)
    if task.state == "verified" and unchanged and not intent.drift(clone, task):
        return _once_verified(clone, task)
    return [finish, *home.if_behind()]


def _once_verified(clone: Clone, task: Task) -> list[Step]:
    if not by_pull_request.is_published(clone, task):
        return after_verifying(clone, task)
    if by_pull_request.is_the_way(clone):
        return []
    steps = [step for step in after_verifying(clone, task) if step.op != "workspace.publish"]
    if clone.repo.home:
        steps.append(Step("sync", "It is published: learn whether it was landed or sent back."))
    return steps


def maybe_own(caller: Caller, most: int = _MOST_OWN_TASKS) -> list[LinkedWorktree]:
    """The workspaces that a nameless caller may have started.

    `start` gives such a caller a name that only the workspace knows, so any could be theirs.
    """
    if not caller.identity.anonymous or caller.marker:
        return []
    nameless = []
    for linked in worktrees.everywhere(caller.clone.repo):
        if linked.task and (linked.owner or "").startswith("agent-"):
            nameless.append(linked)
    tasks = lookup.load(caller.clone.ledger, [linked.task or "" for linked in nameless])
    held = {(task.id, task.holder) for task in tasks if task.state in HELD}
    return [linked for linked in nameless if (linked.task, linked.owner) in held][:most]


def _set_up(clone: Clone) -> list[Step]:
    repo = clone.repo
    if not clone.trunk.rules.exists and repo.has_worktree:
        return [Step("init", "Set this repository up.", {"commit": True})]
    is_fresh_clone = repo.has_worktree and repo.default_remote and not clone.ledger.refs
    if is_fresh_clone and not hooks.are_installed(repo):
        return [Step("init", "Install the hooks, and fetch the tasks if they are shared.")]
    return []


def policy_awaits_commit(clone: Clone) -> bool:
    if not clone.trunk.is_adopting or not clone.repo.has_worktree:
        return False
    return POLICY_FILE in workfiles.uncommitted(clone.repo.path, every_file=True)


def push_the_policy(clone: Clone) -> list[Step]:
    """Until the remote has the first policy, every other clone is told to write its own."""
    trunk = clone.trunk
    if trunk.remote is None or trunk.local == trunk.remote:
        return []
    if has_policy(clone.repo, trunk.remote) or not has_policy(clone.repo, trunk.local):
        return []
    if clone.repo.is_fork or not trunk.rules.policy.required_gates:
        return []
    reason = f"Prove the policy's commit, and push {trunk.name}."
    return [step._replace(reason=reason) for step in _push_the_trunk(clone, None)]


def _finish_setting_up(clone: Clone) -> list[Step]:
    if policy_awaits_commit(clone):
        return [Step("init", "Commit the policy.", {"commit": True})]
    return push_the_policy(clone)


def _begin_sharing(clone: Clone) -> list[Step]:
    remote = clone.repo.default_remote
    if remote is None or clone.repo.home:
        return []
    return [Step("sync", f"Share tasks and proofs with other clones, through {remote}.")]


def _for_held_task(caller: Caller, task: Task) -> list[Step]:
    if task.work and (awaited := records.awaited(caller.clone.repo, task.id, task.work.commit)):
        return [run_steps.wait(awaited.run)]
    if task.state not in HELD and not intent.drift(caller.clone, task):
        return _once_verified(caller.clone, task)
    linked = worktrees.of_task(caller.clone.repo, task)
    if linked is None:
        return [Step("start", "Make the workspace of the task that you hold.", {"id": task.id})]
    cwd = caller.elsewhere(linked.path)
    go_on = Step("status", f"Go on with {task.id} in its workspace.", cwd=cwd)
    if task.state == "claimed" and task.comments and task.comments[-1].kind == "approval":
        return [Step("done", "It is approved: prove it.", {"id": task.id}, cwd=cwd), go_on]
    return [go_on]


def _land_for_others(clone: Clone, name: str) -> list[Step]:
    if clone.trunk.rules.policy.land != "local":
        return []
    condition = "state = 'verified' AND landed = 0 AND holder != ?"
    others = lookup.where(clone.ledger, condition, name, limit=_MOST_OTHERS_TASKS)
    return [after_verifying(clone, task)[0] for task in others if not stacks.waiting(clone, task)]


def _has_something_to_review(clone: Clone) -> bool:
    """Work in hand counts, as it may be stuck. So does a draft that another clone may have done."""
    in_hand = "state IN ('executing', 'claimed', 'verified') AND landed = 0"
    conditions = ["escalated", in_hand]
    if clone.repo.home:
        conditions.append("state = 'draft' AND landed = 0")
    return any(lookup.where(clone.ledger, condition, limit=1) for condition in conditions)


def _with_review(caller: Caller, steps: list[Step]) -> list[Step]:
    if caller.is_agent or not _has_something_to_review(caller.clone):
        return steps
    if steps[0].op == "todo.add":
        return [_REVIEW, *steps]
    # Second, since a caller with no name may still be an agent, who takes the first.
    return [steps[0], _REVIEW, *steps[1:]]


def next_steps(caller: Caller, home: Home) -> list[Step]:
    clone = caller.clone
    if steps := _set_up(clone):
        return steps
    here = worktrees.task_here(caller)
    if here and here.landed:
        steps = _push_the_trunk(clone, here)
    elif here and here.holder == caller.name:
        steps = _for_own_workspace(caller, home, here)
        if steps:
            return steps
    condition = "holder = ? AND NOT landed AND NOT escalated"
    for task in lookup.where(clone.ledger, condition, caller.name, limit=_MOST_OWN_TASKS):
        steps += _for_held_task(caller, task)
    steps += _new_work(clone.ledger, home, caller.name)
    if all(step.op != "sync" for step in steps):
        holder = caller.name if caller.is_agent else None
        # Never first: an agent that takes each first step would only ever ask.
        steps[1:1] = by_pull_request.ask_the_forge(clone, holder)
    if not caller.is_agent:
        steps = [*_finish_setting_up(clone), *_with_review(caller, steps), *_begin_sharing(clone)]
    steps += _land_for_others(clone, caller.name)
    for linked in maybe_own(caller):
        reason = f"If you started {linked.task}: go on with it."
        steps.append(Step("status", reason, cwd=str(linked.path)))
    if clone.repo.has_worktree and clone.trunk.tips and worktrees.commit_refusal(caller):
        steps.append(Step("workspace.ensure", "Or get a workspace for work that has no task."))
    return steps
