"""Talking to remotes and bundles. Without a terminal nothing prompts, and a silent remote is given up on."""

import os
import re
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from decapod_git.errors import BadInput, Fault
from decapod_git.git.branches import HEADS
from decapod_git.git.process import GitError, text_of
from decapod_git.git.refs import past_locks
from decapod_git.git.repo import Repo

_NO_PROMPTS = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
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


class Unreachable(Fault):
    def __init__(self, remote: str, reason: str, code: str = "remote_unreachable") -> None:
        super().__init__(code, f"Cannot reach {remote}: {reason}")


class PushRefused(Fault):
    """`raced` means that the remote's ref was not where we last saw it, so trying again makes sense."""

    def __init__(self, remote: str, reason: str, raced: bool, refs: list[str]) -> None:
        super().__init__("push_refused", f"{remote} refused the push: {reason}")
        self.raced = raced
        self.refs = refs


def _talk(
    repo: Repo, remote: str, *args: str, patience: int = 0
) -> "subprocess.CompletedProcess[bytes]":
    patience = max(patience, repo.config_seconds("decapod.timeout", _DEFAULT_TIMEOUT))
    attended = os.isatty(0) and sys.stderr.isatty()
    # A program that GIT_ASKPASS names is how CI systems hand over a token, so one that is set stays.
    env = (
        {}
        if attended
        else {
            **_NO_PROMPTS,
            "GIT_ASKPASS": repo.env.get("GIT_ASKPASS", repo.config.get("core.askpass", "")),
        }
    )
    # Git takes a relative URL from the worktree that it runs in, but it was written for the primary one.
    start = ["-C", str(repo.primary)] if repo.relative_url(remote) else []
    with repo.spawn(*start, *args, env=env, detached=not attended) as process:
        heard = 0
        try:
            while True:
                try:
                    stdout, stderr = process.communicate(timeout=None if attended else patience)
                    return subprocess.CompletedProcess(args, process.returncode, stdout, stderr)
                except subprocess.TimeoutExpired as waiting:
                    if len(waiting.stderr or b"") == heard:
                        reason = f"no answer for {patience} s (git config decapod.timeout)"
                        raise Unreachable(remote, reason, "remote_silent") from None
                    heard = len(waiting.stderr or b"")
        finally:
            if process.returncode is None and not attended:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGTERM)


def _complaint(stderr: bytes) -> str:
    progress = r"(remote: )?(Enumerating|Counting|Compressing|Writing|Receiving|Resolving|Unpacking|Delta|Total) |hint:"
    return "\n".join(
        line.strip()
        for line in text_of(stderr).splitlines()
        if line.strip() and not re.match(progress, line)
    )


def fetch(repo: Repo, remote: str, refspecs: Sequence[str], *, prune: bool = True) -> None:
    """A failure on our side, such as a lock file, is a GitError; one on the way to the remote is Unreachable."""
    # A partial clone's filter would leave every record to be fetched one by one.
    whole = ["--no-filter"] if prune and f"remote.{remote}.promisor" in repo.config else []
    done = _talk(
        repo,
        remote,
        *_FETCH,
        *_FETCH_ALONE,
        *whole,
        "--prune" if prune else "--no-prune",
        "--",
        remote,
        *refspecs,
    )
    if done.returncode:
        reason = _complaint(done.stderr)
        if re.search(
            "cannot lock ref|unable to update local ref|incorrect old value|File exists|No space left|data is locked",
            reason,
        ):
            raise GitError("fetch", reason)
        raise Unreachable(remote, reason)


def fetch_branch(repo: Repo, remote: str, branch: str) -> None:
    """Update one remote-tracking branch, if the remote has it."""
    refspec = f"+{HEADS}{branch}:refs/remotes/{remote}/{branch}"
    try:
        past_locks(repo, lambda: fetch(repo, remote, [refspec], prune=False), None, [])
    except Unreachable as error:
        if "couldn't find remote ref" not in error.message:
            raise
    except GitError as error:
        if not re.search(
            "cannot lock ref|incorrect old value", error.stderr
        ):  # else another fetch has just moved it
            raise


def advertised(repo: Repo, remote: str, *patterns: str) -> dict[str, str]:
    done = _talk(repo, remote, "ls-remote", "--", remote, *patterns)
    if done.returncode:
        raise Unreachable(remote, _complaint(done.stderr))
    return {
        ref: oid for oid, ref in (line.split("\t") for line in text_of(done.stdout).splitlines())
    }


def _push(
    repo: Repo, remote: str, options: Sequence[str], refspecs: Sequence[str], patience: int = 0
) -> None:
    # A mirror remote would turn any push into one of everything.
    plain = (
        ["-c", f"remote.{remote}.mirror=false"] if f"remote.{remote}.mirror" in repo.config else []
    )
    command = (
        "push",
        "--porcelain",
        "--progress",
        "--no-follow-tags",
        *options,
        "--",
        remote,
        *refspecs,
    )
    done = _talk(repo, remote, *plain, *command, patience=patience)
    if not done.returncode:
        return
    refused = dict(re.findall(r"^!\t\S*:(\S+)\t(.*)", text_of(done.stdout), re.MULTILINE))
    reason = "\n".join([*dict.fromkeys(refused.values()), _complaint(done.stderr)])
    if not refused and "failed to push some refs" not in reason:
        raise Unreachable(remote, reason)
    raced = r"stale info|fetch first|non-fast-forward|failed to update ref|cannot lock ref|incorrect old value"
    raise PushRefused(
        remote,
        reason,
        bool(re.search(raced + "|already exists|failed to lock", reason)),
        list(refused),
    )


def push_leased(repo: Repo, remote: str, updates: Mapping[str, tuple[str, str | None]]) -> None:
    """Set each ref to (new, expected) only if it is still as expected. The user's pre-push hook is not for these."""
    leases = [
        f"--force-with-lease={ref}:{expected or ''}" for ref, (_, expected) in updates.items()
    ]
    refspecs = [f"{new}:{ref}" for ref, (new, _) in updates.items()]
    _push(repo, remote, ["--no-verify", "--no-recurse-submodules", *leases], refspecs)


def push_branch(
    repo: Repo, remote: str, commit: str, branch: str, *, replacing: str | None = None
) -> None:
    """An ordinary push, hooks included. With `replacing`, it may rewrite that one commit's history."""
    lease = [f"--force-with-lease={HEADS}{branch}:{replacing}"] if replacing else []
    _push(repo, remote, lease, [f"{commit}:{HEADS}{branch}"], _HOOK_SECONDS)


def bundle_refs(repo: Repo, path: Path) -> list[str]:
    listing = repo.git_or_none("bundle", "list-heads", str(path))
    if listing is None:
        raise BadInput("bad_bundle", f"{path} is not a git bundle.")
    return [line.partition(" ")[2] for line in listing.splitlines()]


def write_bundle(repo: Repo, path: Path, refs: Sequence[str]) -> None:
    repo.git("bundle", "create", "--quiet", str(path), *refs)
