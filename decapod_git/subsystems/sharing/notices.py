"""Conflicts that a sync came upon, kept until their authors have heard. The verdicts themselves are in the log."""

from pathlib import Path

import msgspec

from decapod_git import clock, files
from decapod_git.git.repo import Repo
from decapod_git.ledger.combine import Conflict
from decapod_git.ledger.store import Ledger
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.text import one_line

_SHOWN_SECONDS = 86400
_MOST_KEPT = 1000


class Notice(msgspec.Struct):
    conflict: Conflict
    at: str
    told: list[str] = []


def _path(repo: Repo) -> Path:
    return repo.private_dir / "notices.json"


def _read(repo: Repo) -> list[Notice]:
    try:
        return msgspec.json.decode(_path(repo).read_bytes(), type=list[Notice])
    except (FileNotFoundError, msgspec.DecodeError):
        return []


def _write(repo: Repo, notices: list[Notice]) -> None:
    files.replace_file(_path(repo), msgspec.json.encode(notices[-_MOST_KEPT:]))


def add(ledger: Ledger, conflicts: list[Conflict]) -> None:
    with ledger.lock():
        notices = _read(ledger.repo)
        known = [notice.conflict for notice in notices]
        _write(
            ledger.repo,
            notices
            + [Notice(conflict, clock.now()) for conflict in conflicts if conflict not in known],
        )


def drop(ledger: Ledger, event_id: str) -> None:
    with ledger.lock():
        _write(
            ledger.repo,
            [notice for notice in _read(ledger.repo) if notice.conflict.event != event_id],
        )


def take_news(caller: Caller) -> list[Conflict]:
    """Those that nobody here has heard, and the caller's own that the caller has not."""
    me = caller.name
    with caller.clone.ledger.lock():
        notices = _read(caller.clone.repo)
        news = [n for n in notices if not n.told or (n.conflict.actor == me and me not in n.told)]
        for notice in news:
            notice.told.append(me)
        if news:
            _write(caller.clone.repo, notices)
    return [notice.conflict for notice in news]


def recent(caller: Caller) -> list[Conflict]:
    """Newest first. A caller with no name of its own may be any agent here, and sees them all."""
    since = clock.later(clock.now(), -_SHOWN_SECONDS)
    fresh = [
        notice.conflict
        for notice in reversed(_read(caller.clone.repo))
        if notice.at > since or not notice.told
    ]
    return [
        conflict for conflict in fresh if caller.identity.anonymous or conflict.actor == caller.name
    ]


def sentence(conflict: Conflict) -> str:
    if conflict.reason:
        return f"Lost: {conflict.summary}. {one_line(conflict.reason, 200)}"
    values = ", ".join(
        f"{name} {one_line(repr(value), 80)}" for name, value in (conflict.replaced or {}).items()
    )
    return f"{conflict.summary} by {one_line(conflict.actor, 40)} replaced {values}."
