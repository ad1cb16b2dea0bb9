"""Talking to the home remote in the course of other work. A failure is a note, never an error."""

import time
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from decapod_git import clock, files
from decapod_git.errors import Fault, Step
from decapod_git.subsystems.session import Session
from decapod_git.text import one_line

if TYPE_CHECKING:
    from decapod_git.ledger.sync import Exchange


_CURRENT_SECONDS = 30


def _last_talk(session: Session) -> Path:
    return session.repo.private_dir / "last-talk"


def if_behind(session: Session) -> list[Step]:
    """Reads never ask the remote, so they offer to once it has not been asked for a while."""
    if not session.home:
        return []
    mark = _last_talk(session)
    asked = mark.stat().st_mtime if mark.exists() else 0
    if time.time() - asked < _CURRENT_SECONDS:
        return []
    return [
        Step(
            "sync",
            f"Fetch what other clones have done{f' since {clock.brief(clock.of(asked))}' * bool(asked)}.",
        )
    ]


def exchange(session: Session) -> "Exchange":
    from decapod_git.ledger.sync import Exchange
    from decapod_git.subsystems.sharing import notices
    from decapod_git.subsystems.streams import STREAMS

    with suppress(OSError):
        files.replace_file(_last_talk(session), b"")
    return Exchange(session.ledger, STREAMS, partial(notices.add, session))


def _best_effort(session: Session, talk: Callable[[str], None]) -> bool:
    if not session.home or session.offline:
        return False
    session.progress(f"Talking to {session.home}")
    try:
        talk(session.home)
    except Fault as fault:
        if fault.code == "read_only":
            raise
        session.offline = True
        session.note(
            f"Warning: the ledger was not synced with {session.home}. {one_line(fault.message, 400)}"
        )
        return False
    return True


def fetch_trunk(session: Session, remote: str) -> None:
    from decapod_git.git import transport

    transport.fetch_branch(session.repo, remote, session.trunk.name)
    session.reread_trunk()


def pull(session: Session, *, trunk: bool = False) -> bool:
    def talk(remote: str) -> None:
        exchange(session).with_home(remote, push=False)
        if (
            trunk
        ):  # after the ledger, so that a task which is said to have landed is in what we fetch
            fetch_trunk(session, remote)

    return _best_effort(session, talk)


def push(
    session: Session, moot: Callable[[], bool] = lambda: False, skip: Collection[str] = ()
) -> bool:
    return _best_effort(
        session,
        lambda remote: exchange(session).with_home(remote, fetch=False, moot=moot, skip=skip),
    )


def pull_and_push(session: Session) -> bool:
    return _best_effort(session, lambda remote: exchange(session).with_home(remote))


def forget_conflict(session: Session, event_id: str) -> None:
    from decapod_git.subsystems.sharing import notices

    notices.drop(session, event_id)
