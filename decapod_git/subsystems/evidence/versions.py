"""The versions of the code that a change's tests are run on."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from decapod_git.git.history import FileChange
from decapod_git.git.repo import Repo
from decapod_git.subsystems.proof.checks import undoing
from decapod_git.subsystems.syntax import comparing, hollowing, inline_tests, languages

_REGULAR_FILE = "100"


class Version(NamedTuple):
    """The change's commit, with `overlay` laid over it and then `written` put in place."""

    name: str
    overlay: Sequence[FileChange] = ()
    written: Mapping[str, bytes] = {}


NEW_CODE = Version("the new code")


class Source(NamedTuple):
    """A changed file with its two contents. One that is absent, or no plain file, is empty."""

    file: FileChange
    old: bytes
    new: bytes

    @property
    def path(self) -> str:
        return self.file.path

    @property
    def is_plain(self) -> bool:
        """Whether only its text changed, as against a link, a submodule or the executable bit."""
        modes = {entry.partition(" ")[0] for entry in (self.file.old, self.file.new) if entry}
        return len(modes) == 1 and modes.pop().startswith(_REGULAR_FILE)


def _content(repo: Repo, entry: str | None) -> bytes:
    if entry is None or not entry.startswith(_REGULAR_FILE):
        return b""
    return repo.objects.read(entry.partition(" ")[2]) or b""


def read(repo: Repo, files: Sequence[FileChange]) -> list[Source]:
    return [Source(file, _content(repo, file.old), _content(repo, file.new)) for file in files]


def _differs_in_code(source: Source) -> bool:
    if not source.is_plain:
        return True
    path = source.path
    old = inline_tests.without(path, source.old)
    new = inline_tests.without(path, source.new)
    if source.file.old is None or source.file.new is None:
        # An empty file may matter by being there, as `__init__.py` does.
        return not (old.strip() or new.strip()) or not comparing.same_but_for_comments(
            path, old, new
        )
    return not comparing.same_but_for_comments(path, old, new)


class Code:
    """The files of a change that are code."""

    def __init__(self, sources: Sequence[Source]) -> None:
        self.sources = sources
        self._editable = [source for source in sources if source.is_plain and source.file.new]

    @cached_property
    def differs(self) -> bool:
        """In more than comments, layout and the tests that sit in it."""
        return any(map(_differs_in_code, self.sources))

    @cached_property
    def with_changed_tests(self) -> list[Source]:
        """The files whose own tests changed: Rust's unit tests, and Python's doctests."""
        return [one for one in self._editable if inline_tests.changed(one.path, one.old, one.new)]

    @cached_property
    def added_names(self) -> set[str]:
        names: set[str] = set()
        for source in self._editable:
            names |= hollowing.added_names(source.path, source.old, source.new)
        return names

    @cached_property
    def _removed_bodies(self) -> set[hollowing.Body]:
        bodies: set[hollowing.Body] = set()
        for source in self.sources:
            bodies |= hollowing.removed_bodies(source.path, source.old, source.new)
        return bodies

    @cached_property
    def emptied_or_moved_names(self) -> set[str]:
        """Those of the added names that hollowing empties, or that were there before."""
        names: set[str] = set()
        for one in self._editable:
            names |= hollowing.emptied_or_moved(one.path, one.old, one.new, self._removed_bodies)
        for one in self.sources:
            names |= hollowing.added_names(one.path, b"", one.old) & self.added_names
        return names

    @property
    def can_be_hollowed(self) -> bool:
        return any(languages.name_of(source.path) for source in self._editable)

    def old(self) -> Version:
        """The code from before the change, under the change's tests."""
        written = {}
        for source in self.with_changed_tests:
            if source.file.old:
                written[source.path] = inline_tests.laid_over(source.path, source.old, source.new)
        files = [source.file for source in self.sources]
        return Version("the old code", undoing(files), written)

    @cached_property
    def hollowed_versions(self) -> list[Version]:
        """With the changed functions as they were, and then, in case that breaks, as they are."""
        versions = []
        for old_bodies in (True, False):
            version = self._hollowed(old_bodies=old_bodies)
            if version and version not in versions:
                versions.append(version)
        return versions

    def _hollowed(self, *, old_bodies: bool) -> Version | None:
        """The new names, with nothing behind them. None if that is just the new code."""
        written = {}
        restored = []
        for source in self._editable:
            content = hollowing.hollowed(
                source.path,
                source.old,
                source.new,
                old_bodies=old_bodies,
                moved=self._removed_bodies,
            )
            if content is None:
                if old_bodies and source.file.old:
                    restored.append(source.file)
            elif content != source.new:
                written[source.path] = content
        if not written and not restored:
            return None
        return Version("the new functions emptied", undoing(restored), written)
