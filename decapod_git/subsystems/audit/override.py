"""A person's way past a local gate in an emergency. It counts only once it is on record."""

import os

from decapod_git.subsystems.audit.stream import AUDIT, Overridden
from decapod_git.subsystems.session import Session
from decapod_git.text import printable

_MOST_REASON = 2000


def use(session: Session, gate: str, subject: str) -> str | None:
    """Gives the reason if an override was asked for, is allowed, and has been recorded."""
    reason = printable(os.environ.get("DECAPOD_OVERRIDE", "").strip())[:_MOST_REASON]
    if not reason:
        return None
    if not session.trunk.rules.policy.allow_override:
        session.note("The policy does not allow overrides.")
        return None
    session.ledger.append(AUDIT, session.actor, Overridden(gate, printable(subject), reason))
    session.note(f"Overridden, and recorded in `git decapod audit`: {reason}")
    return reason
