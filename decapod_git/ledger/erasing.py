"""Taking the ledger out of a clone: into a bundle first, and then its refs."""

import os
from pathlib import Path

from decapod_git.git import history, refs, transport
from decapod_git.git.repo import Repo
from decapod_git.ledger.store import NOTES, OUR_REFS, Ledger
from decapod_git.ledger.stream import PREFIX
from decapod_git.ledger.sync import INCOMING


def all_refs(repo: Repo) -> dict[str, str]:
    return repo.refs(*OUR_REFS, INCOMING)


def _worth_saving(ledger: Ledger) -> list[str]:
    """The streams and the notes, and any other ref of ours whose commits those lack."""
    known = ledger.refs
    chosen = [ref for ref in known if ref.startswith(PREFIX) or ref == NOTES]
    for ref, commit in known.items():
        tips = [known[one] for one in chosen]
        if commit in tips:
            continue
        if not any(history.is_ancestor(ledger.repo, commit, tip) for tip in tips):
            chosen.append(ref)
    return chosen


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def save(ledger: Ledger, bundle: Path) -> dict[str, str]:
    """Write the bundle, unless there is no ledger. Gives the refs as they were saved.

    All is saved, sent or not: a remote may have lost its refs since it was last asked.
    """
    with ledger.lock():
        if chosen := _worth_saving(ledger):
            bundle.parent.mkdir(exist_ok=True)
            transport.write_bundle(ledger.repo, bundle, chosen)
            for path in (bundle, bundle.parent, bundle.parent.parent):
                _flush(path)
        return dict(ledger.refs)


def delete_refs(ledger: Ledger, bundle: Path, saved: dict[str, str]) -> None:
    """What was written since `save` goes into the bundle first."""

    def delete() -> None:
        if ledger.refs != saved:
            save(ledger, bundle)
        doomed = ledger.repo.refs(INCOMING) | ledger.refs
        moves = [refs.Move(ref, None, commit) for ref, commit in doomed.items()]
        if moves:
            refs.move(ledger.repo, moves, "git decapod uninstall")

    ledger.exclusively(delete)
    ledger.refresh()
