"""Local and remote-tracking branches."""

from msgspec import Struct

from decapod_git.git.process import Worktree
from decapod_git.git.repo import Repo

HEADS = "refs/heads/"
CURRENT = ("symbolic-ref", "--quiet", "HEAD")


class Branches(Struct, frozen=True):
    """Name -> tip, here and on the remotes as last fetched.

    Work is pushed to `remote`. `upstream` is the trunk's remote, which differs only in a fork.
    """

    local: dict[str, str]
    remote: dict[str, str]
    upstream: dict[str, str]
    remote_default: str | None


def _remote_folders(repo: Repo) -> tuple[str, str]:
    return f"refs/remotes/{repo.default_remote}/", f"refs/remotes/{repo.trunk_remote}/"


def listing(repo: Repo) -> tuple[str, ...]:
    """What `read` asks git."""
    layout = "--format=%(refname) %(objectname) %(symref)"
    return ("for-each-ref", layout, HEADS, *dict.fromkeys(_remote_folders(repo)))


def read(repo: Repo) -> Branches:
    tracking, of_trunk = _remote_folders(repo)
    tips = {}
    default = None
    for line in filter(None, repo.git(*listing(repo)).split("\n")):
        ref, oid, target = line.split(" ")
        if ref == of_trunk + "HEAD":
            default = target.removeprefix(of_trunk) or None
        elif ref != tracking + "HEAD":
            tips[ref] = oid
    return Branches(_under(HEADS, tips), _under(tracking, tips), _under(of_trunk, tips), default)


def _under(prefix: str, tips: dict[str, str]) -> dict[str, str]:
    return {ref.removeprefix(prefix): oid for ref, oid in tips.items() if ref.startswith(prefix)}


def name_of(ref: str) -> str | None:
    """The branch's name, or None if the ref is no branch."""
    if ref.startswith(HEADS):
        return ref.removeprefix(HEADS)
    return None


def current(worktree: Worktree) -> str | None:
    """The branch that HEAD names, even if it has no commit yet. None when detached."""
    return name_of(worktree.git_or_none(*CURRENT) or "")


def default_of_bare(repo: Repo) -> str | None:
    """The branch that a bare repository's own HEAD names, asked from any of its worktrees."""
    return name_of(repo.git_or_none(f"--git-dir={repo.common_dir}", *CURRENT) or "")


def move(repo: Repo, name: str, new: str | None, old: str | None, reason: str) -> bool:
    """Move, make or delete a branch. False if it was no longer at `old`."""
    from decapod_git.git import refs

    try:
        refs.move(repo, [refs.Move(HEADS + name, new, old)], reason)
    except refs.RefMoved:
        return False
    return True
