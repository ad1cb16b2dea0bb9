"""What a server checks before a push may move one of our refs."""

from collections.abc import Sequence

from decapod_git.errors import Fault
from decapod_git.git import history
from decapod_git.git.repo import Repo
from decapod_git.ledger import log
from decapod_git.ledger.store import Ledger
from decapod_git.ledger.stream import Stream
from decapod_git.ledger.verify import verify


def _continues(repo: Repo, old: str, new: str) -> bool:
    """Whether `old` is on the first-parent chain of `new`."""
    if not history.is_ancestor(repo, old, new):
        return False
    only_old, _ = log.fork(repo, old, new)
    return not only_old


def check_update(
    ledger: Ledger, streams: Sequence[Stream], ref: str, old: str | None, new: str | None
) -> str | None:
    """For a server: why a push may not move one of our refs so, or None."""
    repo = ledger.repo
    if new is None:
        return "it may not be deleted"
    if not repo.objects.has_commit(new):
        return "it must name a commit"
    if old and not _continues(repo, old, new):
        return "it may not be rewound or reordered"
    for stream in streams:
        if stream.ref == ref:
            try:
                verify(repo, stream, new, old)
            except Fault as fault:
                return fault.message.removesuffix(".")
    return None
