"""A file of ignore patterns, read and written, and our block in it."""

from collections.abc import Sequence

from decapod_git.subsystems.agents.entries import PROGRAM, Entry, Settings

_KEY = "patterns"
_BEGIN = f"# {PROGRAM}:begin"
_END = f"# {PROGRAM}:end"


def parsed(text: str) -> Settings:
    if not text:
        return {}
    return {_KEY: text.removesuffix("\n").split("\n")}


def rewritten(text: str, settings: Settings) -> str:
    return "".join(f"{line}\n" for line in settings.get(_KEY, []))


def _place_of_block(lines: Sequence[str]) -> slice:
    """The top, if there is no block yet: later patterns win, so the user's still do."""
    bare = [line.strip() for line in lines]
    if _BEGIN not in bare:
        return slice(0, 0)
    start = bare.index(_BEGIN)
    if _END not in bare[start:]:
        raise ValueError(f"`{_BEGIN}` has no `{_END}` after it")
    return slice(start, bare.index(_END, start) + 1)


class Patterns(Entry):
    """Lines of ours, between two comments that mark them."""

    def __init__(self, file: str, lines: Sequence[str]) -> None:
        super().__init__(file, (_KEY,))
        self.block = [_BEGIN, *lines, _END]

    def is_signed(self, settings: Settings) -> bool:
        return _BEGIN in map(str.strip, settings.get(_KEY, []))

    def add(self, settings: Settings) -> None:
        lines = self._list(settings)
        lines[_place_of_block(lines)] = self.block

    def remove(self, settings: Settings, original: Settings | None) -> None:
        lines = settings.get(_KEY, [])
        del lines[_place_of_block(lines)]
