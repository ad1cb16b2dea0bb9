"""The merges by which a commit came into a branch."""

from msgspec import Struct

from decapod_git.git.repo import Repo


class Route(Struct, frozen=True):
    """`entry` is the branch's oldest first-parent commit that has the commit.

    With `is_dropped`, a merge on the way kept its first parent's tree, as `-s ours` does.
    """

    entry: str
    is_dropped: bool


def route(repo: Repo, commit: str, tip: str) -> Route | None:
    """None if `tip` does not have the commit."""
    if commit == tip:
        return Route(commit, is_dropped=False)
    listing = repo.git("rev-list", "--ancestry-path", "--parents", tip, f"^{commit}", "--")
    parents_of = {oid: parents for oid, *parents in map(str.split, listing.splitlines())}
    if tip not in parents_of:
        return None
    merges = []
    at = tip
    while at != commit:
        parents = parents_of[at]
        towards = next(oid for oid in parents if oid == commit or oid in parents_of)
        if towards != parents[0]:
            merges.append(at)
        at = towards
    is_dropped = any(repo.tree_of(oid) == repo.tree_of(parents_of[oid][0]) for oid in merges)
    return Route(merges[0] if merges else commit, is_dropped)
