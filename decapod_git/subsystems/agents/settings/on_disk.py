"""An agent's settings files in a worktree."""

import json
import os
from pathlib import Path
from typing import NamedTuple

from decapod_git import prose
from decapod_git.errors import BadInput
from decapod_git.git.repo import Repo
from decapod_git.subsystems.agents.agent import Agent
from decapod_git.subsystems.agents.entries import PROGRAM, Entry
from decapod_git.subsystems.agents.settings import editing


class SettingsFile(NamedTuple):
    """A file, with the entries that belong in it. Content of None means that there is no file."""

    repo: Repo
    name: str
    entries: list[Entry]

    @property
    def path(self) -> Path:
        """Where it really is. A link on the way is the user's, and is never changed."""
        return Path(os.path.realpath(self.repo.path / self.name))

    @property
    def real_name(self) -> str:
        return os.path.relpath(self.path, self.repo.path)

    def content(self) -> bytes | None:
        try:
            return self.path.read_bytes()
        except FileNotFoundError:
            return None
        except OSError as error:
            raise BadInput("bad_file", f"{self.name} cannot be read: {error.strerror}.") from None

    def mentions_us(self) -> bool:
        return self.path.is_file() and PROGRAM.encode() in self.path.read_bytes()

    def require_writable(self) -> None:
        if not self.path.is_relative_to(self.repo.path):
            raise BadInput("bad_file", f"{self.name} is a link that leaves the repository.")
        nearest = next(path for path in (self.path, *self.path.parents) if path.exists())
        if not os.access(nearest, os.W_OK):
            raise BadInput("bad_file", f"{self.name} cannot be written: {nearest} is read-only.")

    def require_readable_by(self, agent: Agent) -> None:
        """We read comments anywhere, but most agents ignore a file that has one."""
        content = self.content() or b""
        editing.parsed(content, self.name)
        text = prose.decoded(content, self.name)
        if not self.name.endswith(".json") or not text.strip() or agent.reads_comments:
            return
        try:
            json.loads(text)
        except json.JSONDecodeError as error:
            raise BadInput(
                "bad_file",
                f"{self.name} has a comment or a trailing comma at line {error.lineno}, "
                f"and {agent.name} reads only plain JSON there. Take it out.",
            ) from None

    def with_us(self, content: bytes | None) -> bytes:
        return editing.with_entries(content or b"", self.name, self.entries)

    def stripped(self, content: bytes, original: bytes | None = None) -> bytes:
        return editing.without_entries(content, self.name, self.entries, original)

    def is_signed(self, content: bytes | None) -> bool:
        return editing.is_signed(content or b"", self.name, self.entries)


def files_of(agent: Agent, repo: Repo) -> list[SettingsFile]:
    found: dict[str, SettingsFile] = {}
    for entry in agent.entries(repo):
        found.setdefault(entry.file, SettingsFile(repo, entry.file, [])).entries.append(entry)
    return list(found.values())
