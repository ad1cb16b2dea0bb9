"""Rebuilding a stream in which the tool has written on top of a commit that was made by hand."""

from contextlib import suppress

import msgspec

from decapod_git.git import history
from decapod_git.ledger import log
from decapod_git.ledger.events import Entry, digest
from decapod_git.ledger.state import DamagedStream
from decapod_git.ledger.store import KEPT, Ledger
from decapod_git.ledger.stream import Stream, write_commit
from decapod_git.ledger.verify import verify


def salvage(ledger: Ledger, stream: Stream) -> bool:
    """Replay the valid events from the first bad commit on. False if none is bad. Call under the lock."""
    repo, tip = ledger.repo, ledger.tip(stream)
    try:
        if tip:
            verify(repo, stream, tip)
        return False
    except DamagedStream as damage:
        chain = history.first_parents(repo, tip or "")[::-1]
        first_bad = chain.index(damage.commit) if damage.commit in chain else 0
    base = chain[first_bad - 1] if first_bad else None
    state, seen = (
        ledger.state_at(stream, base),
        {entry.id for entry in log.entries(repo, stream, chain[:first_bad])},
    )
    judged: list[Entry] = []
    for commit in chain[first_bad:]:
        with suppress(DamagedStream):
            for entry in log.entries(repo, stream, [commit]):
                with suppress(msgspec.ValidationError):
                    if entry.id not in seen and digest(entry.body) == entry.id:
                        judged.append(stream.judge(state, entry))
                        seen.add(entry.id)
    mended = write_commit(repo, stream, state, judged, "git-decapod") if judged else base
    last = f"{KEPT}{stream.name}/last"
    ledger.set_refs(
        {f"{KEPT}damaged/{tip}": tip, stream.ref: mended, last: mended}
        | ledger.notes_for(stream, mended)
    )
    return True
