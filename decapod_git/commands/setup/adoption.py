"""Bringing the first policy to a hosted trunk by a branch and a pull request."""

from decapod_git.errors import BadInput, Step
from decapod_git.git import branches, history, worktrees
from decapod_git.reports import Report
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.policy.trunk import has_policy

_BRANCH = "adopt-decapod"


def awaits_the_host(clone: Clone) -> bool:
    """Whether the trunk is on a host, which may protect it, and has no policy there."""
    repo = clone.repo
    if clone.trunk.remote is None or not repo.hosted_url(repo.default_remote):
        return False
    return not has_policy(repo, clone.trunk.remote)


def free_branch(clone: Clone, stem: str = _BRANCH) -> str:
    known = clone.trunk.branches
    name = stem
    number = 1
    while name in known.local or name in known.remote:
        number += 1
        name = f"{stem}-{number}"
    return name


def offer(clone: Clone) -> Step:
    reason = f"If {clone.trunk.name} takes only pull requests: put the policy on a branch."
    return Step("init", reason, {"commit": True, "branch": free_branch(clone)})


def require_usable(caller: Caller, branch: str) -> None:
    clone = caller.clone
    if clone.repo.git_or_none("check-ref-format", "--branch", branch) != branch:
        raise BadInput("bad_params", f"{branch!r} cannot be the name of a branch.")
    if clone.repo.commit_of("HEAD") is None:
        message = "There is no commit to branch from yet."
        raise BadInput("no_trunk", message, [Step("init", "Commit here.", {"commit": True})])
    is_taken = branch != caller.branch and branch in clone.trunk.branches.local
    if is_taken or clone.trunk.protects(branch):
        message = f"--branch needs a new branch that is not protected, and {branch} is not one."
        raise BadInput("bad_params", message, [offer(clone)])


def move_to(caller: Caller, branch: str) -> list[str]:
    """Go on on a new branch, and say what was done. No file changes.

    An unpushed adoption is taken off the trunk, or a squash would leave the two diverged.
    """
    clone = caller.clone
    repo = clone.repo
    trunk = clone.trunk
    standing_on = branches.current(repo)
    if standing_on == branch:
        return []
    worktrees.start_branch(repo.path, branch)
    caller.reread_branch()
    actions = [f"switched to the new branch {branch}"]
    if standing_on == trunk.name and trunk.local and trunk.remote:
        base = history.merge_base(repo, trunk.local, trunk.remote)
        is_unpushed = has_policy(repo, trunk.local) and not has_policy(repo, base)
        if base and is_unpushed and branches.move(repo, trunk.name, base, trunk.local, "init"):
            actions.append(f"moved the unpushed commits of {trunk.name} to {branch}")
    clone.reread_trunk()
    return actions


def with_pull_request(clone: Clone, steps: list[Step], report: Report) -> list[Step]:
    """`init`'s next steps, with the way to a pull request before any new work."""
    repo = clone.repo
    trunk = clone.trunk
    branch = branches.current(repo)
    is_committed = has_policy(repo, repo.commit_of("HEAD"))
    if branch == trunk.name:
        step = offer(clone)
        if is_committed:
            report.notes.append(
                f"The policy is on {branch} only here. Push it before any task begins. "
                f"If the host protects {branch}, `init --branch` moves it to a branch instead."
            )
    elif branch and is_committed and not has_policy(repo, trunk.local):
        step = Step("workspace.publish", f"Push {branch}, for a pull request.")
        report.notes.append(
            f"Once the pull request is merged, switch back to {trunk.name} and run `git pull`."
        )
    else:
        return steps
    first = [one for one in steps if one.op in ("proof.run", "init")]
    return [*first, step, *(one for one in steps if one not in first)]
