"""The note, in a linked worktree's own git folder, that says whose workspace it is."""

from pathlib import Path

import msgspec

from decapod_git import files
from decapod_git.git.primary_checkout import WORKSPACE_MARKER

_FILE = WORKSPACE_MARKER
TICKET = "decapod-ticket.sh"


class Marker(msgspec.Struct, frozen=True):
    owner: str
    anonymous: bool = False
    task: str | None = None
    # What `setup` last ran for, and the untracked paths that it and `copy` left, which are not
    # the owner's work.
    prepared_for: str | None = None
    prepared_at: float = 0
    products: list[str] = []
    # When each run of them began and ended, which tells the files that they wrote.
    setup_times: list[tuple[float, float]] = []
    # The last handover whose commits it took up, or turned down.
    took_up: str | None = None


def read(git_dir: Path) -> Marker | None:
    try:
        return msgspec.json.decode((git_dir / _FILE).read_bytes(), type=Marker)
    except (FileNotFoundError, msgspec.DecodeError):
        return None


def void_ticket(git_dir: Path) -> None:
    (git_dir / TICKET).unlink(missing_ok=True)


def write(git_dir: Path, marker: Marker) -> None:
    void_ticket(git_dir)  # it names the owner
    files.replace_file(git_dir / _FILE, msgspec.json.encode(marker))
