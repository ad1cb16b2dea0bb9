"""Commits that reached the local trunk unproven, as by a cherry-pick or --no-verify."""

from decapod_git.errors import BadInput
from decapod_git.git import history
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.policy.trunk import has_policy
from decapod_git.text import count, some

_MOST_SHOWN = 50


def _is_proven(caller: Caller, commit: str, parent: str) -> bool:
    from decapod_git.subsystems.proof import lookup

    proven = lookup.proven_commit(caller.clone.ledger, commit)
    if proven and proven.landed:
        return True
    from decapod_git.judge.case import Case, Destination
    from decapod_git.judge.rulebook import GATES
    from decapod_git.judge.verdict import judge
    from decapod_git.subsystems.proof.change import Change

    # It may have been proven against a base that lies further back than its parent.
    bases = [parent]
    if proven:
        bases += filter(caller.clone.repo.objects.has_commit, proven.bases)
    for base in dict.fromkeys(bases):
        verdict = judge(Case(Change(caller.clone, commit, base), Destination.VERIFIED, caller.name))
        try:
            # The gates are the quickest to look up, and nearly always what is missing.
            if verdict.of(GATES) is None and verdict.first is None:
                return True
        except BadInput:
            continue
    return False


def on_local_trunk(caller: Caller) -> list[str]:
    """Newest first, back to one that is proven, on the remote, or the first with a policy."""
    repo = caller.clone.repo
    trunk = caller.clone.trunk
    if trunk.local is None or trunk.local == trunk.remote:
        return []
    if trunk.rules.problem or not trunk.rules.policy.required_gates:
        return []
    found = []
    unpushed = history.commits(
        repo, trunk.local, [trunk.remote], first_parent=True, most=_MOST_SHOWN
    )
    for commit in unpushed:
        parents = repo.objects.commit(commit).parents
        if not parents or not has_policy(repo, parents[0]):
            break
        if _is_proven(caller, commit, parents[0]):
            break
        found.append(commit)
    return found


def notes_on(trunk_name: str, commits: list[str]) -> list[str]:
    if not commits:
        return []
    how_many = count(len(commits), "unproven commit")
    listed = some([commit[:12] for commit in commits], 5)
    return [f"{trunk_name} has {how_many} that no gate has passed: {listed}."]
