"""The process that a command leaves behind to push renewed leases. It tries once, and ends."""

import signal
from contextlib import closing

from decapod_git import files
from decapod_git.commands.sessions import open_session
from decapod_git.ledger import unsent
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.todo import renewals

# `decapod.timeout` ends a silent remote sooner. This is for one that never stops talking.
_MOST_SECONDS = 60
_SECONDS_TO_STOP_GIT = 5


def _give_up(*_: object) -> None:
    """Unwinding stops git. If that hangs too, the next alarm kills the process."""
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.alarm(_SECONDS_TO_STOP_GIT)
    raise SystemExit(1)


def _send(session: Session) -> None:
    with files.locked(renewals.lock_file(session.repo)):
        session.ledger.refresh()
        if unsent.count(session.ledger) and not session.home.push():
            reason = " ".join(note.removeprefix("Warning: ") for note in session.notes)
            renewals.note_failure(session.repo, f"At the last try, {reason}")


def main() -> None:
    signal.signal(signal.SIGALRM, _give_up)
    signal.alarm(_MOST_SECONDS)
    with closing(open_session()) as session:
        _send(session)


if __name__ == "__main__":
    main()
