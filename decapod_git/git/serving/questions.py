"""The git commands whose answers may be kept, each with the files that its answer depends on."""

import re
from collections.abc import Callable, Sequence
from functools import partial

from decapod_git.git import branches, worktrees
from decapod_git.git.repo import LISTING_CONFIG, Repo
from decapod_git.git.serving import snapshots
from decapod_git.git.serving.snapshots import Snapshot

Sources = Callable[[Repo], Snapshot]

_OBJECT_ID = r"[0-9a-f]{40}|[0-9a-f]{64}"
_REF_LAYOUT = r"--format=(%\((refname|objectname|symref)\) ?)+"
# No pattern, and nothing that each worktree has its own of.
_SHARED_REFS = r"refs/(heads/|remotes/|notes/|decapod)[^*?\[\\]*"
_OF_HISTORY_ALONE = rf"--is-ancestor|--first-parent|--fixed-strings|--grep=.*|--|{_OBJECT_ID}"
_RESOLVE = ("rev-parse", "--quiet", "--verify", "--end-of-options")


def only_settings(_repo: Repo) -> Snapshot:
    return {}


_FIXED: dict[tuple[str, ...], Sources] = {
    LISTING_CONFIG: only_settings,
    ("rev-parse", "--git-path", "hooks"): only_settings,
    branches.CURRENT: snapshots.of_head,
    (*_RESOLVE, "HEAD^{commit}"): snapshots.of_head,
    worktrees.LISTING: snapshots.of_worktrees,
}


def _all_match(pattern: str, args: Sequence[str]) -> bool:
    return bool(args) and all(re.fullmatch(pattern, arg) for arg in args)


def sources_of(args: tuple[str, ...]) -> Sources | None:
    """What the answer depends on besides git's settings, or None if git must always be asked."""
    command, *rest = args
    if command == "for-each-ref":
        if _all_match(_REF_LAYOUT, rest[:1]) and _all_match(_SHARED_REFS, rest[1:]):
            return partial(snapshots.of_refs, prefixes=rest[1:])
    elif command in ("merge-base", "rev-list") and _all_match(_OF_HISTORY_ALONE, rest):
        return only_settings
    return _FIXED.get(args)
