"""A project's files as detection sees them, and what it makes of them."""

import re
from typing import NamedTuple

from decapod_git.git import history
from decapod_git.git.repo import Repo
from decapod_git.subsystems.policy.model import Gate, WorkspacePolicy

# A `select` that names one of these needs no `junit` beside it.
JUNIT_REPORT = "decapod-junit.xml"
JEST_REPORT = "decapod-jest.json"

_INSTALLED_FILE = r"(^|/)(\.?venv|node_modules|site-packages)/"


class Detected(NamedTuple):
    """`bare_run` is the gate's command as it would be if no report were wanted."""

    gate: Gate
    workspace: WorkspacePolicy
    because: str
    bare_run: str | None = None


class Project:
    """The files of a commit; or with none, those of the worktree that git does not ignore."""

    def __init__(self, repo: Repo, commit: str | None) -> None:
        self._repo = repo
        self._commit = commit
        self.folder = repo.path
        self.names = [name for name in self._listed() if not re.search(_INSTALLED_FILE, name)]

    def _listed(self) -> list[str]:
        if self._commit:
            return [file.path for file in history.changes(self._repo, None, self._commit)]
        return self._repo.git_fields("ls-files", "-z", "--cached", "--others", "--exclude-standard")

    def _content(self, name: str) -> bytes:
        if self._commit:
            return self._repo.objects.read(f"{self._commit}:{name}") or b""
        if not (self.folder / name).is_file():
            return b""
        return (self.folder / name).read_bytes()

    def text(self, name: str) -> str:
        """Empty if there is no such file."""
        return self._content(name).decode("utf-8-sig", errors="replace")

    def matching(self, pattern: str) -> list[str]:
        """The names in which the regular expression is found."""
        return [name for name in self.names if re.search(pattern, name)]
