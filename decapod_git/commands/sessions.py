"""Beginning a call."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from decapod_git.ledger.stream import Stream
from decapod_git.progress import SILENT, Progress
from decapod_git.subsystems.session import Session

if TYPE_CHECKING:
    from decapod_git.git.serving.pool import Pool


def _every_stream() -> Sequence[Stream]:
    from decapod_git.subsystems.streams import STREAMS  # which imports every subject

    return STREAMS


def open_session(
    cwd: Path | None = None,
    agent: str | None = None,
    progress: Progress = SILENT,
    pool: "Pool | None" = None,
) -> Session:
    return Session(cwd, agent, progress, streams=_every_stream, pool=pool)
