"""Talking to remotes and bundles.

Without a terminal nothing prompts, and a silent remote is given up on.
"""

import os
import re
import signal
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from decapod_git import console
from decapod_git.errors import BadInput, Fault
from decapod_git.git import restrictions
from decapod_git.git.branches import HEADS
from decapod_git.git.process import GitError, text_of
from decapod_git.git.pushed import BY_PUSH
from decapod_git.git.refs import past_locks
from decapod_git.git.repo import Repo

_NO_PROMPTS = {
    "GIT_TERMINAL_PROMPT": "0",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
}
_DEFAULT_TIMEOUT = "20s"
# A branch's push runs the user's own hooks, which may test for minutes without a word.
_HOOK_SECONDS = 600
_FETCH = (
    "-c",
    "core.fsync=objects,reference",
    "fetch",
    "--progress",
    "--no-tags",
    "--no-write-fetch-head",
)
_FETCH_ALONE = (
    "--no-recurse-submodules",
    "--no-auto-gc",
    "--no-write-commit-graph",
    "--no-prune-tags",
    "--refmap=",
)
_PUSH = ("push", "--porcelain", "--progress", "--no-follow-tags")

# Patterns for what git says.
_PROGRESS = (
    "(remote: )?"
    "(Enumerating|Counting|Compressing|Writing|Receiving|Resolving|Unpacking|Delta|Total) |hint:"
)
_REF_MOVED = "cannot lock ref|incorrect old value"
_FAILED_HERE = f"{_REF_MOVED}|unable to update local ref|File exists|No space left|data is locked"
_LOST_A_RACE = (
    f"{_REF_MOVED}|stale info|fetch first|non-fast-forward|failed to update ref"
    "|already exists|failed to lock"
)
# Git hides a password, but not a token that stands in the place of the name.
_ACCOUNT_IN_URL = r"(https?://)[^/\s]*@"
_REFUSED_REF = r"^!\t\S*:(\S+)\t(.*)"


class Unreachable(Fault):
    def __init__(self, remote: str, reason: str, code: str = "remote_unreachable") -> None:
        super().__init__(code, f"Cannot reach {remote}: {reason}")


class PushRefused(Fault):
    """`raced` means that the remote's ref had moved, so trying again makes sense."""

    def __init__(self, remote: str, reason: str, raced: bool, refs: list[str]) -> None:
        super().__init__("push_refused", f"{remote} refused the push: {reason}")
        self.raced = raced
        self.refs = refs


class Advertised(NamedTuple):
    """Ref -> id, and the ref that HEAD names if that was asked for."""

    tips: dict[str, str]
    head: str | None


def _talk(
    repo: Repo, remote: str, *args: str, patience: int = 0, unattended: bool = False
) -> "subprocess.CompletedProcess[bytes]":
    """Run a git command that reaches the remote. `patience` is in seconds of silence.

    An `unattended` one behaves as if there were no terminal.
    """
    patience = max(patience, repo.config_seconds("decapod.timeout", _DEFAULT_TIMEOUT))
    command = list(args)
    if repo.relative_url(remote):
        # Git takes such a URL from the worktree that it runs in, but it is meant for the main one.
        command = ["-C", str(repo.main_worktree), *command]
    if console.may_prompt() and not unattended:
        return repo.attempt(*command)
    with repo.spawn(*command, env=without_prompts(repo), detached=True) as process:
        try:
            stdout, stderr = _wait_while_it_speaks(process, remote, patience)
        finally:
            if process.returncode is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGTERM)
    return subprocess.CompletedProcess(args, process.returncode, stdout, stderr)


def without_prompts(repo: Repo) -> dict[str, str]:
    # An askpass program is how CI systems hand over a token, so one that is set stays.
    askpass = repo.env.get("GIT_ASKPASS", repo.config.get("core.askpass", ""))
    return {**_NO_PROMPTS, "GIT_ASKPASS": askpass}


