"""A remote's default branch: asking for it, and keeping the answer in refs/remotes/NAME/HEAD."""

from pathlib import Path
from typing import NamedTuple

from decapod_git.git import transport
from decapod_git.git.branches import HEADS
from decapod_git.git.repo import Repo


class Answer(NamedTuple):
    """`default` is None if the remote has none that is ours to follow. `tips` are by branch."""

    default: str | None
    tips: dict[str, str]


def ask(repo: Repo, remote: str, branch: str, *, unattended: bool = False) -> Answer:
    """The remote's default branch, with its tip and that of `branch`, in one round trip."""
    listed = transport.advertised(repo, remote, "HEAD", HEADS + branch, unattended=unattended)
    tips = {}
    if tip := listed.tips.get(HEADS + branch):
        tips[branch] = tip
    if listed.head is None or "HEAD" not in listed.tips or not is_followed(repo, remote):
        return Answer(None, tips)
    default = listed.head.removeprefix(HEADS)
    tips[default] = listed.tips["HEAD"]
    return Answer(default, tips)


def follow_key(remote: str) -> str:
    return f"remote.{remote}.followremotehead"


def is_followed(repo: Repo, remote: str) -> bool:
    """Not if the user has told git to leave it, nor where HEAD is only someone's checkout."""
    if repo.config.get(follow_key(remote), "always") not in ("always", "create"):
        return False
    url = repo.config.get(f"remote.{remote}.url", "").removeprefix("file://")
    folder = repo.base / Path(url)
    if folder.name == ".git":
        folder = folder.parent
    try:
        return not (folder / ".git").exists()
    except OSError:  # the URL is no path
        return True


def record(repo: Repo, remote: str, branch: str) -> None:
    """What `git remote set-head` does."""
    tracking = f"refs/remotes/{remote}/"
    repo.git("symbolic-ref", f"{tracking}HEAD", tracking + branch, detached=True)
