"""The nodes of the graph that bear on a task, as fragments for a capsule."""

import os
import re
from collections.abc import Sequence

from decapod_git import prose
from decapod_git.ledger import fulltext
from decapod_git.reports import MOST_FRAGMENT, Fragment, fragment
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.federation import rules, stores
from decapod_git.subsystems.federation.model import Node
from decapod_git.subsystems.federation.stores import Store
from decapod_git.subsystems.federation.stream import FEDERATION, SEARCH
from decapod_git.subsystems.todo.model import Task
from decapod_git.text import some

_MOST_ADVISED = 20
_MOST_BROUGHT = 5
_PATH = r"[\w.-]+/(?:[\w./-]*\w)?|\w+\.[a-z]{1,4}\b"


def _applying(store: Store, task: Task | None, paths: Sequence[str]) -> list[Node]:
    """Those that the task cites, its handoffs, and those whose scope has the paths or one that the task names."""
    found = store.load(list(rules.in_scope(store, paths))[:_MOST_ADVISED])
    if task is None:
        return found
    text = f"{task.title} {task.description[:2000]}"
    named = [*task.specs, *(os.path.normpath(path) for path in re.findall(_PATH, text)[:20])]
    scoped = [
        node
        for node in store.load(list(rules.in_scope(store, named))[:_MOST_BROUGHT])
        if node.scope
    ]
    own = store.where("task = ? AND status = 'active'", task.id, limit=2)
    return [*map(store.current, store.load(task.nodes)), *own, *scoped, *found]


def _fragment(store: Store, node: Node) -> Fragment:
    binds = node.node_type in ("decision", "commitment") and not store.personal
    excerpt = prose.shortened(node.body.strip() or node.title, MOST_FRAGMENT)
    title = node.title + f" (forbids {some(node.forbid, 3)})" * bool(node.forbid)
    return fragment("personal_node" if store.personal else "node", node.id, title, excerpt, binds)


def fragments(
    caller: Caller,
    task: Task | None,
    paths: Sequence[str],
    words: Sequence[str],
    *,
    critical: bool,
) -> tuple[list[Fragment], list[Fragment]]:
    """The active nodes that apply outright, and those that only share some of the words."""
    applying: list[Fragment] = []
    alike: list[Fragment] = []
    # The index matches parts of words, so a word's start finds its other forms.
    stems = [
        word[: max(4, len(word) - 3)] for word in map(fulltext.folded, words[:30]) if len(word) >= 3
    ]
    for store in (store for store in stores.visible(caller) if not store.is_empty):
        nodes = _applying(store, task, paths)
        nodes += (
            store.where("rank = 0 AND status = 'active'", limit=_MOST_BROUGHT) if critical else []
        )
        applying += [_fragment(store, node) for node in nodes if node.status == "active"]
        similar = store.load(
            fulltext.with_any(store.ledger, FEDERATION, SEARCH, stems, _MOST_ADVISED)
        )
        alike += [_fragment(store, node) for node in similar if node not in nodes]
    return applying, alike
