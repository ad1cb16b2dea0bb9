"""Local and remote-tracking branches."""

from typing import NamedTuple

from decapod_git.git import refs
from decapod_git.git.process import Worktree
from decapod_git.git.repo import Repo

HEADS = "refs/heads/"
CURRENT = ("symbolic-ref", "--quiet", "HEAD")


class Branches(NamedTuple):
    """Name -> tip, here and on the remote as last fetched."""

    local: dict[str, str]
    remote: dict[str, str]
    remote_default: str | None


def read(repo: Repo) -> Branches:
    tracking = f"refs/remotes/{repo.default_remote}/"
    local = {}
    remote = {}
    default = None
    layout = "--format=%(refname) %(objectname) %(symref)"
    listing = repo.git("for-each-ref", layout, HEADS, tracking)
    for line in filter(None, listing.split("\n")):
        ref, oid, target = line.split(" ")
        if ref.startswith(HEADS):
            local[ref.removeprefix(HEADS)] = oid
        elif ref == tracking + "HEAD":
            default = target.removeprefix(tracking) or None
        else:
            remote[ref.removeprefix(tracking)] = oid
    return Branches(local, remote, default)


def name_of(ref: str) -> str | None:
    """The branch's name, or None if the ref is no branch."""
    if ref.startswith(HEADS):
        return ref.removeprefix(HEADS)
    return None


def current(worktree: Worktree) -> str | None:
    """The branch that HEAD names, even if it has no commit yet. None when detached."""
    return name_of(worktree.git_or_none(*CURRENT) or "")


def move(repo: Repo, name: str, new: str | None, old: str | None, reason: str) -> bool:
    """Move, make or delete a branch. False if it was no longer at `old`."""
    try:
        refs.move(repo, [refs.Move(HEADS + name, new, old)], reason)
    except refs.RefMoved:
        return False
    return True
