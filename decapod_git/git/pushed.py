"""Telling this clone's commits on a remote's branch from those that others pushed to it."""

from decapod_git.git import branches, history
from decapod_git.git.repo import Repo

# What git writes in the log of a remote-tracking branch.
BY_PUSH = "update by push"


def _was_our_tip(repo: Repo, branch: str, commit: str) -> bool:
    earlier = repo.git_or_none("rev-list", "--walk-reflogs", branches.HEADS + branch, "--")
    return commit in (earlier or "").split()


def _moves(repo: Repo, remote: str, branch: str) -> list[tuple[str, str]]:
    """Each tip that the remote's branch was seen at, and how it was seen. The newest is first."""
    tracking = f"refs/remotes/{remote}/{branch}"
    log = repo.git(
        "log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", tracking, "--"
    )
    lines = [line.partition(" ") for line in log.splitlines()]
    return [(tip, how) for tip, _, how in lines]


def replaced_by_others(
    repo: Repo, remote: str, branch: str, pushed: str, ours: str, trunk_tips: list[str]
) -> str | None:
    """The newest commit of `ours` that someone has forced off the remote's branch since our push.

    None if `ours` has been merged with what they put in its place.
    """
    for tip, how in _moves(repo, remote, branch):
        shared = history.merge_base(repo, tip, ours)
        if shared and history.commits(repo, shared, [pushed, *trunk_tips]):
            is_rewound = history.is_ancestor(repo, pushed, shared)
            if is_rewound or not history.is_ancestor(repo, pushed, ours):
                return shared
        if how == BY_PUSH:
            break
    return None


def _first_seen_in_a_fetch(repo: Repo, remote: str, branch: str, floor: list[str]) -> set[str]:
    known = list(floor)
    fetched: set[str] = set()
    for tip, how in reversed(_moves(repo, remote, branch)):
        if how != BY_PUSH:
            fetched.update(history.commits(repo, tip, known))
        known.append(tip)
    return fetched


def by_others(
    repo: Repo, remote: str, branch: str, pushed: str, ours: str, trunk_tips: list[str]
) -> list[str]:
    """The commits that putting `ours` in place of the remote's tip would take from someone else.

    Our own commits may be reworded or squashed, and anyone's may be rebased if its patch is kept.
    """
    dropped = history.commits(repo, pushed, [ours])
    if not dropped or not _was_our_tip(repo, branch, pushed):
        return dropped
    fetched = _first_seen_in_a_fetch(repo, remote, branch, trunk_tips)
    lost = repo.git("rev-list", "--cherry-pick", "--right-only", f"{ours}...{pushed}").split()
    return [commit for commit in lost if commit in fetched]
