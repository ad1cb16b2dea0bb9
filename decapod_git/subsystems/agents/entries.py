"""The kinds of entry that we put into an agent's parsed settings, and take out again.

`add` also brings an older form of the entry up to date. A wrong shape raises `ValueError`.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

PROGRAM = "git-decapod"
SERVER = "decapod"
Settings = dict[str, Any]
Keys = tuple[str, ...]


def value_at(settings: Settings | None, keys: Keys) -> Any:
    """None if it is not there."""
    value: Any = settings
    for key in keys:
        if not isinstance(value, dict):
            return None
        value = value.get(key)
    return value


class Entry(ABC):
    """`keys` lead to it in `file`, which is named from the top of the worktree."""

    def __init__(self, file: str, keys: Keys) -> None:
        self.file = file
        self.keys = keys
        self.key = keys[-1]

    @abstractmethod
    def add(self, settings: Settings) -> None: ...

    @abstractmethod
    def remove(self, settings: Settings, original: Settings | None) -> None:
        """`original` is the file as it was before `agents install`, if that is known."""

    def is_signed(self, settings: Settings) -> bool:
        """Whether it is there in a form that names us, which shows that the agent is installed."""
        return False

    def _parent(self, settings: Settings) -> Settings:
        for key in self.keys[:-1]:
            settings = settings.setdefault(key, {})
            if not isinstance(settings, dict):
                raise ValueError(f"`{key}` is not an object")
        return settings

    def _list(self, settings: Settings) -> list[Any]:
        items = self._parent(settings).setdefault(self.key, [])
        if not isinstance(items, list):
            raise ValueError(f"`{self.key}` is not a list")
        return items

    def _delete(self, settings: Settings, original: Settings | None) -> None:
        """What was made to hold it goes too."""
        del self._parent(settings)[self.key]
        for depth in range(len(self.keys) - 1, 0, -1):
            keys = self.keys[:depth]
            if value_at(settings, keys) == {} and value_at(original, keys) is None:
                del value_at(settings, keys[:-1])[keys[-1]]


class Hook(Entry):
    """One `item` in an event's list: a hook that runs `command`, or a group that holds one."""

    def __init__(self, file: str, keys: Keys, item: Settings, command: str) -> None:
        super().__init__(file, keys)
        self.item = item
        self.command = command

    def _runs_us(self, hook: object) -> bool:
        return isinstance(hook, dict) and self.command in hook.values()

    def _holds_us(self, item: object) -> bool:
        if isinstance(item, dict) and isinstance(item.get("hooks"), list):
            return any(map(self._runs_us, item["hooks"]))
        return self._runs_us(item)

    def _without_us(self, items: list[Any]) -> list[Any]:
        left = []
        for item in items:
            if not self._holds_us(item):
                left.append(item)
            elif others := [hook for hook in item.get("hooks", []) if not self._runs_us(hook)]:
                left.append(item | {"hooks": others})
        return left

    def is_signed(self, settings: Settings) -> bool:
        items = value_at(settings, self.keys)
        return isinstance(items, list) and any(map(self._holds_us, items))

    def add(self, settings: Settings) -> None:
        items = self._list(settings)
        places = [place for place, item in enumerate(items) if self._holds_us(item)]
        if len(places) == 1 and not self._without_us([items[places[0]]]):
            items[places[0]] = self.item  # in its place, since Codex trusts a hook by that
        else:
            items[:] = [*self._without_us(items), self.item]

    def remove(self, settings: Settings, original: Settings | None) -> None:
        if not self.is_signed(settings):
            return
        items = self._list(settings)
        items[:] = self._without_us(items)
        if not items and value_at(original, self.keys) is None:
            self._delete(settings, original)


class Server(Entry):
    """Our MCP server under `key`. A field that the user has changed or added stays as it is."""

    def __init__(self, file: str, key: str, **options: object) -> None:
        super().__init__(file, (key, SERVER))
        self.fields: Settings = {"command": PROGRAM, "args": ["mcp"], **options}

    def is_signed(self, settings: Settings) -> bool:
        return PROGRAM in str(value_at(settings, self.keys))

    def add(self, settings: Settings) -> None:
        server = self._parent(settings).setdefault(self.key, dict(self.fields))
        if not isinstance(server, dict) or not self.is_signed(settings):
            raise ValueError(f"it has another server named {SERVER}")
        for field, value in self.fields.items():
            server.setdefault(field, value)

    def remove(self, settings: Settings, original: Settings | None) -> None:
        server = value_at(settings, self.keys)
        if not self.is_signed(settings) or not isinstance(server, dict):
            return
        if server.items() <= self.fields.items():
            self._delete(settings, original)


class Value(Entry):
    """A setting that we give a value only where the user has given none."""

    def __init__(self, file: str, keys: Keys, value: object) -> None:
        super().__init__(file, keys)
        self.value = value

    def add(self, settings: Settings) -> None:
        self._parent(settings).setdefault(self.key, self.value)

    def remove(self, settings: Settings, original: Settings | None) -> None:
        if value_at(settings, self.keys) == self.value and value_at(original, self.keys) is None:
            self._delete(settings, original)


class Items(Entry):
    """Strings of ours in a list that the user may fill too. A lone string counts as a list.

    `defaults` are what the agent assumes while the list is absent, so a new list begins with them.
    `is_ours` knows a string that only we would write, even an outdated one or another clone's.
    """

    def __init__(
        self,
        file: str,
        keys: Keys,
        values: Sequence[str],
        *,
        defaults: Sequence[str] = (),
        is_ours: Callable[[str], bool] = lambda value: False,
    ) -> None:
        super().__init__(file, keys)
        self.values = values
        self.defaults = defaults
        self.is_ours = is_ours

    def add(self, settings: Settings) -> None:
        parent = self._parent(settings)
        found = parent.setdefault(self.key, list(self.defaults))
        if isinstance(found, str):
            if list(self.values) == [found]:
                return
            parent[self.key] = [found]
        items = self._list(settings)
        items[:] = [item for item in items if item in self.values or not self.is_ours(str(item))]
        items += [value for value in self.values if value not in items]

    def remove(self, settings: Settings, original: Settings | None) -> None:
        items = value_at(settings, self.keys)
        if not isinstance(items, list):
            return
        earlier = value_at(original, self.keys)
        theirs = [earlier] if isinstance(earlier, str) else earlier or []
        ours = [item for item in items if item in self.values or self.is_ours(str(item))]
        left = [item for item in items if item in theirs or item not in ours]
        if left == items:
            return
        if earlier is None and left == list(self.defaults):
            self._delete(settings, original)
        elif left == theirs:
            self._parent(settings)[self.key] = earlier or []
        else:
            items[:] = left
