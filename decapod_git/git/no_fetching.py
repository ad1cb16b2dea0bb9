"""Keeping git from fetching the objects that a partial clone lacks."""

from collections.abc import Iterator
from contextlib import contextmanager

from decapod_git.git.repo import Repo

# A git that does not know the first still tries, and is then allowed no transport.
_SETTINGS = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}


@contextmanager
def within(repo: Repo) -> Iterator[None]:
    """Meanwhile, reading such an object fails."""
    if not repo.is_partial_clone:
        yield
        return
    usual = repo.env
    repo.objects.close()  # its process was started with the usual settings
    repo.env = usual | _SETTINGS
    try:
        yield
    finally:
        repo.objects.close()
        repo.env = usual
