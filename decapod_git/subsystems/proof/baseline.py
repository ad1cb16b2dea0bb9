"""Where a gate's checkout sees the trunk.

A gate may test only what differs from the trunk, and its pass is kept for the whole tree. So the
trunk that it sees must not hold anything that has yet to be judged.
"""

from decapod_git.git import history
from decapod_git.git.scratch_refs import TrunkAt
from decapod_git.subsystems.policy.trunk import has_policy
from decapod_git.subsystems.proof import lookup
from decapod_git.subsystems.proof.change import Change

_MOST_COMMITS_BACK = 500


def _last_proven_before(change: Change) -> str:
    """Without any, the commit that adopted the policy."""
    line = history.commits(change.repo, change.commit, first_parent=True, most=_MOST_COMMITS_BACK)
    oldest = change.commit
    for commit in line[1:]:
        if lookup.proven_commit(change.ledger, commit):
            return commit
        if not has_policy(change.repo, commit):
            break
        oldest = commit
    return oldest


def of(change: Change) -> TrunkAt | None:
    """None if the trunk has no commit."""
    trunk = change.clone.trunk
    # What only the local trunk has would be pushed on the strength of this run.
    accepted = trunk.remote or trunk.local
    if accepted is None:
        return None
    base = change.base or accepted
    if base != accepted:  # `--base` can name any commit, even one of the branch's own
        base = history.merge_base(change.repo, base, accepted) or accepted
    if base == change.commit:
        # On the trunk itself there would be no difference, and so nothing to test.
        base = _last_proven_before(change)
    return TrunkAt(trunk.name, base)
