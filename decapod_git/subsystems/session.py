"""What an operation is called with. It passes on only the parts that a function needs."""

from pathlib import Path
from typing import TYPE_CHECKING

from decapod_git.git.repo import Repo
from decapod_git.ledger.store import Ledger
from decapod_git.progress import SILENT, Progress
from decapod_git.reports import Notes
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.clone import Clone, Streams
from decapod_git.subsystems.sharing.home import Home

if TYPE_CHECKING:
    from decapod_git.git.serving.pool import Pool
    from decapod_git.subsystems.policy.trunk import Trunk


class Session:
    """One call. `commands.sessions.open_session` makes one that knows every stream."""

    def __init__(
        self,
        cwd: Path | None = None,
        agent: str | None = None,
        progress: Progress = SILENT,
        *,
        streams: Streams = tuple,
        pool: "Pool | None" = None,
    ) -> None:
        self.progress = progress
        self.notes = Notes()
        self.clone = Clone(cwd, streams, pool)
        self.caller = Caller(self.clone, agent)
        self.home = Home(self.clone, self.notes, progress)

    @property
    def repo(self) -> Repo:
        return self.clone.repo

    @property
    def ledger(self) -> Ledger:
        return self.clone.ledger

    @property
    def trunk(self) -> "Trunk":
        return self.clone.trunk

    @property
    def actor(self) -> str:
        """The name that the caller's events carry."""
        return self.caller.name

    def close(self) -> None:
        self.clone.close()
        self.caller.close()
