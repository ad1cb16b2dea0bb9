"""A ref's move, as git tells a hook of it."""

from typing import NamedTuple


class Update(NamedTuple):
    """None stands for an absent ref."""

    ref: str
    old: str | None
    new: str | None

    @property
    def in_words(self) -> str:
        """As an override records it. `proof audit` reads from this which commits were let in."""
        words = f"{self.ref} to {self.new or 'nothing'}"
        if self.old:
            words += f" from {self.old}"
        return words


def _unless_zero(oid: str) -> str | None:
    if not oid.strip("0"):
        return None
    return oid


def update(ref: str, old: str, new: str) -> Update:
    return Update(ref, _unless_zero(old), _unless_zero(new))
