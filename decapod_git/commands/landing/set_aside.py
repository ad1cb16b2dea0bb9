"""`land --set-aside`: the local trunk follows the remote's, and its own commits go on a branch."""

from msgspec import Struct

from decapod_git import files
from decapod_git.commands import guidance
from decapod_git.commands.landing import divergence, returning, trunk_move, turns
from decapod_git.commands.landing.returning import Returned
from decapod_git.errors import BadInput, Fault, Step
from decapod_git.git import branches, history
from decapod_git.reports import Report
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.todo import landed, lookup
from decapod_git.subsystems.workspace import missing, worktrees
from decapod_git.subsystems.workspace import steps as workspace_steps
from decapod_git.text import count, one_line, some

_MOST_STEPS = 5


class SetAside(Struct):
    """`branch` has the `commits` that only the local trunk had, newest first."""

    branch: str
    commits: list[str]
    tasks: list[Returned]


def _keep_on_a_branch(clone: Clone, tip: str) -> str:
    taken = clone.trunk.branches.local
    branch = f"set-aside/{tip[:12]}"
    if "set-aside" in taken:  # git cannot have that branch and others under it
        branch = f"set-aside-{tip[:12]}"
    while taken.get(branch, tip) != tip:
        branch += "-again"
    is_there = branch in taken or branches.move(clone.repo, branch, tip, None, "set aside")
    if not is_there:
        raise Fault("git_failed", f"Cannot make the branch {branch}.", [divergence.SET_ASIDE])
    return branch


def _follow_the_remote(session: Session, report: Report) -> None:
    trunk = session.trunk
    assert trunk.local and trunk.remote
    if divergence.would_lose_the_policy(session.clone):
        raise BadInput(
            "not_applicable",
            f"The remote's {trunk.name} has no policy, so following it would switch the gates off. "
            "Merge both in a workspace with `git decapod workspace update`, and land that.",
            [Step("workspace.ensure", "Get a workspace.")],
        )
    move = (trunk.name, trunk.local, trunk.remote, divergence.SET_ASIDE)
    trunk_move.require_clear(session.caller, *move)
    branch = _keep_on_a_branch(session.clone, trunk.local)
    files.replace_file(divergence.unfinished_file(session.repo), branch.encode())
    if not trunk_move.advance(session.caller, *move):
        message = f"{trunk.name} moved meanwhile, and was left where it is."
        raise Fault("trunk_busy", message, [divergence.SET_ASIDE])
    report.touched += [branches.HEADS + branch, branches.HEADS + trunk.name]
    session.clone.reread_trunk()


def _return_tasks(session: Session) -> SetAside | None:
    """It goes by what is on record, so that it also finishes for a process that was killed."""
    record = divergence.unfinished_file(session.repo)
    if not record.exists():
        return None
    branch = record.read_text()
    tip = session.trunk.branches.local.get(branch)
    outcome = None
    if tip and not session.trunk.contains(tip):
        commits = history.commits(session.repo, tip, session.trunk.tips)
        outcome = SetAside(branch, commits, returning.tasks_of(session.caller, branch, tip))
    record.unlink()
    session.clone.reread_trunk()
    return outcome


def run(session: Session, report: Report) -> SetAside | None:
    """None if the trunks have not diverged, as when another lander was here first."""
    with turns.taken(session):
        session.ledger.refresh()
        session.home.pull()
        session.home.refresh_trunk(may_prompt=True)
        session.clone.reread_trunk()
        outcome = _return_tasks(session)
        if divergence.has_diverged(session.clone):
            landed.notice(session.caller)
            _follow_the_remote(session, report)
            outcome = _return_tasks(session)
    session.home.push()
    return outcome


def text(clone: Clone, outcome: SetAside | None) -> str:
    trunk = clone.trunk
    if outcome is None:
        return f"Nothing to set aside: the local {trunk.name} has not diverged from a remote's."
    lines = [
        f"Set {count(len(outcome.commits), 'commit')} aside on {outcome.branch}: "
        f"{trunk.name} is at {trunk.newest()[:12]}."
    ]
    for returned in outcome.tasks:
        holder = one_line(lookup.find(clone.ledger, returned.task).holder or "")
        lines.append(f"{returned.task}  back with {holder}: {_standing(returned)}")
    lines.append(f"To bring back a commit that had no task, pick it from {outcome.branch}.")
    return "\n".join(lines)


def _standing(returned: Returned) -> str:
    if returned.state == "verified":
        return "verified, and can land again"
    if returned.stacked_on:
        return f"built on {returned.stacked_on}, which conflicts"
    if returned.conflicts:
        return f"conflicts in {some(returned.conflicts)}"
    return "has a new gate to pass"


def _steps_for(session: Session, returned: Returned) -> list[Step]:
    caller = session.caller
    task = lookup.find(session.ledger, returned.task)
    if task.state == "verified":
        return guidance.after_verifying(session.clone, task)[:1]
    if worktrees.of_task(session.repo, task) is None:
        return missing.steps(caller, task)
    if not returned.conflicts:
        return workspace_steps.in_workspace_of(caller, task, "done", f"Prove {task.id} again.")
    if returned.stacked_on is None:
        reason = f"Merge the trunk into {task.id}, and resolve the conflicts."
        return workspace_steps.in_workspace_of(caller, task, "workspace.update", reason)
    reason = f"If {task.id} can do without {returned.stacked_on}: move it to the trunk."
    steps = workspace_steps.in_workspace_of(caller, task, "workspace.update", reason)
    return [step._replace(params={"unstack": True}) for step in steps]


def steps(session: Session, outcome: SetAside | None) -> list[Step]:
    found = []
    if outcome:
        verified_first = sorted(outcome.tasks, key=lambda one: one.state != "verified")
        for returned in verified_first[:_MOST_STEPS]:
            found += _steps_for(session, returned)
    return [*found, Step("status", "See what waits to land.")]
