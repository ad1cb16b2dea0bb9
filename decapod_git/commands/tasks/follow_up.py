"""What a clone owes once it has learnt of a handover. Any command may be the one that learns."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from decapod_git import files
from decapod_git.errors import DecapodError, Refusal
from decapod_git.subsystems.caller import marker
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.todo import feedback, handovers, heartbeat
from decapod_git.subsystems.todo.stream import TODO

# These talk to the remote anyway, and are how a task comes to its end.
_TIDYING_OPS = ("sync", "land", "todo.close", "workspace.prune")
# These must work on a damaged ledger, or leave nothing of ours behind.
_EXEMPT_OPS = ("doctor", "fsck", "uninstall")


@contextmanager
def afterwards(session: Session, op: str) -> Iterator[None]:
    """A refused command has learnt as much as one that succeeds."""
    try:
        yield
    except Refusal as refusal:
        after(session, op)
        session.notes.discard(refusal.message)
        feedback.remind(session.caller, session.notes, refusal)
        raise
    after(session, op)


def after(session: Session, op: str) -> None:
    """It never fails, and with nothing to do it only asks the index."""
    if op in _EXEMPT_OPS or not session.clone.is_open:
        return
    with suppress(DecapodError, OSError):
        if not session.ledger.has(TODO.name):
            return
        if TODO.ref in session.ledger.touched:
            heartbeat.tell_of_losses(session, op)
        written = len(session.ledger.written)
        send_new(session, again=op == "sync")
        if op in _TIDYING_OPS:
            _delete_carriers(session)
        if len(session.ledger.written) > written:
            session.home.push()


def send_new(session: Session, *, again: bool = False) -> None:
    """Each is tried once, so that a remote which is down does not slow every command."""
    tried = session.repo.private_dir / "carrying"
    unsent = handovers.ids(session.ledger, "send")
    if not again:
        unsent = {one: task for one, task in unsent.items() if not (tried / one).exists()}
    if not unsent:
        return
    from decapod_git.commands.tasks import carrying
    from decapod_git.subsystems.workspace import earlier_work

    for task, handover in handovers.load(session.ledger, unsent):
        if not (tried / handover.id).exists():
            files.replace_file(tried / handover.id, b"")
        if linked := earlier_work.workspace_of(session.clone, task, handover.holder):
            marker.void_ticket(linked.worktree.git_dir)  # so that its next commit hears of this
        carrying.send(session, task, handover)


def _delete_carriers(session: Session) -> None:
    if unneeded := handovers.ids(session.ledger, "delete"):
        from decapod_git.commands.tasks import carrying

        for task, handover in handovers.load(session.ledger, unneeded):
            carrying.delete(session, task, handover)
