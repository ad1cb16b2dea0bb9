"""Fetching what a person's question needs, even in a plain clone."""

from decapod_git.subsystems.session import Session
from decapod_git.subsystems.todo import landed


def join(session: Session) -> None:
    """Take up the remote's ledger, if this clone has none at all."""
    if session.repo.default_remote and not session.ledger.refs:
        from decapod_git.commands.sync import join_if_shared

        join_if_shared(session)


def with_home(session: Session) -> None:
    """Fetch the ledger and the trunk, and record what has landed."""
    if session.repo.home:
        session.home.pull(trunk=True)
    else:
        join(session)
    landed.notice(session.caller)
