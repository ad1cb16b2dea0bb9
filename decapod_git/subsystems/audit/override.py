"""A person's way past a local gate in an emergency. It counts only once it is on record."""

import os

from decapod_git.reports import Notes
from decapod_git.secret_formats import mask
from decapod_git.subsystems.audit.stream import AUDIT, Overridden
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.clone import Clone
from decapod_git.text import printable

_MOST_REASON = 2000


def _reason() -> str:
    return printable(os.environ.get("DECAPOD_OVERRIDE", "").strip())[:_MOST_REASON]


def is_asked_and_allowed(clone: Clone, notes: Notes) -> bool:
    if not _reason():
        return False
    if not clone.trunk.rules.policy.allow_override:
        notes.add("The policy does not allow overrides.")
        return False
    return True


def use(caller: Caller, notes: Notes, gate: str, subject: str) -> str | None:
    """Gives the reason if an override was asked for, is allowed, and has been recorded."""
    if not is_asked_and_allowed(caller.clone, notes):
        return None
    reason = _reason()
    event = Overridden(gate, mask(printable(subject)), reason)
    caller.clone.ledger.append(AUDIT, caller.name, event)
    notes.add(f"Overridden, and recorded in `git decapod audit`: {reason}")
    return reason
