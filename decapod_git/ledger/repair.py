"""Rebuilding a stream in which the tool has written on top of a commit that was made by hand."""

from contextlib import suppress

import msgspec

from decapod_git.git import history
from decapod_git.ledger import log
from decapod_git.ledger.events import Entry, digest
from decapod_git.ledger.state import DamagedStream
from decapod_git.ledger.store import KEPT, Ledger, last_written_ref
from decapod_git.ledger.stream import Stream, write_commit
from decapod_git.ledger.verify import verify


def salvage(ledger: Ledger, stream: Stream) -> bool:
    """Replay the valid events from the first bad commit on. False if none is bad.

    Call under the lock.
    """
    repo = ledger.repo
    tip = ledger.tip(stream)
    if not tip:
        return False
    try:
        verify(repo, stream, tip)
        return False
    except DamagedStream as damage:
        bad_commit = damage.commit
    chain = history.first_parents(repo, tip)[::-1]
    first_bad = 0
    if bad_commit in chain:
        first_bad = chain.index(bad_commit)
    mended = _replay(ledger, stream, chain[:first_bad], chain[first_bad:])
    targets = {f"{KEPT}damaged/{tip}": tip, stream.ref: mended, last_written_ref(stream): mended}
    ledger.set_refs(targets | ledger.notes_for(stream, mended))
    return True


def _replay(ledger: Ledger, stream: Stream, sound: list[str], suspect: list[str]) -> str | None:
    """A tip that has the sound commits, and then the valid events of the suspect ones."""
    repo = ledger.repo
    base = sound[-1] if sound else None
    state = ledger.state_at(stream, base)
    seen = {entry.id for entry in log.entries(repo, stream, sound)}
    judged: list[Entry] = []
    for commit in suspect:
        with suppress(DamagedStream):
            for entry in log.entries(repo, stream, [commit]):
                with suppress(msgspec.ValidationError):
                    if entry.id not in seen and digest(entry.body) == entry.id:
                        judged.append(stream.judge(state, entry))
                        seen.add(entry.id)
    if not judged:
        return base
    return write_commit(repo, stream, state, judged, "git-decapod")
