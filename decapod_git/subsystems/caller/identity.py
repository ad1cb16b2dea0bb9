"""The caller: their name, and the worktree and folder that they stand in."""

import os
from functools import cached_property
from pathlib import Path

from msgspec import Struct

from decapod_git import clock
from decapod_git.errors import BadInput
from decapod_git.git import branches
from decapod_git.ledger.store import Ledger
from decapod_git.subsystems.caller import marker
from decapod_git.subsystems.clone import Clone

MOST_NAME_LENGTH = 200


class Identity(Struct, frozen=True):
    """`anonymous` means that the name is only git's user.email, which several agents may share."""

    name: str
    anonymous: bool


class Caller:
    def __init__(self, clone: Clone, agent_flag: str | None) -> None:
        self.clone = clone
        self.agent_flag = agent_flag
        self.called_at = clock.now()
        # The caller's own store of decisions, once something has opened it.
        self.personal_ledger: Ledger | None = None

    @cached_property
    def marker(self) -> marker.Marker | None:
        repo = self.clone.repo
        if not repo.is_linked:
            return None
        return marker.read(repo.git_dir)

    @cached_property
    def branch(self) -> str | None:
        return branches.current(self.clone.repo)

    def reread_branch(self) -> None:
        vars(self).pop("branch", None)

    @property
    def named_agent(self) -> str | None:
        """The name given by --agent or DECAPOD_AGENT_ID."""
        name = (self.agent_flag or "").strip()
        if not name:
            name = os.environ.get("DECAPOD_AGENT_ID", "").strip()
            if name.startswith("${"):  # an MCP client's placeholder for a variable that is not set
                return None
        is_text = not any("\ud800" <= letter <= "\udfff" for letter in name)
        if len(name) > MOST_NAME_LENGTH or not is_text:
            message = f"An agent's name is UTF-8 text of at most {MOST_NAME_LENGTH} characters."
            raise BadInput("bad_agent", message)
        return name or None

    @cached_property
    def identity(self) -> Identity:
        if name := self.named_agent:
            return Identity(name, False)
        if self.marker:
            return Identity(self.marker.owner, self.marker.anonymous)
        return Identity(self.email, True)

    @property
    def name(self) -> str:
        return self.identity.name

    @property
    def is_agent(self) -> bool:
        return bool(self.named_agent or self.marker)

    @property
    def email(self) -> str:
        configured = self.clone.repo.config.get("user.email", "")
        as_text = configured.encode(errors="replace").decode()
        return as_text[:MOST_NAME_LENGTH] or "anonymous"

    def path(self, given: str) -> Path:
        """A path that the caller typed, made absolute."""
        folder = self.clone.cwd or Path.cwd()
        return (folder / Path(given).expanduser()).absolute()

    def name_in_repository(self, given: str) -> str | None:
        """A path as git names it: from where the caller stands if it exists, else from the top."""
        top = self.clone.repo.path
        path = self.path(given)
        if not path.exists():
            path = top / given
        if path.name == "..":
            path = Path(os.path.realpath(path))
        else:
            path = Path(os.path.realpath(path.parent), path.name)  # a link is named, not followed
        if not path.is_relative_to(top):
            return None
        return path.relative_to(top).as_posix()

    def elsewhere(self, path: Path) -> str | None:
        """The `cwd` of a step that must run in the worktree at `path`."""
        if path == self.clone.repo.path:
            return None
        return str(path)

    def step_out(self) -> None:
        """Carry on from the main worktree, because this one is about to be removed."""
        identity = self.identity
        self.clone.reopen_at(self.clone.repo.base)
        for part in ("marker", "branch"):
            vars(self).pop(part, None)
        self.identity = identity

    def close(self) -> None:
        if self.personal_ledger:
            self.personal_ledger.close()
            self.personal_ledger.repo.close()
            self.personal_ledger = None
