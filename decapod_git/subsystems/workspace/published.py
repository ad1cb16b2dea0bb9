"""A work branch on the remote, to which reviewers may push too."""

from decapod_git.errors import Fault
from decapod_git.git import pushed, transport
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.session import Session
from decapod_git.text import count, one_line, some

_MESSAGE_WIDTH = 300


def others_commits(clone: Clone, branch: str, ours: str) -> list[str]:
    """What others have pushed to the branch, as last fetched, and `ours` does not have."""
    remote = clone.repo.default_remote
    tip = clone.trunk.branches.remote.get(branch)
    if remote is None or tip in (None, ours):
        return []
    assert tip
    return pushed.by_others(clone.repo, remote, branch, tip, ours, list(clone.trunk.tips))


def replaced(clone: Clone, branch: str, ours: str) -> str | None:
    """The newest commit of `ours` that another has forced off the branch, as last fetched."""
    remote = clone.repo.default_remote
    tip = clone.trunk.branches.remote.get(branch)
    if remote is None or tip in (None, ours):
        return None
    assert tip
    return pushed.replaced_by_others(clone.repo, remote, branch, tip, ours, list(clone.trunk.tips))


def described(clone: Clone, commits: list[str]) -> str:
    """As in "2 commits by Ann". Those of the trunk, which came with a merge, are not counted."""
    commits = [commit for commit in commits if not clone.trunk.contains(commit)] or commits
    request = "\n".join(commits).encode()
    options = ("--no-walk", "--no-commit-header", "--format=%an", "--stdin")
    names = clone.repo.git("rev-list", *options, stdin=request)
    return f"{count(len(commits), 'commit')} by {some(list(dict.fromkeys(names.splitlines())))}"


def refresh(session: Session, branches: list[str]) -> list[str]:
    """Fetch those branches, and give the ones that the remote lacks. A failure is only a note."""
    remote = session.repo.default_remote
    if not branches or remote is None or session.home.offline:
        return []
    try:
        return transport.fetch_branches(session.repo, remote, branches)
    except Fault as fault:
        cause = one_line(fault.message, _MESSAGE_WIDTH)
        session.notes.add(f"Warning: {some(branches)} was not fetched from {remote}. {cause}")
        return []
    finally:
        session.clone.reread_trunk()
