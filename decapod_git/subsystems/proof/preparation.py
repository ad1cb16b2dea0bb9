"""Making a fresh workspace, or a gate's checkout, usable: `copy`, then `setup`."""

import os
import posixpath
import shutil
from collections.abc import Sequence
from pathlib import Path

from decapod_git import globs
from decapod_git.errors import Fault
from decapod_git.git import history
from decapod_git.git.history import FileChange
from decapod_git.git.repo import Repo
from decapod_git.ledger.events import digest
from decapod_git.progress import Watch
from decapod_git.subsystems.policy.model import WorkspacePolicy
from decapod_git.subsystems.proof import process, python_manifests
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
_MANIFESTS = (
    "requirements*.txt",
    "requirements/*.txt",
    "pyproject.toml",
    "package.json",
    "pnpm-workspace.yaml",
    ".npmrc",
    ".yarnrc*",
    "bunfig.toml",
    "deno.json*",
    "go.mod",
    "Gemfile*",
    "gems.rb",
    "gems.locked",
    "*.gemspec",
)


def _with_what_links_lead_to(
    repo: Repo, commit: str, files: Sequence[FileChange]
) -> list[FileChange]:
    found = list(files)
    for file in found:  # it grows as links are followed
        if not history.is_link(file.new):
            continue
        written = os.fsdecode(repo.objects.read(str(file.blob)) or b"")
        target = posixpath.normpath(posixpath.join(posixpath.dirname(file.path), written))
        if target.partition("/")[0] not in ("", ".", ".."):
            targets = history.changes(repo, None, commit, [globs.escape(target)])
            found += [one for one in targets if one not in found]
    return found


def setup_key(repo: Repo, commit: str, policy: WorkspacePolicy) -> str:
    """Changes when `setup` has to run again."""
    watched = []
    if policy.setup:
        watched = [f"**/{name}" for name in (*_LOCKFILES, *_MANIFESTS)]
    files = history.changes(repo, None, commit, watched)
    contents = [file.new for file in _with_what_links_lead_to(repo, commit, files)]
    contents += python_manifests.entries(repo, commit, policy.setup or "")
    return digest([policy.setup, contents])


def _may_copy_to(target: Path, name: str) -> bool:
    if Path(name).parts[0] in (".git", ".decapod"):
        return False
    destination = target / name
    if os.path.lexists(destination):
        return False
    return destination.resolve().is_relative_to(target.resolve())


def copy_files(repo: Repo, policy: WorkspacePolicy, target: Path) -> list[str]:
    """Bring over what `copy` names from the primary checkout. Nothing is replaced."""
    if repo.primary is None:
        return []
    copied = []
    for glob in policy.copy:
        for name in globs.existing(repo.primary, glob):
            source = repo.primary / name
            if not source.exists() or not _may_copy_to(target, name):
                continue
            destination = target / name
            destination.parent.mkdir(parents=True, exist_ok=True)
            if source.is_dir():
                shutil.copytree(source, destination, symlinks=True)
            else:
                shutil.copy2(source, destination)
            copied.append(name)
    return copied


def set_up(
    repo: Repo,
    watch: Watch,
    script: str,
    command: process.Command,
    where: Path,
    hold: Sequence[int] = (),
    log: Path | None = None,
) -> None:
    """Without a `log`, one is made among the repository's."""
    watch.say(f"Setting up: {one_line(script)}")
    log = log or process.new_log(repo)
    ended = process.run(command, where, log, _SETUP_SECONDS, watch.tick, hold)
    if ended.status == 0:
        log.unlink()
        return
    how = f"exited with {ended.status}"
    if ended.status is None:
        how = "did not finish"
    message = f"The setup command `{one_line(script)}` {how}. Log: {log}\n{process.tail(log)}"
    raise Fault("setup_failed", message)
