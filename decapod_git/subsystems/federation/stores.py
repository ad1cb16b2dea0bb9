"""Where nodes live: the repository's ledger, and the user's own, which is never synced."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from msgspec import Struct

from decapod_git import files
from decapod_git.errors import Step
from decapod_git.ledger.store import Ledger
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.federation import word_index
from decapod_git.subsystems.federation.model import Node, path_of
from decapod_git.subsystems.federation.stream import FEDERATION, NODES
from decapod_git.text import the_one


class Store(Struct, frozen=True):
    ledger: Ledger
    personal: bool = False

    @property
    def is_empty(self) -> bool:
        return self.ledger.tip(FEDERATION) is None

    def rows(self, sql: str, *params: object) -> list[Any]:
        if self.is_empty:
            return []
        return self.ledger.rows(FEDERATION, NODES, sql, params)

    def load(self, ids: Sequence[str]) -> list[Node]:
        """The nodes with these ids, leaving out any that are not here."""
        state = self.ledger.state(FEDERATION)
        paths = [path_of(node_id) for node_id in ids]
        state.preload(paths)
        stored = [state.get(path, Node) for path in paths]
        return [node for node in stored if node]

    def count_where(self, condition: str, *params: object) -> int:
        rows = self.rows(f"SELECT count(*) FROM nodes WHERE {condition}", *params)
        return sum(number for (number,) in rows)

    def where(self, condition: str, *params: object, limit: int = 0) -> list[Node]:
        """By priority, newest first."""
        sql = f"SELECT id FROM nodes WHERE {condition} ORDER BY rank, created_at DESC, id LIMIT ?"
        return self.load([node_id for (node_id,) in self.rows(sql, *params, limit or -1)])

    def most_alike(self, words: Sequence[str], limit: int) -> list[Node]:
        """The active nodes that best match the words, the best first."""
        query = partial(self.ledger.rows, FEDERATION, word_index.WORDS)
        return self.load(word_index.most_alike(query, words, limit))

    def current(self, node: Node) -> Node:
        """The end of the chain of supersessions."""
        seen = {node.id}
        while node.superseded_by and node.superseded_by not in seen:
            successors = self.load([node.superseded_by])
            if not successors:
                break
            node = successors[0]
            seen.add(node.id)
        return node


def _personal_folder() -> Path:
    return files.user_folder("XDG_DATA_HOME", "~/.local/share") / "personal.git"


def personal(caller: Caller) -> Store:
    """The caller's own store, which is made if it is not there."""
    from decapod_git.git.repo import bare_at

    if caller.personal_ledger is None:
        caller.personal_ledger = Ledger(bare_at(_personal_folder()))
    return Store(caller.personal_ledger, True)


def visible(caller: Caller, only_personal: bool = False) -> list[Store]:
    stores = []
    if not only_personal:
        stores.append(Store(caller.clone.ledger))
    if _personal_folder().exists():
        stores.append(personal(caller))
    return stores


def find(caller: Caller, given: str, only_personal: bool = False) -> tuple[Store, Node]:
    """The one node whose id begins with what was given, and its store."""
    found = []
    for store in visible(caller, only_personal):
        ids = store.ledger.state(FEDERATION).ids_from_prefix("nodes", "n-", given)
        found += [(store, node_id) for node_id in ids]
    steps = [Step("federation.list", "See the nodes.")]
    the_one([node_id for _, node_id in found], given, "node", steps)
    store, node_id = found[0]
    return store, store.load([node_id])[0]
