"""The process of a detached run. It does one `done` or `land`, keeps the answer, and ends."""

import signal
import sys
from contextlib import closing
from pathlib import Path
from typing import Any

from decapod_git.commands.runs import outcomes, records
from decapod_git.commands.runs.records import Record
from decapod_git.commands.sessions import open_session
from decapod_git.operations import dispatch
from decapod_git.progress import Progress
from decapod_git.subsystems.declare import Reply
from decapod_git.subsystems.session import Session

# The shell that started us ignores the first two, and without a handler so would every gate.
_STOPPING = (signal.SIGINT, signal.SIGQUIT, signal.SIGTERM, signal.SIGHUP)


def _work(session: Session, record: Record) -> Reply[Any]:
    if record.is_cancelled:
        raise KeyboardInterrupt
    if record.run.op == "done":
        from decapod_git.commands.tasks import done

        return done.in_the_background(session, record)
    from decapod_git.commands.landing.land import land

    params: dict[str, Any] = record.order.params
    return land(session, **params)


def main() -> None:
    record = records.read(Path(sys.argv[1]))
    if record is None:
        sys.exit("The run's order cannot be read.")
    for number in _STOPPING:
        signal.signal(number, lambda *_: record.cancel())
    progress = Progress(say=record.say, is_stopped=lambda: record.is_cancelled)
    with closing(open_session(record.folder, record.order.agent_flag, progress)) as session:
        outcome = dispatch.carry_out(session, record.run.op, lambda: _work(session, record))
        outcomes.keep(record, session, outcome)


if __name__ == "__main__":
    main()
