"""Refusing an edge that would close a cycle."""

from collections.abc import Callable, Iterable, Sequence

from decapod_git.ledger.events import Rejected


def refuse(
    source: str,
    targets: Sequence[str],
    leaving: Callable[[list[str]], Iterable[tuple[str, str]]],
    code: str,
) -> None:
    """Raise Rejected if edges from `source` to `targets` would close a cycle.

    `leaving` gives the edges out of many records at once, so each step of the search is one read.
    """
    reached_from = dict.fromkeys(targets, source)
    frontier = list(targets)
    while frontier and source not in reached_from:
        edges = list(leaving(frontier))
        frontier = []
        for start, end in edges:
            if end not in reached_from:
                reached_from[end] = start
                frontier.append(end)
    if source in reached_from:
        path = [source, reached_from[source]]
        while path[-1] != source:
            path.append(reached_from[path[-1]])
        raise Rejected(f"That would close a cycle: {' -> '.join(reversed(path))}.", code)
