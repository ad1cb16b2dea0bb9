"""How large a batch is worth trying, by how many of the clone's last landings failed a gate.

Where many fail, a large batch nearly always does, and halving it costs more than it saves.
"""

from contextlib import suppress
from pathlib import Path

from decapod_git import files
from decapod_git.git.repo import Repo

LANDED = "."
FAILED = "x"
REMEMBERED = 100
# At about this many faulty changes a batch, half of all batches pass, and a run tells the most.
_FAULTS_A_BATCH = 0.7


def most_after(outcomes: str) -> int | None:
    """None if there is no reason for a limit."""
    if outcomes.endswith(FAILED * 2):  # the trunk may be broken, and then every half would fail
        return 1
    failures = outcomes[-REMEMBERED:].count(FAILED)
    if not failures:
        return None
    return max(1, int(_FAULTS_A_BATCH * REMEMBERED / failures))


def _file(repo: Repo) -> Path:
    return repo.private_dir / "cache" / "landings"


def _outcomes(repo: Repo) -> str:
    try:
        return _file(repo).read_text(errors="replace")
    except OSError:
        return ""


def most(repo: Repo) -> int | None:
    return most_after(_outcomes(repo))


def remember(repo: Repo, outcomes: str) -> None:
    """Call it with the turn held."""
    with suppress(OSError):
        files.replace_file(_file(repo), (_outcomes(repo) + outcomes)[-REMEMBERED:].encode())
