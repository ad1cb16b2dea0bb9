"""One repository as a call sees it: git's objects, the ledger and the trunk."""

from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from decapod_git.errors import BadInput
from decapod_git.git import branches
from decapod_git.git.repo import Repo, listing_refs
from decapod_git.ledger.store import OUR_REFS, Ledger
from decapod_git.ledger.stream import Stream
from decapod_git.text import one_line

if TYPE_CHECKING:
    from decapod_git.git.serving.pool import Pool
    from decapod_git.subsystems.policy.trunk import Rules, Trunk

# Gives every stream of this release. It is passed in, since the list is above all subjects.
Streams = Callable[[], Sequence[Stream]]


class Clone:
    """Each part is opened when it is first used, so a call pays only for what it asks."""

    def __init__(self, cwd: Path | None, streams: Streams, pool: "Pool | None" = None) -> None:
        self.cwd = cwd
        self.streams = streams
        self._pool = pool

    @cached_property
    def repo(self) -> Repo:
        if self._pool:
            repo = self._pool.take(self.cwd)
        else:
            repo = Repo(self.cwd, [listing_refs(*OUR_REFS)])
        repo.objects.start()
        return repo

    @cached_property
    def ledger(self) -> Ledger:
        return Ledger(self.repo)

    @cached_property
    def trunk(self) -> "Trunk":
        self.repo.ask_ahead(branches.listing(self.repo))  # git answers while Python imports
        from decapod_git.subsystems.policy.trunk import Trunk

        return Trunk(self.repo)

    @property
    def is_open(self) -> bool:
        return "repo" in vars(self)

    def reread_trunk(self) -> None:
        self.repo.drop_answers()
        vars(self).pop("trunk", None)

    def commit(self, rev: str) -> str:
        """The id of the commit that a user named."""
        if commit := self.repo.commit_of(rev):
            return commit
        if rev == "HEAD":
            raise BadInput("unknown_revision", "There is no commit yet.")
        raise BadInput("unknown_revision", f"`{one_line(rev)}` is not a commit here.")

    def refs_written(self) -> list[str]:
        if "ledger" not in vars(self):
            return []
        return self.ledger.touched

    def rules_read(self) -> "Rules | None":
        """The trunk's policy, if anything has asked for it."""
        if "trunk" not in vars(self) or "rules" not in vars(self.trunk):
            return None
        return self.trunk.rules

    def reopen_at(self, folder: Path) -> None:
        """Go on from another worktree of the same repository."""
        self._pool = None
        self.close()
        for part in ("repo", "ledger", "trunk"):
            vars(self).pop(part, None)
        self.cwd = folder

    def close(self) -> None:
        if "ledger" in vars(self):
            self.ledger.close()
        if "repo" not in vars(self):
            return
        if self._pool:
            self._pool.give_back(self.cwd, self.repo)
        else:
            self.repo.close()
