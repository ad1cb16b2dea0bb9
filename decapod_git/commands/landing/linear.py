"""Joining work to the trunk with no merge commit, by squash or by rebase.

Both end in the tree that a merge would give. No branch or worktree is touched.
"""

from collections.abc import Sequence
from typing import NamedTuple

from decapod_git.commands.landing import wording
from decapod_git.commands.landing.work import Work
from decapod_git.git import history, picking, rebasing
from decapod_git.git.picking import Original
from decapod_git.git.repo import Repo
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.proof import lookup

_MOST_COMMITS_SEARCHED = 500


class Rebased(NamedTuple):
    """`copies` says, of each commit that was replayed, which one took its place."""

    tip: str
    copies: dict[str, str]


def landed_part(clone: Clone, tip: str, commit: str) -> str | None:
    """The newest commit of the branch that `land` has put on `tip` already, as other commits."""
    repo = clone.repo
    fork = history.merge_base(repo, tip, commit)
    if fork in (None, tip):
        return None
    assert fork
    own = history.commits(repo, commit, [tip], first_parent=True, most=_MOST_COMMITS_SEARCHED)
    paths = [file.path for file in history.changes(repo, fork, commit)]
    theirs = history.commits(repo, tip, [commit], paths=paths, most=_MOST_COMMITS_SEARCHED)
    landings = [one for one in theirs if _is_a_landing(clone, one)]
    if not landings:
        return None
    patch_ids = history.patch_ids(repo, history.with_parents(repo, landings))
    by_patch = {patch_id: landing for landing, patch_id in patch_ids.items()}
    as_squashed = history.patch_ids(repo, [(one, fork) for one in own])
    as_rebased = history.patch_ids(repo, history.with_parents(repo, own))
    for one in own:
        patches = {as_squashed.get(one, ""), as_rebased.get(one, "")} & by_patch.keys()
        # A patch id does not show where the lines went, or that the commits below came too.
        if any(history.contains_change(repo, by_patch[patch], one) for patch in patches):
            return one
    return None


def _is_a_landing(clone: Clone, commit: str) -> bool:
    proven = lookup.proven_commit(clone.ledger, commit)
    return proven is not None and (proven.landed or proven.tasks != [])


def _can_go_in_as_they_are(repo: Repo, commits: Sequence[Original], tip: str) -> bool:
    if not commits or commits[0].parents != [tip] or any(one.is_merge for one in commits):
        return False
    if repo.config_is_true("commit.gpgsign"):
        return all(picking.is_signed(repo, one.id) for one in commits)
    return True


def _as_one(repo: Repo, work: Work, commits: Sequence[Original], tree: str, tip: str) -> str:
    """As in `git rebase --interactive`, the first commit gives the author and the date."""
    with_work = [one for one in commits if _has_work(repo, one)] or commits
    plain = [one for one in with_work if not one.is_merge] or with_work
    message = wording.of_squash(repo, work, tip, plain, with_work)
    is_unchanged = [(one.id, one.message) for one in commits] == [(work.commit, message)]
    if is_unchanged and _can_go_in_as_they_are(repo, commits, tip):
        return work.commit
    return history.make_commit(repo, tree, [tip], message, plain[0].author)


def _has_work(repo: Repo, commit: Original) -> bool:
    return not commit.is_merge or not rebasing.is_plain_merge(repo, commit.id)


def squash(repo: Repo, work: Work, tree: str, tip: str, copied: Sequence[str]) -> str:
    """`copied` are commits whose changes `tip` has in other commits."""
    return _as_one(repo, work, picking.originals(repo, work.commit, [tip, *copied]), tree, tip)


def _replay(repo: Repo, commits: Sequence[Original], tip: str) -> Rebased:
    """As far as they go without a conflict. One whose change is there already is dropped."""
    copies = {}
    for commit in commits:
        if not commit.parents:
            break
        before = repo.tree_of(tip)
        picked = picking.pick(repo, before, commit.parents[0], commit.id)
        if picked.conflicts:
            break
        began_empty = repo.tree_of(commit.id) == repo.tree_of(commit.parents[0])
        if picked.tree != before or began_empty:
            tip = history.make_commit(repo, picked.tree, [tip], commit.message, commit.author)
        copies[commit.id] = tip
    return Rebased(tip, copies)


def _ending_in(
    repo: Repo, work: Work, tree: str, commits: Sequence[Original], replayed: Rebased
) -> Rebased:
    """What could not be replayed, or was written in a merge, goes on top as one commit."""
    if repo.tree_of(replayed.tip) == tree:
        return replayed
    rest = [one for one in commits if one.id not in replayed.copies] or commits[-1:]
    tip = _as_one(repo, work, rest, tree, replayed.tip)
    return Rebased(tip, replayed.copies | {one.id: tip for one in rest})


def rebase(repo: Repo, work: Work, tree: str, tip: str, copied: Sequence[str]) -> str:
    """`copied` is as for `squash`."""
    commits = picking.originals(repo, work.commit, [tip, *copied])
    if _can_go_in_as_they_are(repo, commits, tip):
        return work.commit
    replayed = _replay(repo, [one for one in commits if not one.is_merge], tip)
    return _ending_in(repo, work, tree, commits, replayed).tip


def rebase_trunk(repo: Repo, local: Work, tree: str, remote: str, copied: Sequence[str]) -> Rebased:
    """Each landing of the local trunk stays what it was, and a merge becomes one commit."""
    commits = picking.originals(repo, local.commit, [remote, *copied], first_parent=True)
    return _ending_in(repo, local, tree, commits, _replay(repo, commits, remote))
