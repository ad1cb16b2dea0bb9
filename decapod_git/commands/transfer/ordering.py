"""Putting incoming tasks in an order in which each comes after all that it waits for."""

from collections.abc import Collection, Iterator

from decapod_git.commands.transfer.incoming import Batch, Incoming


def awaited_first(batch: Batch, known: Collection[str]) -> Iterator[tuple[Incoming, list[str]]]:
    """Give each task, with the ids of its children, after its children and dependencies.

    An edge that dangles or would close a cycle is dropped from the task, and counted.
    """
    tasks = batch.tasks
    children: dict[str, list[str]] = {key: [] for key in tasks}
    for task in tasks.values():
        _drop_dangling_edges(batch, task, known)
        if task.parent and task.parent in tasks:
            children[task.parent].append(task.id)

    def parents_first(key: str) -> tuple[bool, bool]:
        has_parent = tasks[key].parent in tasks
        return has_parent, not children[key]

    walk = _Walk(batch, children)
    # Parents first, so that it is a dependency and not a parent that a cycle costs.
    for root in sorted(tasks, key=parents_first):
        for key in walk.from_root(root):
            yield tasks[key], children[key]


def _drop_dangling_edges(batch: Batch, task: Incoming, known: Collection[str]) -> None:
    def exists(key: str) -> bool:
        return key in batch.tasks or key in known

    named = dict.fromkeys(task.depends_on)
    task.depends_on = [key for key in named if exists(key)]
    batch.dropped["dangling edge"] += len(named) - len(task.depends_on)
    if task.parent and not exists(task.parent):
        task.parent = None
        batch.dropped["dangling edge"] += 1


class _Walk:
    """A depth-first walk. It keeps its own stack, since a chain may be too long to recurse."""

    def __init__(self, batch: Batch, children: dict[str, list[str]]) -> None:
        self._batch = batch
        self._children = children
        self._seen: set[str] = set()
        self._on_path: set[str] = set()

    def from_root(self, root: str) -> Iterator[str]:
        """The unseen tasks that `root` leads to, each after those that it waits for."""
        if root in self._seen:
            return
        path = [self._enter(root)]
        while path:
            key, awaited = path[-1]
            other = next(awaited, None)
            if other is None:
                path.pop()
                self._on_path.remove(key)
                yield key
            elif other in self._on_path:
                self._drop_edge(key, other)
            elif other in self._batch.tasks and other not in self._seen:
                path.append(self._enter(other))

    def _enter(self, key: str) -> tuple[str, Iterator[str]]:
        self._seen.add(key)
        self._on_path.add(key)
        awaited = [*self._children[key], *self._batch.tasks[key].depends_on]
        return key, iter(awaited)

    def _drop_edge(self, key: str, other: str) -> None:
        self._batch.dropped["edge that closes a cycle"] += 1
        if other in self._children[key]:
            self._children[key].remove(other)
        else:
            self._batch.tasks[key].depends_on.remove(other)
