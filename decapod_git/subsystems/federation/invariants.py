"""What must be true of the stored graph. No event can break it, only an edit by hand."""

from graphlib import CycleError, TopologicalSorter

from decapod_git.errors import Refusal, Step
from decapod_git.ledger.store import Ledger
from decapod_git.subsystems.federation.model import UNDIRECTED
from decapod_git.subsystems.federation.stores import Store
from decapod_git.text import some

_BREACHES = {
    "has no source": """
        SELECT id FROM nodes
        WHERE NOT sourced AND (type IN ('decision', 'commitment') OR rank = 0)""",
    "has an edge to a node that does not exist": """
        SELECT id FROM edges WHERE target NOT IN (SELECT id FROM nodes)""",
    "does not have exactly the successor that it states": """
        SELECT id FROM nodes
        WHERE (status = 'superseded') != (superseded_by IS NOT NULL)
            OR superseded_by IS NOT (
                SELECT group_concat(edges.id) FROM edges
                WHERE edges.type = 'supersedes' AND target = nodes.id
            )""",
}
_MOST_REPORTED = 100


def require(ledger: Ledger) -> None:
    store = Store(ledger)
    problems = []
    for breach, sql in _BREACHES.items():
        problems += [f"{node_id} {breach}" for (node_id,) in store.rows(sql)]
    order: TopologicalSorter[str] = TopologicalSorter()
    for source, target in store.rows("SELECT id, target FROM edges WHERE type != ?", UNDIRECTED):
        order.add(source, target)
    try:
        order.prepare()
    except CycleError as error:
        cycle = error.args[1]
        problems.append(f"there is a cycle through {cycle[0]}")
    if problems:
        raise Refusal(
            "store_boundary_violation",
            f"The graph is damaged: {some(problems)}.",
            "refs/decapod/federation was edited by hand. Put it back.",
            [Step("doctor", "Restore the ref from what the tool last wrote.")],
            kind="validation_failed",
            evidence={"problems": problems[:_MOST_REPORTED]},
        )
