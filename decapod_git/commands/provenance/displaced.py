"""Unproven commits that a later landing moved off the trunk's first-parent chain.

A branch that merges the trunk and then lands by fast-forward makes the trunk a second parent. What
had been pushed there must not drop out of the audit by that.
"""

from collections.abc import Sequence

from decapod_git.commands.provenance.chain import Chain
from decapod_git.commands.provenance.standings import Audited, Standings
from decapod_git.git import commit_log
from decapod_git.git.commit_log import Commit
from decapod_git.subsystems.proof import lookup

_MOST_STEPS = 100


def _is_all_landings(chain: Chain, tip: str) -> bool:
    """Whether only `done` and `land` led from the chain to `tip`. That spares a whole audit."""
    seen = set()
    frontier = [tip]
    while frontier:
        oid = frontier.pop()
        if oid in chain.position or oid in seen:
            continue
        seen.add(oid)
        summary = lookup.proven_commit(chain.clone.ledger, oid)
        if summary is None or not summary.bases or len(seen) > _MOST_STEPS:
            return False
        if not summary.landed and not summary.tasks:
            return False
        frontier += summary.bases
    return True


def _former_trunk(chain: Chain, tip: Commit, base: str, exclude: Sequence[str]) -> list[Commit]:
    """What the trunk had at `base`, and the landing of `tip` merged in from the side."""
    if base in chain.position or _is_all_landings(chain, base):
        return []
    if not chain.repo.objects.has_commit(base):
        return []
    landing = chain.since(base, tip)
    if all(len(commit.parents) < 2 for commit in landing):
        return []
    return commit_log.first_parents(chain.repo, base, [*landing[-1].parents[:1], *exclude])


def _unproven_under(chain: Chain, tip: Commit, exclude: Sequence[str]) -> list[Audited]:
    found = []
    for base in chain.summary(tip).bases:
        if commits := _former_trunk(chain, tip, base, exclude):
            former = Standings(chain.clone, commits)
            audited = added_to(former.all(), former.chain, exclude)
            found += [one for one in audited if one.standing == "unproven"]
    return found


def added_to(audited: list[Audited], chain: Chain, exclude: Sequence[str] = ()) -> list[Audited]:
    """Those commits of the chain, each followed by the unproven ones that its landing displaced."""
    if all(len(one.parents) < 2 for one in audited):
        return audited
    found = {}
    for one in audited:
        found[one.commit] = one
        tip = chain.commits[chain.position[one.commit]]
        for moved in _unproven_under(chain, tip, exclude):
            moved.displaced_by = one.commit
            found[moved.commit] = moved
    return list(found.values())
