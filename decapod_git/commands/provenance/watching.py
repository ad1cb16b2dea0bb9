"""The unproven commits among the trunk's newest, for `status`.

That is a hot read, so the answer is remembered, and only what may have changed is audited again.
"""

from collections.abc import Sequence
from contextlib import suppress

import msgspec

from decapod_git import files
from decapod_git.errors import DecapodError
from decapod_git.ledger.events import digest
from decapod_git.ledger.stream import PREFIX
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.todo import lookup
from decapod_git.text import count, some

_MOST_COMMITS = 50
_MOST_NAMED = 5


class _Memo(msgspec.Struct):
    """`records` is a hash of what may yet prove a commit. None up to `settled` is in doubt."""

    tip: str = ""
    records: str = ""
    unproven: list[str] = []
    settled: str | None = None


def _records(clone: Clone) -> str:
    refs = clone.ledger.refs
    verified = lookup.rows(
        clone.ledger, "SELECT landed, number FROM tally WHERE state = 'verified'"
    )
    return digest([refs.get(f"{PREFIX}proofs"), refs.get(f"{PREFIX}audit"), verified])


def _audited(clone: Clone, tip: str, settled: str | None) -> _Memo:
    from decapod_git.commands.provenance import ranges
    from decapod_git.git import history

    if settled and not clone.repo.objects.has_commit(settled):
        settled = None
    if settled and history.is_ancestor(clone.repo, settled, tip):
        commits = ranges.between(clone, tip, [settled], _MOST_COMMITS)
    else:
        commits = ranges.newest(clone, tip, _MOST_COMMITS)
        settled = None
    unproven = [one for one in commits if one.standing == "unproven"]
    memo = _Memo(tip, _records(clone), [one.commit for one in unproven])
    # Until a commit is proven, an audit has no fixed beginning.
    if settled or any(one.is_proven for one in commits):
        memo.settled = tip
        if unproven:
            memo.settled = next(iter(unproven[-1].parents), None)
    return memo


def unproven(clone: Clone) -> list[str]:
    """Newest first, on the remote's trunk as last fetched, or on the local one if there is none."""
    tip = clone.trunk.remote or clone.trunk.local
    if tip is None or not clone.trunk.rules.policy.required_gates:
        return []
    path = clone.repo.private_dir / "cache" / "unproven"
    memo = _Memo()
    with suppress(OSError, msgspec.DecodeError):
        memo = msgspec.json.decode(path.read_bytes(), type=_Memo)
    if memo.tip == tip and (not memo.unproven or memo.records == _records(clone)):
        return memo.unproven
    # `proof audit` tells of a fault. Here it must not keep the rest of the status from being shown.
    with suppress(DecapodError, OSError):
        memo = _audited(clone, tip, memo.settled)
        files.replace_file(path, msgspec.json.encode(memo))
    return memo.unproven


def not_yet_pushed(caller: Caller) -> list[str]:
    """Those at the tip of the local trunk. The judge is asked about each, so they are kept."""
    clone = caller.clone
    if clone.trunk.local == clone.trunk.remote:
        return []
    path = clone.repo.private_dir / "cache" / "unproven-here"
    key = digest([clone.trunk.tips, clone.ledger.refs])
    with suppress(OSError):
        known, _, commits = path.read_text().partition(" ")
        if known == key:
            return commits.split()
    from decapod_git.commands.proving.unproven import on_local_trunk

    found = on_local_trunk(caller)
    with suppress(OSError):
        files.replace_file(path, " ".join([key, *found]).encode())
    return found


def _named(commits: Sequence[str]) -> str:
    return some([commit[:12] for commit in commits], _MOST_NAMED)


def warning(session: Session, commits: Sequence[str], unpushed: Sequence[str] = ()) -> str:
    """`unpushed` are those of `commits` that only the local trunk has."""
    how_many = count(len(commits), "unproven commit")
    sentences = [f"Warning: {how_many} arrived on {session.trunk.name}: {_named(commits)}."]
    if unpushed and session.trunk.remote:
        sentences.append(f"Not pushed yet: {_named(unpushed)}.")
    if session.home.may_have_news():
        sentences.append("Git has fetched since the last sync, so proofs may be missing here.")
    return " ".join([*sentences, "`git decapod proof audit` says more."])
