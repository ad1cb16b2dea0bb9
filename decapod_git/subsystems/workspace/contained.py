"""Running a command on a workspace inside a container, which never sees the real repository."""

from math import inf
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from msgspec import Struct

from decapod_git.errors import BadInput, Fault, Refusal, Step
from decapod_git.git import standin
from decapod_git.subsystems.declare import MOST_TEXT, Reply, TaskId, about
from decapod_git.subsystems.proof import container, process
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.todo import claims, heartbeat, lookup
from decapod_git.subsystems.workspace import worktrees
from decapod_git.subsystems.workspace.operations import steps_in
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
    """Run a command on a workspace in a container with no network. Commits that it makes come back to the branch."""
    if not command:
        raise BadInput("bad_params", "Give the command after `--`.")
    task = lookup.find(session.ledger, id) if id else worktrees.task_here(session.caller)
    if id and task and session.caller.named_agent:
        claims.require_holder(session.caller, task, "workspace.run")
    elif not id:
        worktrees.require_own_worktree(session.caller)
    place = worktrees.of_task(session.repo, task) if id and task else worktrees.here(session.repo)
    if place is None or place.worktree.branch is None:
        raise Refusal(
            "workspace_required",
            "This needs a workspace on a branch.",
            worktrees.ENSURE_HINT,
            [worktrees.ENSURE],
        )
    found = container.find(session.repo, image, session.progress.say)
    log = process.new_log(session.repo)
    with TemporaryDirectory(prefix="decapod-") as folder:
        copy = standin.StandIn(session.repo, place.worktree, Path(folder))
        mounts = {
            container.WORK: place.path,
            f"{container.WORK}/.git": copy.pointer,
            standin.INSIDE: copy.git_dir,
        }
        # One word is a line for the shell, as in a gate.
        argv = ["/bin/sh", "-c", command[0]] if len(command) == 1 else command
        try:
            ended = process.run(
                found.command(argv, mounts, {}), place.path, log, inf, heartbeat.watch(session).tick
            )
        finally:
            commits, kept = copy.bring_back()
    if kept:
        session.notes.add(
            f"Commits that do not continue {place.worktree.branch} are kept on {some(kept)}."
        )
    if ended.status == container.ENGINE_FAILED:
        message = f"Exit status {ended.status}, which is how the engine says that it failed. {process.tail(log)}"
        raise Fault("container_failed", message)
    result = Ran(ended.status, commits, found.digest, str(log), process.tail(log))
    summary = f"{count(len(commits), 'commit')} came back to {place.worktree.branch}. Log: {log}"
    if ended.status != 0:
        steps = [
            Step("workspace.status", "See what it left.", cwd=session.caller.elsewhere(place.path))
        ]
        message = f"The command exited with {ended.status}. {summary}"
        evidence = {"log_tail": result.log_tail}
        raise Refusal(
            "verification_required",
            message,
            "Read its log.",
            steps,
            kind="validation_failed",
            evidence=evidence,
            result=result,
        )
    return Reply(
        result, f"{result.log_tail}\n{summary}".lstrip(), steps_in(session.caller, place, task)
    )
