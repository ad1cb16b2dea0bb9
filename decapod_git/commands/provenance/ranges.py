"""Which commits an audit covers, and which others it has to read to judge them."""

from collections.abc import Sequence
from typing import NamedTuple

from decapod_git.commands.provenance import displaced
from decapod_git.commands.provenance.standings import Audited, Standings
from decapod_git.git import commit_log, history
from decapod_git.git.commit_log import Commit
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.policy.model import POLICY_FILE
from decapod_git.subsystems.policy.trunk import has_policy
from decapod_git.subsystems.proof import lookup
from decapod_git.subsystems.proof.stream import PROOFS

# The most commits of one task that are known by their patch ids after a rebase.
_LONGEST_REBASE = 100
_LONGEST_LANDING = 1000


class Audit(NamedTuple):
    """Newest first. `earlier` had a policy to meet, but came before the first proven commit."""

    commits: list[Audited]
    earlier: list[Audited]


def above(clone: Clone, commit: str) -> list[Commit]:
    """Enough of the trunk's later commits to reach the tip of the landing that `commit` is in."""
    repo = clone.repo
    for tip in clone.trunk.newest_tips:
        later = history.commits(repo, tip, [commit], first_parent=True)[::-1]
        if not later or repo.objects.first_parent(later[0]) != commit:
            continue
        needed = later[:_LONGEST_REBASE]
        for oid in later[_LONGEST_REBASE:_LONGEST_LANDING]:
            if lookup.proven_commit(clone.ledger, needed[-1]):
                break
            needed.append(oid)
        return commit_log.of(repo, needed[::-1])
    return []


def between(clone: Clone, tip: str, exclude: Sequence[str], most: int = -1) -> list[Audited]:
    """The first-parent commits of `tip` that none of `exclude` has."""
    commits = commit_log.first_parents(clone.repo, tip, exclude, most)
    if not commits:
        return []
    standings = Standings(clone, [*above(clone, tip), *commits])
    audited = [standings.of(commit) for commit in commits]
    return displaced.added_to(audited, standings.chain, exclude)


def _all(clone: Clone, commits: list[Commit]) -> list[Audited]:
    standings = Standings(clone, commits)
    return displaced.added_to(standings.all(), standings.chain)


def _trees_on_record(clone: Clone) -> set[str]:
    state = clone.ledger.state(PROOFS)
    return {tree for folder in state.names("trees") for tree in state.names(f"trees/{folder}")}


def _since_adoption(clone: Clone, commits: list[Commit]) -> int:
    """How many of the newest commits had a policy before them."""
    names = [f"{commit.id}:{POLICY_FILE}" for commit in commits]
    for age, policy in enumerate(clone.repo.objects.info_many(names[::-1])):
        if policy:
            return len(commits) - age - 1
    return 0


def _since_first_run(clone: Clone, commits: list[Commit]) -> int:
    """How many of the newest commits reach back to the first that was run, and its landing."""
    trees = _trees_on_record(clone)
    numbers = [number for number, commit in enumerate(commits) if commit.tree in trees]
    if not numbers:
        return 0
    first = commits[numbers[-1]]
    summary = lookup.proven_commit(clone.ledger, first.id)
    if summary is None or not summary.bases:
        return numbers[-1] + 1
    landing = history.commits(clone.repo, first.id, summary.bases[:1], first_parent=True)
    return numbers[-1] + max(len(landing), 1)


def _is_cut_off(clone: Clone, commits: list[Commit]) -> bool:
    """Whether a shallow clone begins after the first policy, so the first proof may lie before."""
    oldest = commits[-1].id
    return oldest in commit_log.shallow_edge(clone.repo) and has_policy(clone.repo, oldest)


def _from_the_first_proven(clone: Clone, commits: list[Commit]) -> Audit:
    """While no commit is proven, it has all that came after the first policy."""
    if _is_cut_off(clone, commits):
        return Audit(_all(clone, commits), [])
    under_policy = _since_adoption(clone, commits)
    since_use = commits[: max(under_policy, _since_first_run(clone, commits))]
    standings = Standings(clone, since_use)
    audited = standings.all()
    proven = [number for number, one in enumerate(audited) if one.is_proven]
    if not proven:
        return Audit(audited[:under_policy], [])
    end = proven[-1] + 1
    return Audit(displaced.added_to(audited[:end], standings.chain), audited[end:under_policy])


def _may_begin_among(clone: Clone, audited: list[Audited]) -> bool:
    """Whether the trunk's first proven commit may be one of those, with others below it."""
    oldest = audited[-1]
    if oldest.is_proven or not any(one.is_proven for one in audited):
        return False
    return not _since_first_run(clone, commit_log.first_parents(clone.repo, oldest.commit)[1:])


def newest(clone: Clone, tip: str, most: int) -> list[Audited]:
    """The newest commits of an audit of the trunk. It seldom has to judge the older ones."""
    commits = commit_log.first_parents(clone.repo, tip, most=most + 1)
    if _since_adoption(clone, commits) == most:
        audited = _all(clone, commits[:most])
        if not _may_begin_among(clone, audited):
            return audited
        commits = commit_log.first_parents(clone.repo, tip)
    audited = _from_the_first_proven(clone, commits).commits[:most]
    # Too little is known of the commit at a shallow clone's edge to warn of it unasked.
    return [one for one in audited if one.parents]


def newest_of_trunk(clone: Clone, most: int) -> list[Audited]:
    """The newest of the commits that `of_trunk` gives."""
    tips = clone.trunk.newest_tips
    if not tips:
        return []
    commits = newest(clone, tips[0], most)
    if len(tips) > 1:
        commits = [*between(clone, tips[1], tips[:1], most), *commits]
    return commits


def of_trunk(clone: Clone) -> Audit:
    """If the local trunk and the remote's have diverged, both, the local one's commits first."""
    tips = clone.trunk.newest_tips
    if not tips:
        return Audit([], [])
    audit = _from_the_first_proven(clone, commit_log.first_parents(clone.repo, tips[0]))
    if len(tips) == 1:
        return audit
    return Audit([*between(clone, tips[1], tips[:1]), *audit.commits], audit.earlier)
