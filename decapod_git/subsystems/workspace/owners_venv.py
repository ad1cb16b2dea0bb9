"""Saving a `.venv` that somebody made by hand from a `setup` that makes its own afresh."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from decapod_git.subsystems.policy.model import Policy
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.workspace.worktrees import LinkedWorktree

_REMOVAL = "rm -rf .venv"


def _is_from_setup(venv: Path, linked: LinkedWorktree) -> bool:
    assert linked.marker
    settings = venv / "pyvenv.cfg"
    made = (settings if settings.exists() else venv).stat().st_mtime
    return any(began <= made <= ended for began, ended in linked.marker.setup_times)


def _at_risk(policy: Policy, linked: LinkedWorktree) -> list[Path]:
    if _REMOVAL not in (policy.workspace.setup or ""):
        return []
    folders = {Path()}
    for gate in policy.gate:
        if gate.dir:
            folders |= {Path(gate.dir), *Path(gate.dir).parents}
    venvs = [linked.path / folder / ".venv" for folder in sorted(folders)]
    real = [venv for venv in venvs if venv.is_dir() and not venv.is_symlink()]
    return [venv for venv in real if not _is_from_setup(venv, linked)]


@contextmanager
def put_aside(session: Session, linked: LinkedWorktree) -> Iterator[None]:
    """Each goes back afterwards, unless its place has been taken."""
    store = session.repo.private_dir / "replaced"
    moved = {}
    try:
        for venv in _at_risk(session.trunk.rules.policy, linked):
            store.mkdir(parents=True, exist_ok=True)
            holder = Path(tempfile.mkdtemp(prefix="venv-", dir=store))
            moved[venv] = Path(shutil.move(venv, holder))
        yield
    finally:
        for venv, kept in moved.items():
            if os.path.lexists(venv):
                session.notes.add(f"`setup` made {venv} afresh. Yours is kept at {kept}.")
            else:
                shutil.move(kept, venv)
                kept.parent.rmdir()
