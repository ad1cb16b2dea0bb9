"""Putting incoming tasks in an order in which each comes after all that it waits for."""

from collections.abc import Collection, Iterator

from decapod_git.commands.transfer.incoming import Batch, Incoming


def awaited_first(batch: Batch, known: Collection[str]) -> Iterator[tuple[Incoming, list[str]]]:
    """Each task with its children. An edge that dangles or would close a cycle is dropped from it, and counted."""
    tasks = batch.tasks
    children: dict[str, list[str]] = {}
    for task in tasks.values():
        linked = [key for key in dict.fromkeys(task.depends_on) if key in tasks or key in known]
        is_orphan = bool(task.parent) and task.parent not in tasks and task.parent not in known
        batch.dropped["dangling edge"] += len(set(task.depends_on)) - len(linked) + is_orphan
        task.depends_on, task.parent = linked, None if is_orphan else task.parent
        children.setdefault(task.parent or "", []).append(task.id)
    is_open: dict[str, bool] = {}

    def enter(key: str) -> tuple[str, Iterator[str]]:
        is_open[key] = True
        return key, iter([*children.get(key, ()), *tasks[key].depends_on])

    # Parents first, so that it is a dependency and not a parent that a cycle costs.
    for root in sorted(tasks, key=lambda key: (tasks[key].parent in tasks, key not in children)):
        path = [] if root in is_open else [enter(root)]
        while path:
            key, onward = path[-1]
            if (other := next(onward, None)) is None:
                is_open[path.pop()[0]] = False
                yield tasks[key], children.get(key, [])
            elif other in tasks and other not in is_open:
                path.append(enter(other))
            elif is_open.get(other):
                batch.dropped["edge that closes a cycle"] += 1
                edges = children[key] if other in children.get(key, ()) else tasks[key].depends_on
                edges.remove(other)
