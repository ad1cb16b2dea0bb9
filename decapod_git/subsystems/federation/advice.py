"""Bringing nodes to the caller's attention: those in the scope of a change, and those that bear on a task."""

import os
import re
from collections.abc import Sequence

from decapod_git.ledger import fulltext
from decapod_git.subsystems.declare import Fragment, Obligation
from decapod_git.subsystems.federation import render, rules, stores
from decapod_git.subsystems.federation.model import Node
from decapod_git.subsystems.federation.stores import Store
from decapod_git.subsystems.federation.stream import FEDERATION, SEARCH
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.todo.model import Task
from decapod_git.text import one_line

_MOST_ADVISED = 20
_MOST_BROUGHT = 5
_EXCERPT = 400
_PATH = r"[\w.-]+/(?:[\w./-]*\w)?|\w+\.[a-z]{1,4}\b"
# Too common in tasks to say what one is about.
_COMMON = re.compile("that|this|with|from|when|should|make|into|have|will|must|need|task|then|than|only|also|does|what")


def on_paths(session: Session, paths: Sequence[str], *, planned: bool = False) -> None:
    """Fill the advisory. A decision with a pattern is left out, unless there is no code to check it against yet."""
    session.must, session.recommended = [], []
    for store in stores.visible(session):
        applying, left_out = rules.in_scope(store, paths), 0
        ids = list(applying)
        for node in store.load(ids[: 10 * _MOST_ADVISED]):
            binds = node.node_type in ("decision", "commitment") and node.status == "active" and not store.personal
            if node.status not in ("active", "disputed") or (binds and node.forbid and not planned):
                continue
            listed = session.must if binds else session.recommended
            kind = f"{'personal ' * store.personal}{'disputed ' * (node.status == 'disputed')}{node.node_type}"
            if len(listed) < _MOST_ADVISED:
                listed.append(Obligation(node.id, kind, node.title, applying[node.id][:10], node.forbid))
            else:
                left_out += 1
        if left_out := left_out + len(ids[10 * _MOST_ADVISED :]):
            session.note(f"{left_out} more nodes apply to these paths; `git decapod federation list` shows them.")


def _for_task(store: Store, task: Task) -> list[Node]:
    text = f"{task.title} {' '.join(task.tags)} {task.description[:2000]}"
    paths = [*task.specs, *(os.path.normpath(named) for named in re.findall(_PATH, text)[:20])]
    scoped = store.load(list(rules.in_scope(store, paths))[:_MOST_BROUGHT])
    words = [
        word for word in dict.fromkeys(re.findall(r"\w{4,}", fulltext.folded(text))) if not _COMMON.fullmatch(word)
    ]
    alike = store.load(fulltext.with_any(store.ledger, FEDERATION, SEARCH, words[:30], _MOST_BROUGHT))
    own = store.where("task = ? AND status = 'active'", task.id, limit=2)
    return [*map(store.current, store.load(task.nodes)), *own, *(node for node in scoped if node.scope), *alike]


def bring(session: Session, task: Task | None) -> list[str]:
    """Put the few nodes that bear on the task into the capsule, and give them as lines.

    In order: those it cites, its handoffs, those whose scope it names or whose words it shares, and critical ones.
    """
    visible = [store for store in stores.visible(session) if not store.is_empty]
    found = [(store, node) for store in visible for node in (_for_task(store, task) if task else ())]
    found += [(s, node) for s in visible for node in s.where("rank = 0 AND status = 'active'", limit=_MOST_BROUGHT)]
    chosen = {node.id: (store, node) for store, node in found if node.status in ("active", "disputed")}
    nodes = render.seen(session, list(chosen.values())[:_MOST_BROUGHT])
    for node in nodes:
        kind = "personal_node" if node.personal else "node"
        session.fragments.append(Fragment(kind, node.id, node.title, node.body[:_EXCERPT] or node.title, node.meaning))
    return ["Bear in mind:", *(f"  {one_line(render.row(node), 140)}" for node in nodes)] if nodes else []
