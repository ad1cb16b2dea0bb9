"""The files that detection reads: those of a commit, or of the worktree."""

import os
import posixpath
import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache

from decapod_git.git import history
from decapod_git.git.repo import Repo

# A larger file is data, and is taken to be empty.
MOST_BYTES = 16 << 20
_MOST_LINKS_FOLLOWED = 40
_MOST_KEPT = 2048
_INSTALLED_FILE = re.compile(r"(^|/)(\.?venv|node_modules|site-packages)/")


class Tree:
    """With no commit, the worktree's files that git does not ignore. No other file is read."""

    def __init__(self, repo: Repo, commit: str | None) -> None:
        self.repo = repo
        self._commit = commit
        self._files = {}
        if commit:
            self._files = {file.path: file for file in history.changes(repo, None, commit)}
            listed = list(self._files)
        else:
            listed = repo.git_fields("ls-files", "-z", "--cached", "--others", "--exclude-standard")
        self._present = {name for name in listed if not _INSTALLED_FILE.search(name)}
        self.names = sorted(self._present)
        # The manifests that were asked for, and did not parse.
        self.unparsed: set[str] = set()
        self._under = {".": self.names}
        self._matching: dict[tuple[str, str], list[str]] = {}
        # One file's. A manifest is asked for many times.
        self.content = lru_cache(_MOST_KEPT)(self._content)

    def __contains__(self, name: str) -> bool:
        return name in self._present

    def starting_with(self, prefix: str) -> list[str]:
        start = bisect_left(self.names, prefix)
        return self.names[start : bisect_left(self.names, f"{prefix}\U0010ffff")]

    def under(self, folder: str) -> list[str]:
        """The files in the folder at any depth, by their names from it."""
        if folder not in self._under:
            prefix = f"{folder}/"
            self._under[folder] = [name.removeprefix(prefix) for name in self.starting_with(prefix)]
        return self._under[folder]

    def matching(self, folder: str, pattern: str) -> list[str]:
        """The answer is kept, since each project asks the same of the folders above it."""
        if (folder, pattern) not in self._matching:
            is_wanted = re.compile(pattern).search
            self._matching[folder, pattern] = list(filter(is_wanted, self.under(folder)))
        return list(self._matching[folder, pattern])

    @cached_property
    def links(self) -> dict[str, str]:
        """For each symbolic link, where it leads, from the top."""
        targets = {}
        for name in self.names:
            if target := self._link_target(name):
                targets[name] = posixpath.normpath(posixpath.join(posixpath.dirname(name), target))
        return targets

    def _link_target(self, name: str) -> str | None:
        if not self._commit:
            path = f"{self.repo.path}/{name}"
            return os.readlink(path) if os.path.islink(path) else None
        file = self._files[name]
        if not history.is_link(file.new):
            return None
        return os.fsdecode(self.repo.objects.read(str(file.blob)) or b"")

    def _through_a_link(self, name: str) -> str | None:
        place = name
        while place.strip("/"):
            if place in self.links:
                return posixpath.normpath(self.links[place] + name.removeprefix(place))
            place = posixpath.dirname(place)
        return None

    def real_name(self, name: str) -> str | None:
        """The file that the name leads to. None if that is not in the tree."""
        for _ in range(_MOST_LINKS_FOLLOWED):
            if name in self._present and name not in self.links:
                return name
            followed = self._through_a_link(name)
            if followed is None:
                return None
            name = followed
        return None

    def _content(self, name: str) -> bytes:
        return next(self.contents([name]))

    def contents(self, names: Sequence[str]) -> Iterator[bytes]:
        """Each is empty if there is no such file."""
        real_names = list(map(self.real_name, names))
        if self._commit:
            return self._committed(real_names)
        return map(self._on_disk, real_names)

    def _committed(self, names: Sequence[str | None]) -> Iterator[bytes]:
        blobs = {name: str(self._files[name].blob) for name in names if name}
        infos = dict(zip(blobs, self.repo.objects.info_many(list(blobs.values())), strict=True))
        readable = set()
        for name, info in infos.items():
            if info and info.kind == "blob" and info.size <= MOST_BYTES:
                readable.add(name)
        contents = self.repo.objects.read_many([blobs[name] for name in names if name in readable])
        for wanted in names:
            if wanted in readable:
                yield next(contents) or b""
            else:
                yield b""

    def _on_disk(self, name: str | None) -> bytes:
        path = f"{self.repo.path}/{name}"
        if name is None or not os.path.isfile(path) or os.path.getsize(path) > MOST_BYTES:
            return b""
        try:
            with open(path, "rb") as file:
                return file.read()
        except PermissionError:
            return b""
