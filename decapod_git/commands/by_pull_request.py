"""The steps to offer where work lands by pull request, and the forge would refuse `land`.

Every answer and every hook's refusal passes through `without_land`, so no command has to know.
"""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from decapod_git.errors import DecapodError, Step
from decapod_git.subsystems.clone import Clone

if TYPE_CHECKING:
    from decapod_git.subsystems.todo.model import Task


def is_the_way(clone: Clone) -> bool:
    return clone.trunk.rules.policy.land == "pr" and clone.repo.default_remote is not None


def publish_step(clone: Clone, params: Mapping[str, object], cwd: str | None = None) -> Step:
    from decapod_git.subsystems.sharing import forges

    if forges.is_known(clone.repo):
        why = "Push the branch, and open or update its pull request."
        return Step("workspace.publish", why, {**params, "open": True}, cwd=cwd)
    return Step("workspace.publish", "Push the branch for a pull request.", params, cwd=cwd)


def wait_step(task: "Task") -> Step:
    return Step("sync", f"Once the pull request of {task.id} is merged: learn of that.")


def ask_the_forge(clone: Clone, holder: str | None = None) -> list[Step]:
    """Nothing else tells of a review or a merge. A first `sync` would also begin to share."""
    from decapod_git.subsystems.todo import lookup

    if not clone.repo.home or not lookup.has_open_pull_request(clone.ledger, holder):
        return []
    return [Step("sync", "Learn whether a pull request has been reviewed or merged.")]


def publish_command(clone: Clone) -> str:
    if "open" in publish_step(clone, {}).params:
        return "workspace publish --open"
    return "workspace publish"


def is_published(clone: Clone, task: "Task") -> bool:
    """Whether the remote's branch has the task's work."""
    from decapod_git.git import history

    if task.work is None:
        return False
    request = task.pull_request
    if request and request.state == "open" and request.commit == task.work.commit:
        return True
    pushed = clone.trunk.branches.remote.get(task.branch or "")
    return pushed is not None and history.is_ancestor(clone.repo, task.work.commit, pushed)


def _in_place_of(clone: Clone, land: Step) -> Step | None:
    from decapod_git.subsystems.todo import lookup, pull_requests

    named = land.params.get("id")
    if named is None:
        return publish_step(clone, {}, land.cwd)
    task = None
    if str(named).startswith("t-"):
        task = lookup.get(clone.ledger, str(named))
    if task is None or task.landed:  # it would only push the trunk
        return None
    if pull_requests.is_turned_down(task):
        return Step(
            "review", "Its pull request was closed: it waits for a person.", {"id": task.id}
        )
    if is_published(clone, task):
        return wait_step(task)
    return publish_step(clone, {"id": task.id}, land.cwd)


def _replaced(clone: Clone, steps: Sequence[Step]) -> list[Step]:
    offered: list[Step] = []
    for step in steps:
        instead = _in_place_of(clone, step) if step.op == "land" else step
        if instead and instead not in offered:
            offered.append(instead)
    return offered or [Step("status", "See where things stand.")]


def without_land(clone: Clone, steps: Sequence[Step]) -> list[Step]:
    if all(step.op != "land" for step in steps):
        return list(steps)
    try:
        if is_the_way(clone):
            return _replaced(clone, steps)
    except DecapodError:  # such as a broken policy, which the answer may be about
        pass
    return list(steps)
