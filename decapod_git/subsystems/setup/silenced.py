"""The checks of our hooks where git will not run them, as in Gemini CLI's shell.

We call what the hook's script would have called. Git's settings stay, so no other hook runs.
"""

import os
import subprocess
import sys
from collections.abc import Sequence

from decapod_git.git import branches, next_commit, next_push, transport
from decapod_git.git.next_push import Move
from decapod_git.git.process import GitError, text_of
from decapod_git.git.repo import Repo
from decapod_git.subsystems.setup import hooks

_ENTRY = (sys.executable, "-E", "-P", "-m", "decapod_git.frontends.githooks")


def is_silenced(repo: Repo, hook: str) -> bool:
    """Whether it was installed, and yet git would not run it."""
    return hook in hooks.installed(repo) and hook in hooks.not_live(repo)


def _objection(repo: Repo, args: Sequence[str], stdin: str = "") -> str | None:
    done = subprocess.run(
        [*_ENTRY, *args], cwd=repo.path, env=repo.env, input=os.fsencode(stdin), capture_output=True
    )
    if done.returncode:
        return text_of(done.stderr) or f"The {args[0]} check ended with {done.returncode}."
    return None


def objection_to_commit(repo: Repo) -> str | None:
    """What pre-commit says against what is staged."""
    return _objection(repo, ["pre-commit"])


def objection_to_push(
    repo: Repo, remote: str, moves: Sequence[Move], *, sending: bool
) -> str | None:
    """What pre-push says. If it is `sending`, the ledger and large files go ahead of the push."""
    lines = [f"{move.new} {move.new} {move.ref} {move.old}\n" for move in moves]
    if not lines:
        return None
    url = repo.git_or_none("remote", "get-url", "--push", "--", remote) or remote
    hook = "pre-push" if sending else "planned-push"
    return _objection(repo, [hook, remote, url], "".join(lines))


def check_commit(repo: Repo, only: Sequence[str] = ()) -> None:
    """Fail as `git commit` would if pre-commit refused what is staged, or just those files."""
    if not is_silenced(repo, "pre-commit"):
        return
    with next_commit.trial_index(repo):
        if only:
            next_commit.take_paths(repo, repo.path, only, only=True)
        if objection := objection_to_commit(repo):
            raise GitError("commit", objection)


def push_branch(
    repo: Repo, remote: str, commit: str, branch: str, *, replacing: str | None = None
) -> None:
    """`transport.push_branch`, with our pre-push check whether or not git runs it."""
    if is_silenced(repo, "pre-push"):
        ref = branches.HEADS + branch
        options = []
        if replacing:
            options.append(f"--force-with-lease={ref}:{replacing}")
        # A push that has lost a race moves nothing, and is left to git to report.
        moves = next_push.moves(repo, remote, options, [f"{commit}:{ref}"])
        if objection := objection_to_push(repo, remote, moves, sending=True):
            raise transport.PushRefused(remote, objection, False, [ref])
    transport.push_branch(repo, remote, commit, branch, replacing=replacing)
