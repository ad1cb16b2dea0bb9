"""Commits that reached the local trunk without passing a gate, as by a cherry-pick or --no-verify."""

from contextlib import suppress

from decapod_git.errors import BadInput
from decapod_git.git import history
from decapod_git.subsystems.policy.trunk import has_policy
from decapod_git.subsystems.session import Session
from decapod_git.text import count, some

_MOST_SHOWN = 50


def on_local_trunk(session: Session) -> list[str]:
    """Newest first, back to one that is proven, on the remote, or the first with a policy."""
    trunk, repo = session.trunk, session.repo
    if (
        trunk.local in (None, trunk.remote)
        or trunk.rules.problem
        or not trunk.rules.policy.required_gates
    ):
        return []
    from decapod_git.subsystems.proof import lookup
    from decapod_git.subsystems.proof.change import Change

    found: list[str] = []
    for commit in history.commits(
        repo, trunk.local or "", [trunk.remote], first_parent=True, most=_MOST_SHOWN
    ):
        proven, parents = lookup.proven_commit(session, commit), repo.objects.commit(commit).parents
        if (proven and proven.landed) or not (parents and has_policy(repo, parents[0])):
            break
        # With a note on it, the whole plan passed when it was proven, against a base that may lie further back.
        change = Change(session, commit, parents[0])
        with session.quietly(), suppress(BadInput):
            checks = change.plain_checks() if proven else change.plan()
            approved = not change.unapproved(change.guarded())
            if approved and all(
                lookup.result(change, check).outcome == "passed" for check in checks
            ):
                break
        found.append(commit)
    return found


def report(session: Session) -> list[str]:
    if found := on_local_trunk(session):
        listed = some([commit[:12] for commit in found], 5)
        session.note(
            f"{session.trunk.name} has {count(len(found), 'unproven commit')} that no gate has passed: {listed}."
        )
    return found
