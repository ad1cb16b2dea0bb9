"""What a task was asked to do, by hash: its own text, and the specs and nodes that it cites."""

from collections.abc import Sequence

from blake3 import blake3

from decapod_git.errors import BadInput
from decapod_git.ledger.events import digest
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.todo.model import Task
from decapod_git.text import one_line

_OWN_TEXT = "the task's text"
_ABSENT = "absent"
_UNCOMMITTED = "uncommitted:"


def _hash(content: bytes) -> str:
    return blake3(content.replace(b"\r\n", b"\n")).hexdigest()


def _spec_hash(clone: Clone, name: str) -> str:
    """Hash the trunk's version of a spec, or else the primary checkout's.

    The branch's own version is in the tree that is proven.
    """
    repo = clone.repo
    if not name.isprintable() or ".." in name.split("/") or name.startswith("/"):
        return _ABSENT
    contents = [repo.objects.read(f"{tip}:{name}") for tip in clone.trunk.newest_tips]
    versions = [content for content in contents if content is not None]
    if versions:
        return _hash(b"\0".join(dict.fromkeys(versions)))
    if repo.primary is None:
        return _ABSENT
    path = repo.primary / name
    if not path.is_file() or path.is_symlink():
        return _ABSENT
    return _UNCOMMITTED + _hash(path.read_bytes())


def _spec_exists(clone: Clone, name: str) -> bool:
    return _spec_hash(clone, name) != _ABSENT or (clone.repo.path / name).is_file()


def spec_names(caller: Caller, given: Sequence[str]) -> list[str]:
    """The paths, from the top of the repository, of the specs that a user named."""
    names = []
    for text in given:
        name = caller.name_in_repository(text)
        if name is None or not _spec_exists(caller.clone, name):
            message = f"The spec `{one_line(text)}` is not a file of this repository."
            raise BadInput("bad_source", message)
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
    hashes |= {f"file:{name}": _spec_hash(clone, name) for name in task.specs}
    if task.nodes:
        from decapod_git.subsystems.federation.stores import Store

        store = Store(clone.ledger)
        hashes |= {node.id: store.current(node).meaning for node in store.load(task.nodes)}
    return hashes


def _differ(then: str, now: str) -> bool:
    """Whether two hashes stand for different content."""
    if then.startswith(_UNCOMMITTED) and now == _ABSENT:
        return False  # other clones never had an uncommitted spec, so its absence says nothing
    return then.removeprefix(_UNCOMMITTED) != now.removeprefix(_UNCOMMITTED)


def drift(clone: Clone, task: Task) -> list[str]:
    """What has changed since the task was verified, if it has yet to land."""
    if task.state != "verified" or task.landed or not task.intent:
        return []
    now = of(clone, task)
    then = task.intent
    names = sorted(now.keys() | then.keys())
    return [name for name in names if _differ(then.get(name, ""), now.get(name, ""))]


def sentence(task: Task, drifted: Sequence[str]) -> str:
    changed = one_line(", ".join(drifted), 400)
    return f"Drift: {changed} changed since {task.id} was verified, so it needs `done` again."
