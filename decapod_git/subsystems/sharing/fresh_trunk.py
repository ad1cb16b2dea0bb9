"""Fetching the trunk from its remote, which also says which branch that is."""

from decapod_git.git import default_branch, transport
from decapod_git.git.repo import TRUNK_REMOTE_KEY
from decapod_git.reports import Notes
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.policy.trunk import FALLBACK_KEY, has_policy


def fetch_known(clone: Clone, *, unattended: bool = False) -> None:
    """Without asking for the default branch, which makes a remote list every ref that it has."""
    if remote := clone.repo.trunk_remote:
        transport.fetch_branch(clone.repo, remote, clone.trunk.name, unattended=unattended)
        clone.reread_trunk()


def fetch(clone: Clone, notes: Notes, *, unattended: bool = False) -> None:
    """`unattended` keeps git from prompting, or waiting without end, even at a terminal."""
    repo = clone.repo
    remote = repo.trunk_remote
    if remote is None:
        return
    if repo.named_trunk_remote not in (None, remote):
        notes.add(
            f"Warning: {TRUNK_REMOTE_KEY} names no remote, so the trunk is taken from {remote}."
        )
    clone.reread_trunk()
    before = clone.trunk
    answer = default_branch.ask(repo, remote, before.name, unattended=unattended)
    # The former trunk too, whose policy may go on counting.
    for branch, tip in answer.tips.items():
        if tip != before.branches.upstream.get(branch):
            transport.fetch_branch(repo, remote, branch, unattended=unattended)
    if answer.default and answer.default != before.branches.remote_default:
        is_another = answer.default != before.name
        if is_another and before.rules.commit and not has_policy(repo, answer.tips[answer.default]):
            repo.set_config(FALLBACK_KEY, before.lender or before.name)
        default_branch.record(repo, remote, answer.default)
        if is_another and before.tips:
            notes.add(
                f"The trunk is {answer.default}, the default branch of {remote}. "
                f"Until now it was taken to be {before.name}."
            )
    clone.reread_trunk()
