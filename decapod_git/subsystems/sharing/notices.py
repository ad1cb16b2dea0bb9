"""Conflicts that a sync came upon, kept until their authors have heard.

The verdicts themselves are in the log.
"""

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
        noticed = [notice.conflict for notice in notices]
        notices += [Notice(one, clock.now()) for one in conflicts if one not in noticed]
        _write(ledger.repo, notices)


def drop(ledger: Ledger, event_id: str) -> None:
    with ledger.lock():
        kept = [notice for notice in _read(ledger.repo) if notice.conflict.event != event_id]
        _write(ledger.repo, kept)


def _is_news_to(name: str, notice: Notice) -> bool:
    if not notice.told:
        return True
    return notice.conflict.actor == name and name not in notice.told


def take_news(caller: Caller) -> list[Conflict]:
    """Those that nobody here has heard, and the caller's own that the caller has not."""
    me = caller.name
    with caller.clone.ledger.lock():
        notices = _read(caller.clone.repo)
        news = [notice for notice in notices if _is_news_to(me, notice)]
        for notice in news:
            notice.told.append(me)
        if news:
            _write(caller.clone.repo, notices)
    return [notice.conflict for notice in news]


def recent(caller: Caller) -> list[Conflict]:
    """Newest first. A caller with no name of its own may be any agent here, and sees them all."""
    since = clock.later(clock.now(), -_SHOWN_SECONDS)
    found = []
    for notice in reversed(_read(caller.clone.repo)):
        if notice.told and notice.at <= since:
            continue
        if caller.identity.anonymous or notice.conflict.actor == caller.name:
            found.append(notice.conflict)
    return found


def sentence(conflict: Conflict) -> str:
    if conflict.reason:
        return f"Lost: {conflict.summary}. {one_line(conflict.reason, 200)}"
    replaced = conflict.replaced or {}
    values = ", ".join(f"{name} {one_line(repr(value), 80)}" for name, value in replaced.items())
    return f"{conflict.summary} by {one_line(conflict.actor, 40)} replaced {values}."
