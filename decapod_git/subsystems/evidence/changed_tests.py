"""What the text of a changed test says, for the test that a report names."""

import re
from collections.abc import Sequence

from decapod_git.subsystems.evidence.versions import Source
from decapod_git.subsystems.syntax import locating

_CHECKING = re.compile(
    r"assert|expect|raises|should|require\.|\bt\.(Err|Fatal|Fail)|panic!|check|verify|>>>",
    re.IGNORECASE,
)
_WORD = re.compile(r"[\w$]+")
_ASSIGNED = re.compile(r"([\w$]+)\s*:?=(?!=)")
_CALLED = re.compile(r"([\w$]+)(?:\(|::|\{)")


def _text(path: str, content: bytes, name: str) -> str:
    numbers = locating.lines_of_test(path, content, name)
    if numbers is None:
        return ""
    lines = content.split(b"\n")[numbers.start - 1 : numbers.stop - 1]
    return b"\n".join(lines).decode(errors="replace")


class ChangedTests:
    """A test that is not found in these files has no text, and so uses and checks nothing."""

    def __init__(self, sources: Sequence[Source]) -> None:
        self._sources = sources
        self._texts: dict[str, tuple[str, str]] = {}

    def _before_and_after(self, name: str) -> tuple[str, str]:
        if name not in self._texts:
            before = "".join(_text(one.path, one.old, name) for one in self._sources)
            after = "".join(_text(one.path, one.new, name) for one in self._sources)
            self._texts[name] = (before, after)
        return self._texts[name]

    def _body(self, name: str) -> str:
        """Without the line that names the test, unless that is all there is."""
        text = self._before_and_after(name)[1]
        return text.partition("\n")[2] or text

    def is_found(self, name: str) -> bool:
        return bool(self._before_and_after(name)[1])

    def is_edited(self, name: str) -> bool:
        """Whether the change adds the test, or alters it."""
        before, after = self._before_and_after(name)
        return bool(after) and after != before

    def has_an_assertion(self, name: str) -> bool:
        return _CHECKING.search(self._body(name)) is not None

    def names_used(self, name: str) -> set[str]:
        """But not those of its own variables."""
        body = self._body(name)
        return set(_WORD.findall(body)) - set(_ASSIGNED.findall(body))

    def names_called(self, name: str) -> set[str]:
        return set(_CALLED.findall(self._body(name)))
