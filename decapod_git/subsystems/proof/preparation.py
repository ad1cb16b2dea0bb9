"""Making a fresh set of files usable, be it a workspace or a gate's checkout: `copy`, then `setup`."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from decapod_git.errors import Fault
from decapod_git.git import history
from decapod_git.git.repo import Repo
from decapod_git.ledger.events import digest
from decapod_git.subsystems.policy.model import WorkspacePolicy
from decapod_git.subsystems.proof import process
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.todo import heartbeat
from decapod_git.text import one_line

_SETUP_SECONDS = 3600
_LOCKFILES = (
    "*.lock",
    "*.lockb",
    "*-lock.json",
    "*-lock.yaml",
    "npm-shrinkwrap.json",
    "go.sum",
    "pylock*.toml",
)
_MANIFESTS = ("requirements*.txt", "requirements/*.txt", "pyproject.toml", "package.json", "go.mod")


def setup_key(repo: Repo, commit: str, policy: WorkspacePolicy) -> str:
    """Changes when `setup` has to run again."""
    globs = [f"**/{name}" for name in (*_LOCKFILES, *_MANIFESTS)] if policy.setup else []
    return digest([policy.setup, [file.new for file in history.changes(repo, None, commit, globs)]])


def copy_files(repo: Repo, policy: WorkspacePolicy, target: Path) -> list[str]:
    """Bring over what `copy` names from the primary checkout. Nothing that is already there is replaced."""
    copied = []
    for source in (
        path for glob in policy.copy if repo.primary for path in sorted(repo.primary.glob(glob))
    ):
        name = os.path.relpath(source, repo.primary)
        destination = target / name
        ours = Path(name).parts[0] in (".git", ".decapod")
        if (
            ours
            or os.path.lexists(destination)
            or not destination.resolve().is_relative_to(target.resolve())
        ):
            continue
        destination.parent.mkdir(parents=True, exist_ok=True)
        if source.is_dir():
            shutil.copytree(source, destination, symlinks=True)
        else:
            shutil.copy2(source, destination)
        copied.append(name)
    return copied


def set_up(
    session: Session, script: str, command: process.Command, where: Path, hold: Sequence[int] = ()
) -> None:
    session.progress(f"Setting up: {one_line(script)}")
    log = process.new_log(session.repo)
    ended = process.run(command, where, log, _SETUP_SECONDS, heartbeat.ticker(session), hold)
    if ended.status != 0:
        how = "did not finish" if ended.status is None else f"exited with {ended.status}"
        raise Fault(
            "setup_failed",
            f"The setup command `{one_line(script)}` {how}. Log: {log}\n{process.tail(log)}",
        )
    log.unlink()
