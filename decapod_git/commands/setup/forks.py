"""Naming the trunk's remote apart from home, as in a fork."""

from decapod_git.errors import BadInput
from decapod_git.git.repo import TRUNK_REMOTE_KEY, Repo
from decapod_git.subsystems.caller import marker
from decapod_git.subsystems.sharing import refusal
from decapod_git.text import one_line, some

_UPSTREAM = "upstream"
OFFER = (
    f"There is a remote named {_UPSTREAM}. If this is a fork of it, have tasks start from its "
    f"default branch: `git decapod init --trunk-remote {_UPSTREAM}`."
)


def unused_upstream(repo: Repo) -> bool:
    """Whether to offer it. Naming any remote, even home, ends the offer."""
    if repo.named_trunk_remote or _UPSTREAM not in repo.remotes:
        return False
    return repo.trunk_remote != _UPSTREAM


def name_trunk_remote(repo: Repo, remote: str) -> list[str]:
    """Says what was done, if anything."""
    if remote not in repo.remotes:
        known = some(repo.remotes) or "none"
        raise BadInput("no_remote", f"`{one_line(remote)}` is not a remote. Remotes: {known}.")
    if remote == repo.named_trunk_remote:
        return []
    repo.set_config(TRUNK_REMOTE_KEY, remote)
    # A ticket rests on the policy of the former remote.
    for git_dir in (repo.common_dir, *repo.common_dir.glob("worktrees/*/")):
        marker.void_ticket(git_dir)
    return [f"took the trunk from {remote}; branches and the ledger go to {repo.default_remote}"]


def forget(repo: Repo) -> None:
    """For `uninstall`: the settings about remotes, but for which one is home."""
    repo.set_config(TRUNK_REMOTE_KEY, None)
    refusal.forget(repo)
    for remote in repo.remotes:
        repo.set_config(refusal.branch_key(remote), None)
