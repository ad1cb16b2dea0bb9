"""A home that answers but refuses our refs: remembering that, and the ways to get events out."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from decapod_git import files
from decapod_git.errors import Fault, Step
from decapod_git.git.repo import Repo

if TYPE_CHECKING:
    from decapod_git.ledger.sync import Exchange

USUAL_BRANCH = "decapod-ledger"


def _path(repo: Repo) -> Path:
    return repo.private_dir / "refused"


@contextmanager
def watched(repo: Repo, exchange: "Exchange") -> Iterator[None]:
    """Remember whether home took or refused the pushes of this block."""
    try:
        yield
    except Fault as fault:
        if fault.code == "push_refused":
            with suppress(OSError):
                files.replace_file(_path(repo), fault.message.encode(errors="replace"))
        raise
    if exchange.pushed:
        forget(repo)


def forget(repo: Repo) -> None:
    with suppress(OSError):
        _path(repo).unlink()


def reason(repo: Repo) -> str | None:
    """What home said, if it refused the last push of our refs."""
    try:
        said = _path(repo).read_text(errors="replace")
    except OSError:
        return None
    return said if repo.home else None


def branch_key(remote: str) -> str:
    return f"remote.{remote}.decapodbranch"


def branch(repo: Repo) -> str | None:
    """The branch of home that carries the ledger, if the user has named one."""
    return repo.config.get(branch_key(repo.home or ""))


def bundle(repo: Repo) -> Path:
    """In the git folder, where it is not uncommitted work."""
    return repo.private_dir / "ledger.bundle"


def ways_out(repo: Repo) -> list[Step]:
    on_a_branch = "Carry the events on a branch. The same command takes them in elsewhere."
    in_a_file = "Or write them to a file. The same command takes that file in elsewhere."
    return [
        Step("sync", on_a_branch, {"branch": branch(repo) or USUAL_BRANCH}),
        Step("sync", in_a_file, {"remote": str(bundle(repo))}),
    ]
