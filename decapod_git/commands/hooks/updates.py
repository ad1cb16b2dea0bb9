"""A ref's move, as git tells a hook of it."""

from typing import NamedTuple


class Update(NamedTuple):
    """None stands for an absent ref."""

    ref: str
    old: str | None
    new: str | None


def _unless_zero(oid: str) -> str | None:
    if not oid.strip("0"):
        return None
    return oid


def update(ref: str, old: str, new: str) -> Update:
    return Update(ref, _unless_zero(old), _unless_zero(new))
