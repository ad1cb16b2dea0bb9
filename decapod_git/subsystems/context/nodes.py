"""The nodes of the graph that bear on a task, as fragments for a capsule."""

import os
import re
from collections.abc import Sequence

from decapod_git import prose
from decapod_git.reports import MOST_FRAGMENT, Fragment, fragment
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.federation import rules, stores
from decapod_git.subsystems.federation.model import Node
from decapod_git.subsystems.federation.stores import Store
from decapod_git.subsystems.todo.model import Task
from decapod_git.text import some

_MOST_ADVISED = 20
_MOST_BROUGHT = 5
_MOST_HANDOFFS = 2
_MOST_NAMED_PATHS = 20
MOST_OF_DESCRIPTION = 2000
_PATH = r"[\w.-]+/(?:[\w./-]*\w)?|\w+\.[a-z]{1,4}\b"


def _in_scope(store: Store, paths: Sequence[str], most: int) -> list[Node]:
    ids = list(rules.in_scope(store, paths))
    return store.load(ids[:most])


def _paths_named_by(task: Task) -> list[str]:
    text = f"{task.title} {task.description[:MOST_OF_DESCRIPTION]}"
    written = re.findall(_PATH, text)[:_MOST_NAMED_PATHS]
    return [*task.specs, *map(os.path.normpath, written)]


def _of_task(store: Store, task: Task) -> list[Node]:
    """The nodes that the task cites, its handoffs, and those scoped to a path that it names."""
    cited = [store.current(node) for node in store.load(task.nodes)]
    handoffs = store.where("task = ? AND status = 'active'", task.id, limit=_MOST_HANDOFFS)
    applying = _in_scope(store, _paths_named_by(task), _MOST_BROUGHT)
    scoped = [node for node in applying if node.scope]
    return [*cited, *handoffs, *scoped]


def _fragment(store: Store, node: Node) -> Fragment:
    binds = node.node_type in ("decision", "commitment") and not store.personal
    excerpt = prose.shortened(node.body.strip() or node.title, MOST_FRAGMENT)
    title = node.title
    if node.forbid:
        title += f" (forbids {some(node.forbid, 3)})"
    kind = "personal_node" if store.personal else "node"
    return fragment(kind, node.id, title, excerpt, binds)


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
    for store in stores.visible(caller):
        if store.is_empty:
            continue
        nodes = []
        if task:
            nodes += _of_task(store, task)
        nodes += _in_scope(store, paths, _MOST_ADVISED)
        if critical:
            nodes += store.where("rank = 0 AND status = 'active'", limit=_MOST_BROUGHT)
        applying += [_fragment(store, node) for node in nodes if node.status == "active"]
        similar = store.most_alike(words, _MOST_ADVISED)
        alike += [_fragment(store, node) for node in similar if node not in nodes]
    return applying, alike
