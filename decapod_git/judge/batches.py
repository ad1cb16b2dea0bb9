"""Finding the changes that a batch was made of, for a door that sees only its commits."""

from decapod_git.git import history
from decapod_git.subsystems.proof import lookup
from decapod_git.subsystems.proof.change import Change


def parts_of(whole: Change) -> list[Change]:
    """Newest first, each from where the one before it ends. Empty if they leave a gap."""
    arriving = history.commits(whole.repo, whole.commit, [whole.base])
    place = {commit: number for number, commit in enumerate([*arriving, whole.base])}
    parts = []
    tip: str | None = whole.commit
    while tip and tip != whole.base:
        proven = lookup.proven_commit(whole.ledger, tip)
        bases = proven.bases if proven else []
        earlier = [base for base in bases if place.get(base, -1) > place[tip]]
        if not earlier:
            return []
        base = min(earlier, key=place.__getitem__)
        parts.append(Change(whole.clone, tip, base, whole.rules))
        tip = base
    return parts
