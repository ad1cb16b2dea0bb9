"""What the trunk's newest commits did and undid, by their patch ids."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from decapod_git.git import commit_log, history, merges
from decapod_git.git.commit_log import Commit
from decapod_git.git.repo import Repo

# So many are compared by content. Of those further back, only the ones that speak of a revert.
MOST_COMMITS = 200
_NAMES_A_COMMIT = r"This reverts commit ([0-9a-f]{40,64})\b"


class Mark(NamedTuple):
    """A first-parent commit: the patch id of its change, and of the change that it undoes.

    `named` are the commits that it says it reverts, and their patch ids.
    """

    commit: str
    made: str
    undone: str
    named: list[str]


def _named(repo: Repo, tip: str, reverts: Sequence[Commit]) -> dict[str, list[str]]:
    """A revert whose conflicts were resolved by hand is known only by its message."""
    found: dict[str, list[str]] = {}
    for commit in reverts:
        oids = list(filter(repo.objects.has_commit, re.findall(_NAMES_A_COMMIT, commit.body)))
        if not oids or commit.parent is None:
            continue
        route = merges.route(repo, commit.id, tip)
        if route is None or route.is_dropped:
            continue
        touched = {file.path for file in history.changes(repo, commit.parent, commit.id)}
        for other in commit_log.of(repo, oids):
            paths = {file.path for file in history.changes(repo, other.parent, other.id)}
            if paths <= touched:
                patch_ids = commit_log.patch_ids(repo, [other]).values()
                found.setdefault(route.entry, []).extend([other.id, *patch_ids])
    return found


def marks(repo: Repo, tip: str, seen: Sequence[str]) -> list[Mark]:
    """Of the commits that `seen` lack, oldest first."""
    reverts = commit_log.mentioning(repo, "revert", tip, seen, MOST_COMMITS)
    named = _named(repo, tip, reverts)
    commits = commit_log.first_parents(repo, tip, seen, MOST_COMMITS)
    if len(commits) == MOST_COMMITS and reverts:
        suspects = {*named, *(commit.id for commit in reverts)}
        older = history.commits(repo, commits[-1].id, seen, first_parent=True)[1:]
        commits += commit_log.of(repo, [oid for oid in older if oid in suspects])
    made = commit_log.patch_ids(repo, commits)
    undone = commit_log.patch_ids(repo, commits, undone=True)
    oldest_first = [commit.id for commit in reversed(commits)]
    return [
        Mark(oid, made[oid], undone[oid], named.get(oid, []))
        for oid in oldest_first
        if oid in made and oid in undone
    ]
