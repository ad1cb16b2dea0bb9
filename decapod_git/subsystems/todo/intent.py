"""What a task was asked to do, by hash: its own text, and the spec files and nodes that it cites."""

from collections.abc import Sequence

from blake3 import blake3

from decapod_git.errors import BadInput
from decapod_git.ledger.events import digest
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.todo.model import Task
from decapod_git.text import one_line

_OWN_TEXT = "the task's text"
_ABSENT, _UNCOMMITTED = "absent", "uncommitted:"


def _hash(content: bytes) -> str:
    return blake3(content.replace(b"\r\n", b"\n")).hexdigest()


def _spec(clone: Clone, name: str) -> str:
    """Of the trunk's version, since the branch's own is in the tree that is proven; else of the primary checkout's."""
    repo, tips = clone.repo, clone.trunk.newest_tips
    if not name.isprintable() or ".." in name.split("/") or name.startswith("/"):
        return _ABSENT
    if versions := [
        content for tip in tips if (content := repo.objects.read(f"{tip}:{name}")) is not None
    ]:
        return _hash(b"\0".join(dict.fromkeys(versions)))
    path = repo.primary / name if repo.primary else None
    return (
        _UNCOMMITTED + _hash(path.read_bytes())
        if path and path.is_file() and not path.is_symlink()
        else _ABSENT
    )


def spec_names(caller: Caller, given: Sequence[str]) -> list[str]:
    names = []
    for text in given:
        name = caller.name_in_repository(text)
        if name is None or not (
            _spec(caller.clone, name) != _ABSENT or (caller.clone.repo.path / name).is_file()
        ):
            raise BadInput(
                "bad_source", f"The spec `{one_line(text)}` is not a file of this repository."
            )
        names.append(name)
    return list(dict.fromkeys(names))


def node_ids(caller: Caller, given: Sequence[str]) -> list[str]:
    from decapod_git.subsystems.federation import stores

    found = [stores.find(caller, text) for text in given]
    for store, node in found:
        if store.personal:
            raise BadInput(
                "bad_source", f"{node.id} is personal, so a task, which others see, cannot cite it."
            )
    return list(dict.fromkeys(node.id for _, node in found))


def of(clone: Clone, task: Task) -> dict[str, str]:
    hashes = {_OWN_TEXT: digest([task.title, task.description])}
    hashes |= {f"file:{name}": _spec(clone, name) for name in task.specs}
    if task.nodes:
        from decapod_git.subsystems.federation.stores import Store

        store = Store(clone.ledger)
        hashes |= {node.id: store.current(node).meaning for node in store.load(task.nodes)}
    return hashes


def _differ(then: str, now: str) -> bool:
    """Other clones never had an uncommitted spec, so its absence says nothing."""
    unknown_here = then.startswith(_UNCOMMITTED) and now == _ABSENT
    return not unknown_here and then.removeprefix(_UNCOMMITTED) != now.removeprefix(_UNCOMMITTED)


def drift(clone: Clone, task: Task) -> list[str]:
    """What has changed since the task was verified, if it has yet to land."""
    if task.state != "verified" or task.landed or not task.intent:
        return []
    now = of(clone, task)
    return sorted(
        name
        for name in now.keys() | task.intent.keys()
        if _differ(task.intent.get(name, ""), now.get(name, ""))
    )


def sentence(task: Task, drifted: Sequence[str]) -> str:
    changed = one_line(", ".join(drifted), 400)
    return f"Drift: {changed} changed since {task.id} was verified, so it needs `done` again."
