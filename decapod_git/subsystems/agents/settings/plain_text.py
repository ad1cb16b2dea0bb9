"""A file of lines, such as ignore patterns or a script, read and written, and our block in it."""

from collections.abc import Sequence

from decapod_git.subsystems.agents.entries import PROGRAM, Entry, Settings

_KEY = "lines"


def parsed(text: str) -> Settings:
    if not text:
        return {}
    return {_KEY: text.removesuffix("\n").split("\n")}


def rewritten(text: str, settings: Settings) -> str:
    return "".join(f"{line}\n" for line in settings.get(_KEY, []))


class Block(Entry):
    """Lines of ours, between two comments that mark them."""

    def __init__(self, file: str, lines: Sequence[str], comment: str = "#") -> None:
        super().__init__(file, (_KEY,))
        self.begin = f"{comment} {PROGRAM}:begin"
        self.end = f"{comment} {PROGRAM}:end"
        self.block = [self.begin, *lines, self.end]

    def _place(self, lines: Sequence[str]) -> slice:
        """The top, if there is no block yet: later patterns win, so the user's still do."""
        bare = [line.strip() for line in lines]
        if self.begin not in bare:
            return slice(0, 0)
        start = bare.index(self.begin)
        if self.end not in bare[start:]:
            raise ValueError(f"`{self.begin}` has no `{self.end}` after it")
        return slice(start, bare.index(self.end, start) + 1)

    def is_signed(self, settings: Settings) -> bool:
        return self.begin in map(str.strip, settings.get(_KEY, []))

    def add(self, settings: Settings) -> None:
        lines = self._list(settings)
        lines[self._place(lines)] = self.block

    def remove(self, settings: Settings, original: Settings | None) -> None:
        lines = settings.get(_KEY, [])
        del lines[self._place(lines)]
