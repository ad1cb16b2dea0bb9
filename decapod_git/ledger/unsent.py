"""How many events the remote has not got, by what was last seen of it."""

from contextlib import suppress

import msgspec

from decapod_git import files
from decapod_git.git.repo import Repo
from decapod_git.ledger.store import CARRIED, HOME, Ledger
from decapod_git.ledger.stream import LOG_FILE, PREFIX

# The remote's ref -> its tip, ours, and the number of events between them.
Counted = dict[str, tuple[str | None, str, int]]


def count(ledger: Ledger) -> int:
    """Each count is kept, so that the next reads only the commits that were written since."""
    path = ledger.repo.private_dir / "cache" / "unsent.json"
    earlier: Counted = {}
    with suppress(OSError, msgspec.DecodeError):
        earlier = msgspec.json.decode(path.read_bytes(), type=Counted)
    counted: Counted = {}
    total = 0
    for ref, ours in ledger.refs.items():
        if not ref.startswith(PREFIX):
            continue
        name = ref.removeprefix(PREFIX)
        copies = [HOME + name]
        if CARRIED + name in ledger.refs:
            copies.append(CARRIED + name)
        if any(ledger.refs.get(copy) == ours for copy in copies):
            continue
        for copy in copies:
            theirs = ledger.refs.get(copy)
            counted[copy] = theirs, ours, _between(ledger.repo, theirs, ours, earlier.get(copy))
        total += min(counted[copy][2] for copy in copies)
    if counted != earlier:
        with suppress(OSError):
            files.replace_file(path, msgspec.json.encode(counted))
    return total


def _between(
    repo: Repo, theirs: str | None, ours: str, earlier: tuple[str | None, str, int] | None
) -> int:
    if earlier and earlier[:2] == (theirs, ours):
        return earlier[2]
    from decapod_git.ledger import log

    if earlier and earlier[0] == theirs and repo.objects.has_commit(earlier[1]):
        dropped, added = log.fork(repo, earlier[1], ours)
        if not dropped:
            return earlier[2] + _events_in(repo, added)
    _, only_ours = log.fork(repo, theirs, ours)
    return _events_in(repo, only_ours)


def _events_in(repo: Repo, commits: list[str]) -> int:
    logs = repo.objects.read_many([f"{commit}:{LOG_FILE}" for commit in commits])
    return sum(log.count(b"\n") for log in logs if log)
