"""Sending renewed leases home from a process of its own, so that no command waits for that.

A file says that a renewal is unsent. It holds the reason why the last try failed, and its time is
that of the last try.
"""

import time
from pathlib import Path

from decapod_git import files
from decapod_git.git.process import LOCATION_VARIABLES, environment_without
from decapod_git.git.repo import Repo
from decapod_git.ledger.store import Ledger
from decapod_git.text import one_line

_SENDER = "decapod_git.frontends.renewal_sender"


def _record(repo: Repo) -> Path:
    return repo.private_dir / "unsent-renewal"


def lock_file(repo: Repo) -> Path:
    """Held by the sender that is talking to home."""
    return repo.private_dir / "renewal.lock"


def are_unsent(ledger: Ledger) -> bool:
    record = _record(ledger.repo)
    if not record.exists():
        return False
    from decapod_git.ledger import unsent

    if ledger.repo.home and unsent.count(ledger):
        return True
    record.unlink(missing_ok=True)
    return False


def note_failure(repo: Repo, reason: str) -> None:
    files.replace_file(_record(repo), reason.encode(errors="replace"))


def send(repo: Repo) -> None:
    if not repo.home:
        return
    from decapod_git import background

    files.replace_file(_record(repo), b"")
    background.start(_SENDER, cwd=repo.base, env=environment_without(LOCATION_VARIABLES))


def retry(ledger: Ledger, pause: float) -> list[str]:
    """Send again, unless the last try is less than `pause` seconds ago. Gives what to warn of."""
    repo = ledger.repo
    record = _record(repo)
    try:
        age = abs(time.time() - record.stat().st_mtime)
        reason = record.read_text(errors="replace")
    except FileNotFoundError:  # it has just arrived
        return []
    if age < pause or files.is_locked(lock_file(repo)):
        return []
    send(repo)
    warning = (
        f"Warning: a renewed lease has not reached {one_line(repo.home or '')}, so another clone "
        f"may take its task. `git decapod sync` sends it. {reason}"
    )
    return [warning.strip()]
