"""An agent's settings files in a worktree, and the record by which each can be put back."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import Struct

from decapod_git import files
from decapod_git.errors import BadInput
from decapod_git.git.repo import Repo
from decapod_git.subsystems.agents.agent import Agent
from decapod_git.subsystems.agents.entries import PROGRAM, Entry
from decapod_git.subsystems.agents.settings import editing


class _Undo(Struct):
    """A file without us and with us, so that it can be put back byte for byte."""

    before: bytes | None
    after: bytes
    made_folder: bool


class SettingsFile(NamedTuple):
    """A file, with the entries that belong in it. Content of None means that there is no file."""

    repo: Repo
    name: str
    entries: list[Entry]

    @property
    def path(self) -> Path:
        return self.repo.path / self.name

    @property
    def _undo_path(self) -> Path:
        return self.repo.git_dir / "decapod" / "agent-settings" / self.name.replace("/", "_")

    def _undo(self) -> _Undo | None:
        try:
            return msgspec.json.decode(self._undo_path.read_bytes(), type=_Undo)
        except (OSError, msgspec.DecodeError):
            return None

    def content(self) -> bytes | None:
        return self.path.read_bytes() if self.path.exists() else None

    def mentions_us(self) -> bool:
        return self.path.is_file() and PROGRAM.encode() in self.path.read_bytes()

    def require_inside(self) -> None:
        if not Path(os.path.realpath(self.path)).is_relative_to(self.repo.path):
            raise BadInput("bad_file", f"{self.name} is a link that leaves the repository.")

    def with_us(self) -> bytes:
        return editing.with_entries(self.content() or b"", self.name, self.entries)

    def without_us(self) -> bytes | None:
        content = self.content()
        undo = self._undo()
        if undo and undo.after == content:
            content = undo.before  # this may itself hold part of an earlier install
            undo = None
        if not content or not editing.is_signed(content, self.name, self.entries):
            return content
        original = (undo.before or b"") if undo else None
        return editing.without_entries(content, self.name, self.entries, original) or None

    def install(self, *, folder_is_new: bool) -> None:
        earlier = self._undo()
        made_folder = folder_is_new or bool(earlier and earlier.made_folder)
        undo = _Undo(self.without_us(), self.with_us(), made_folder)
        files.replace_file(self._undo_path, msgspec.json.encode(undo), 0o600)
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.write_bytes(undo.after)

    def uninstall(self) -> None:
        undo = self._undo()
        content = self.without_us()
        if content is None:
            self.path.unlink()
        else:
            self.path.write_bytes(content)
        self._undo_path.unlink(missing_ok=True)
        if undo is None or undo.made_folder:
            with suppress(OSError):  # it holds something else by now
                self.path.parent.rmdir()


def files_of(agent: Agent, repo: Repo) -> list[SettingsFile]:
    found: dict[str, SettingsFile] = {}
    for entry in agent.entries(repo):
        found.setdefault(entry.file, SettingsFile(repo, entry.file, [])).entries.append(entry)
    return list(found.values())
