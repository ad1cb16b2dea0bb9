"""Where agents' own calls stand in for a daemon."""

from decapod_git.subsystems.session import Session


def fire_due(session: Session) -> None:
    if session.ledger.has("reflex"):
        from decapod_git.commands.reflexes import firing

        firing.fire_due(session)
