"""Conflicts that a sync came upon, kept until their authors have heard. The verdicts themselves are in the log."""

from pathlib import Path

import msgspec

from decapod_git import clock, files
from decapod_git.ledger.combine import Conflict
from decapod_git.subsystems.session import Session
from decapod_git.text import one_line

_SHOWN_SECONDS = 86400
_MOST_KEPT = 1000


class Notice(msgspec.Struct):
    conflict: Conflict
    at: str
    told: list[str] = []


def _path(session: Session) -> Path:
    return session.repo.private_dir / "notices.json"


def _read(session: Session) -> list[Notice]:
    try:
        return msgspec.json.decode(_path(session).read_bytes(), type=list[Notice])
    except (FileNotFoundError, msgspec.DecodeError):
        return []


def _write(session: Session, notices: list[Notice]) -> None:
    files.replace_file(_path(session), msgspec.json.encode(notices[-_MOST_KEPT:]))


def add(session: Session, conflicts: list[Conflict]) -> None:
    with session.ledger.lock():
        notices = _read(session)
        known = [notice.conflict for notice in notices]
        _write(
            session,
            notices
            + [Notice(conflict, clock.now()) for conflict in conflicts if conflict not in known],
        )


def drop(session: Session, event_id: str) -> None:
    with session.ledger.lock():
        _write(session, [notice for notice in _read(session) if notice.conflict.event != event_id])


def take_news(session: Session) -> list[Conflict]:
    """Those that nobody here has heard, and the caller's own that the caller has not."""
    me = session.actor
    with session.ledger.lock():
        notices = _read(session)
        news = [n for n in notices if not n.told or (n.conflict.actor == me and me not in n.told)]
        for notice in news:
            notice.told.append(me)
        if news:
            _write(session, notices)
    return [notice.conflict for notice in news]


def recent(session: Session) -> list[Conflict]:
    """Newest first. A caller with no name of its own may be any agent here, and sees them all."""
    since = clock.later(clock.now(), -_SHOWN_SECONDS)
    fresh = [
        notice.conflict
        for notice in reversed(_read(session))
        if notice.at > since or not notice.told
    ]
    return [
        conflict
        for conflict in fresh
        if session.identity.anonymous or conflict.actor == session.actor
    ]


def sentence(conflict: Conflict) -> str:
    if conflict.reason:
        return f"Lost: {conflict.summary}. {one_line(conflict.reason, 200)}"
    values = ", ".join(
        f"{name} {one_line(repr(value), 80)}" for name, value in (conflict.replaced or {}).items()
    )
    return f"{conflict.summary} by {one_line(conflict.actor, 40)} replaced {values}."