def _wait_while_it_speaks(
    process: "subprocess.Popen[bytes]", remote: str, patience: int
) -> tuple[bytes, bytes]:
    heard_before = 0
    while True:
        try:
            return process.communicate(timeout=patience)
        except subprocess.TimeoutExpired as waiting:
            heard = len(waiting.stderr or b"")
        if heard == heard_before:
            reason = f"no answer for {patience} s (git config decapod.timeout)"
            raise Unreachable(remote, reason, "remote_silent")
        heard_before = heard


def _complaint(stderr: bytes) -> str:
    """What git said, without its progress lines and hints, after the cause if we know it."""
    said = re.sub(_ACCOUNT_IN_URL, r"\1", text_of(stderr))
    lines = [line for line in said.splitlines() if not re.match(_PROGRESS, line)]
    if restriction := restrictions.behind(said):
        lines.insert(0, restriction)
    return "\n".join(line.strip() for line in lines if line.strip())


def fetch(
    repo: Repo,
    remote: str,
    refspecs: Sequence[str],
    *,
    prune: bool = True,
    unattended: bool = False,
) -> None:
    """Fetch just these refs.

    A failure on our side, such as a lock file, is a GitError; one on the way is Unreachable.
    """
    command = [*_FETCH, *_FETCH_ALONE]
    if prune and repo.is_promisor(remote):
        # A partial clone's filter would leave every record to be fetched one by one.
        command.append("--no-filter")
    if prune:
        command.append("--prune")
    else:
        command.append("--no-prune")
    done = _talk(repo, remote, *command, "--", remote, *refspecs, unattended=unattended)
    if not done.returncode:
        return
    reason = _complaint(done.stderr)
    if re.search(_FAILED_HERE, reason):
        raise GitError("fetch", reason)
    raise Unreachable(remote, reason)


def fetch_branch(repo: Repo, remote: str, branch: str, *, unattended: bool = False) -> None:
    """Update one remote-tracking branch, if the remote has it."""
    refspec = f"+{HEADS}{branch}:refs/remotes/{remote}/{branch}"
    fetch_it = partial(fetch, repo, remote, [refspec], prune=False, unattended=unattended)
    try:
        past_locks(repo, fetch_it, None, [])
    except Unreachable as error:
        if "couldn't find remote ref" not in error.message:
            raise
    except GitError as error:
        # If the ref has moved, another fetch has just done our work.
        if not re.search(_REF_MOVED, error.stderr):
            raise


def fetch_branches(repo: Repo, remote: str, branches: Sequence[str]) -> list[str]:
    """Update the remote-tracking branches of those that the remote has, and give the others.

    A name that is no branch's matches nothing there, so it never reaches a refspec.
    """
    refs = [HEADS + branch for branch in dict.fromkeys(branches) if "\0" not in branch]
    tips = advertised(repo, remote, *refs).tips
    for ref in refs:
        branch = ref.removeprefix(HEADS)
        if ref in tips and tips[ref] != repo.commit_of(f"refs/remotes/{remote}/{branch}"):
            fetch_branch(repo, remote, branch)
    return [branch for branch in branches if HEADS + branch not in tips]


def update_submodule(repo: Repo, folder: str, settings: Sequence[str]) -> None:
    """Clone one submodule into this worktree, without those inside it."""
    command = ("submodule", "update", "--init", "--checkout", "--progress")
    done = _talk(
        repo, f"the submodule {folder}", *settings, "--literal-pathspecs", *command, "--", folder
    )
    if done.returncode:
        raise GitError("submodule update", _complaint(done.stderr))


def advertised(repo: Repo, remote: str, *patterns: str, unattended: bool = False) -> Advertised:
    """The remote's refs that match."""
    command = ["ls-remote", "--symref", "--", remote, *patterns]
    done = _talk(repo, remote, *command, unattended=unattended)
    if done.returncode:
        raise Unreachable(remote, _complaint(done.stderr))
    tips = {}
    head = None
    for line in os.fsdecode(done.stdout).split("\n")[:-1]:
        value, ref = line.split("\t")
        if not value.startswith("ref: "):
            tips[ref] = value
        elif ref == "HEAD":
            head = value.removeprefix("ref: ")
    return Advertised(tips, head)


