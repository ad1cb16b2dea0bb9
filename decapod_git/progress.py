"""How long work keeps in touch with whoever waits for it."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from msgspec import Struct


class Progress(NamedTuple):
    """A front end's ways to show work, and to stop it. The defaults show nothing and never stop."""

    say: Callable[[str], None] = lambda _text: None
    track: Callable[[Sequence[Any], str], Iterable[Any]] = lambda items, _label: items
    # How a thread learns of Ctrl-C.
    is_stopped: Callable[[], bool] = lambda: False
    # Puts a question to the person at the terminal. None if there is no such person.
    ask: Callable[[str], str] | None = None


class Watch(Struct, frozen=True):
    """Someone waits for a command. `tick` is called every moment or so, and raises to stop it."""

    say: Callable[[str], None]
    tick: Callable[[], None]


SILENT = Progress()
