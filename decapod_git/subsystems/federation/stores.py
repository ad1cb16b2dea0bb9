"""The two places where nodes live: the repository's ledger, and the user's own, which is never synced."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from decapod_git import files
from decapod_git.errors import Step
from decapod_git.ledger.store import Ledger
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.federation.model import Node, path_of
from decapod_git.subsystems.federation.stream import FEDERATION, NODES
from decapod_git.text import the_one


class Store(NamedTuple):
    ledger: Ledger
    personal: bool = False

    @property
    def is_empty(self) -> bool:
        return self.ledger.tip(FEDERATION) is None

    def rows(self, sql: str, *params: object) -> list[Any]:
        return [] if self.is_empty else self.ledger.rows(FEDERATION, NODES, sql, params)

    def load(self, ids: Sequence[str]) -> list[Node]:
        state = self.ledger.state(FEDERATION)
        state.preload([path_of(node_id) for node_id in ids])
        return [node for node_id in ids if (node := state.get(path_of(node_id), Node))]

    def where(self, condition: str, *params: object, limit: int = 0) -> list[Node]:
        """By priority, newest first."""
        sql = f"SELECT id FROM nodes WHERE {condition} ORDER BY rank, created_at DESC, id LIMIT ?"
        return self.load([node_id for (node_id,) in self.rows(sql, *params, limit or -1)])

    def current(self, node: Node) -> Node:
        """The end of the chain of supersessions."""
        seen = {node.id}
        while (
            node.superseded_by
            and node.superseded_by not in seen
            and (found := self.load([node.superseded_by]))
        ):
            seen.add((node := found[0]).id)
        return node


def _personal_folder() -> Path:
    return files.user_folder("XDG_DATA_HOME", "~/.local/share") / "personal.git"


def personal(caller: Caller) -> Store:
    """Made if it is not there."""
    from decapod_git.git.repo import bare_at

    if caller.personal_ledger is None:
        caller.personal_ledger = Ledger(bare_at(_personal_folder()))
    return Store(caller.personal_ledger, True)


def visible(caller: Caller, only_personal: bool = False) -> list[Store]:
    stores = [] if only_personal else [Store(caller.clone.ledger)]
    return [*stores, personal(caller)] if _personal_folder().exists() else stores


def find(caller: Caller, given: str, only_personal: bool = False) -> tuple[Store, Node]:
    found = [
        (store, node_id)
        for store in visible(caller, only_personal)
        for node_id in store.ledger.state(FEDERATION).ids_from_prefix("nodes", "n-", given)
    ]
    node_id = the_one(
        [one for _, one in found], given, "node", [Step("federation.list", "See the nodes.")]
    )
    return found[0][0], found[0][0].load([node_id])[0]