def _push(
    repo: Repo,
    remote: str,
    options: Sequence[str],
    refspecs: Sequence[str],
    patience: int = 0,
    *,
    unattended: bool = False,
) -> None:
    command = [*_PUSH, *options, "--", remote, *refspecs]
    mirror = f"remote.{remote}.mirror"
    if repo.config_is_true(mirror):
        # A mirror remote would turn any push into one of everything.
        command = ["-c", f"{mirror}=false", *command]
    done = _talk(repo, remote, *command, patience=patience, unattended=unattended)
    if not done.returncode:
        return
    refused = dict(re.findall(_REFUSED_REF, text_of(done.stdout), re.MULTILINE))
    distinct_reasons = dict.fromkeys(refused.values())
    reason = "\n".join([*distinct_reasons, _complaint(done.stderr)])
    if not refused and "failed to push some refs" not in reason:
        raise Unreachable(remote, reason)
    raced = bool(re.search(_LOST_A_RACE, reason))
    raise PushRefused(remote, reason, raced, list(refused))


def push_leased(
    repo: Repo,
    remote: str,
    updates: Mapping[str, tuple[str, str | None]],
    *,
    unattended: bool = False,
) -> None:
    """Set each ref to (new, expected) only if it is still as expected. No pre-push hook runs."""
    options = ["--no-verify", "--no-recurse-submodules"]
    refspecs = []
    for ref, (new, expected) in updates.items():
        options.append(f"--force-with-lease={ref}:{expected or ''}")
        refspecs.append(f"{new}:{ref}")
    _push(repo, remote, options, refspecs, unattended=unattended)


def push_branch(
    repo: Repo, remote: str, commit: str, branch: str, *, replacing: str | None = None
) -> None:
    """An ordinary push, hooks included. With `replacing`, it may rewrite that commit's history."""
    options = []
    if replacing:
        options.append(f"--force-with-lease={HEADS}{branch}:{replacing}")
    _push(repo, remote, options, [f"{commit}:{HEADS}{branch}"], _HOOK_SECONDS)
    tracking = f"refs/remotes/{remote}/"
    if repo.config.get(f"remote.{remote}.fetch") != f"+{HEADS}*:{tracking}*":
        # In a single-branch or a bare clone, git keeps no track of what it has pushed.
        repo.attempt("update-ref", "-m", BY_PUSH, tracking + branch, commit, detached=True)


def rehearse_push(repo: Repo, remote: str, options: Sequence[str], refspecs: Sequence[str]) -> str:
    """What `git push --porcelain` would report, with whole ids. Nothing is sent."""
    dry_run = ("push", "--dry-run", "--porcelain", "--no-verify", "--no-recurse-submodules")
    command = ["-c", "core.abbrev=no", *dry_run, *options, "--", remote, *refspecs]
    done = _talk(repo, remote, *command)
    report = os.fsdecode(done.stdout)
    if not done.returncode or re.search(_REFUSED_REF, report, re.MULTILINE):
        return report
    reason = _complaint(done.stderr)
    if "failed to push some refs" in reason:
        raise GitError("push", reason)
    raise Unreachable(remote, reason)


def bundle_refs(repo: Repo, path: Path) -> list[str]:
    listing = repo.git_or_none("bundle", "list-heads", str(path))
    if listing is None:
        raise BadInput("bad_bundle", f"{path} is not a git bundle.")
    return [line.partition(" ")[2] for line in listing.splitlines()]


def write_bundle(repo: Repo, path: Path, refs: Sequence[str]) -> None:
    repo.git("bundle", "create", "--quiet", str(path), *refs)
