"""The nodes that someone who changes some paths has to keep in mind."""

from collections.abc import Sequence

from msgspec import Struct

from decapod_git.reports import Obligation
from decapod_git.subsystems.federation import rules
from decapod_git.subsystems.federation.model import Node
from decapod_git.subsystems.federation.stores import Store

MOST_ADVISED = 20
_MOST_READ = 10 * MOST_ADVISED
_MOST_PATHS = 10


class Obligations(Struct):
    must: list[Obligation] = []
    recommended: list[Obligation] = []
    left_out: int = 0


def _binds(store: Store, node: Node) -> bool:
    if store.personal or node.status != "active":
        return False
    return node.node_type in ("decision", "commitment")


def _kind(store: Store, node: Node) -> str:
    kind: str = node.node_type
    if node.status == "disputed":
        kind = f"disputed {kind}"
    if store.personal:
        kind = f"personal {kind}"
    return kind


def on_paths(stores: Sequence[Store], paths: Sequence[str], *, planned: bool) -> Obligations:
    """A decision with a pattern is left to the judge, unless the code is only `planned`."""
    found = Obligations()
    for store in stores:
        applying = rules.in_scope(store, paths)
        ids = list(applying)
        found.left_out += len(ids[_MOST_READ:])
        for node in store.load(ids[:_MOST_READ]):
            if node.status not in ("active", "disputed"):
                continue
            listed = found.recommended
            if _binds(store, node):
                if node.forbid and not planned:
                    continue
                listed = found.must
            if len(listed) >= MOST_ADVISED:
                found.left_out += 1
                continue
            where = applying[node.id][:_MOST_PATHS]
            listed.append(Obligation(node.id, _kind(store, node), node.title, where, node.forbid))
    return found
