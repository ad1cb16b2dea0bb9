"""The decisions that bear on a task and its files."""

from collections.abc import Sequence

from decapod_git.ledger.store import Ledger
from decapod_git.subsystems.federation import rules
from decapod_git.subsystems.federation.model import Node
from decapod_git.subsystems.federation.stores import Store
from decapod_git.text import one_line, some

_MOST_DECISIONS = 20
_MOST_NODES_READ = 10 * _MOST_DECISIONS
_LINE_WIDTH = 300


def bearing_on(ledger: Ledger, cited: Sequence[str], paths: Sequence[str]) -> list[Node]:
    """Those that a task cites, then those in force on the files."""
    store = Store(ledger)
    found = store.load(cited)
    in_scope = [node_id for node_id in rules.in_scope(store, paths) if node_id not in cited]
    for node in store.load(in_scope[:_MOST_NODES_READ]):
        is_binding = node.node_type in ("decision", "commitment")
        if is_binding and node.status in ("active", "disputed"):
            found.append(node)
    return found[:_MOST_DECISIONS]


def line(node: Node) -> str:
    text = f"  {node.id}  {one_line(node.title, _LINE_WIDTH)}"
    if node.status != "active":
        text += f" ({node.status})"
    if node.forbid:
        text += f"; forbids {some(node.forbid)}"
    return text
