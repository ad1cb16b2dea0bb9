"""Running a command on a workspace inside a container, which never sees the real repository."""

from math import inf
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from msgspec import Struct

from decapod_git.errors import BadInput, Fault, Refusal, Step
from decapod_git.git import standin
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.declare import MOST_TEXT, Reply, TaskId, about
from decapod_git.subsystems.proof import container, process
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.todo import claims, heartbeat, lookup
from decapod_git.subsystems.todo.model import Task
from decapod_git.subsystems.workspace import worktrees
from decapod_git.subsystems.workspace.operations import steps_in
from decapod_git.subsystems.workspace.worktrees import LinkedWorktree
from decapod_git.text import count, some


class Ran(Struct):
    exit_status: int | None
    commits: list[str]
    image_digest: str
    log_path: str
    log_tail: str


def run(
    session: Session,
    command: Annotated[
        list[Annotated[str, about("A word.", most=MOST_TEXT)]],
        about("The command, after `--`.", most=1000),
    ],
    *,
    image: Annotated[str, about("The image to run it in.", most=1000)],
    id: TaskId | None = None,
) -> Reply[Ran]:
    """Run a command on a workspace in a container with no network. Commits that it makes come
    back to the branch.
    """
    if not command:
        raise BadInput("bad_params", "Give the command after `--`.")
    task, linked = _find_workspace(session.caller, id)
    if linked is None or linked.worktree.branch is None:
        message = "This needs a workspace on a branch."
        raise Refusal("workspace_required", message, worktrees.ENSURE_HINT, [worktrees.ENSURE])
    branch = linked.worktree.branch
    if len(command) == 1:  # one word is a line for the shell, as in a gate
        command = ["/bin/sh", "-c", command[0]]
    found = container.find(session.repo, image, session.progress.say)
    log = process.new_log(session.repo)
    with TemporaryDirectory(prefix="decapod-") as folder:
        copy = standin.StandIn(session.repo, linked.worktree, Path(folder))
        mounts = {
            container.WORK: linked.path,
            f"{container.WORK}/.git": copy.pointer,
            standin.INSIDE: copy.git_dir,
        }
        contained = found.command(command, mounts, {})
        try:
            ended = process.run(contained, linked.path, log, inf, heartbeat.watch(session).tick)
        finally:
            commits, kept = copy.bring_back()
    if kept:
        session.notes.add(f"Commits that do not continue {branch} are kept on {some(kept)}.")
    tail = process.tail(log)
    if ended.status == container.ENGINE_FAILED:
        message = f"Exit status {ended.status}, which is how the engine says that it failed. {tail}"
        raise Fault("container_failed", message)
    result = Ran(ended.status, commits, found.digest, str(log), tail)
    summary = f"{count(len(commits), 'commit')} came back to {branch}. Log: {log}"
    if ended.status == 0:
        return Reply(result, f"{tail}\n{summary}".lstrip(), steps_in(session.caller, linked, task))
    cwd = session.caller.elsewhere(linked.path)
    raise Refusal(
        "verification_required",
        f"The command exited with {ended.status}. {summary}",
        "Read its log.",
        [Step("workspace.status", "See what it left.", cwd=cwd)],
        kind="validation_failed",
        evidence={"log_tail": tail},
        result=result,
    )


def _find_workspace(caller: Caller, given: str | None) -> tuple[Task | None, LinkedWorktree | None]:
    repo = caller.clone.repo
    if not given:
        worktrees.require_own_worktree(caller)
        return worktrees.task_here(caller), worktrees.here(repo)
    task = lookup.find(caller.clone.ledger, given)
    if caller.named_agent:
        claims.require_holder(caller, task, "workspace.run")
    return task, worktrees.of_task(repo, task)
