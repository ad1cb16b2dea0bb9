"""One call of one operation: who is calling, where they stand, and what they should be told besides the result."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from decapod_git import clock
from decapod_git.errors import BadInput
from decapod_git.git import branches
from decapod_git.git.repo import Repo, listing_refs
from decapod_git.ledger.store import OUR_REFS, Ledger
from decapod_git.subsystems.caller import marker
from decapod_git.subsystems.declare import Fragment, Obligation
from decapod_git.text import one_line

if TYPE_CHECKING:
    from decapod_git.git.pool import Pool
    from decapod_git.subsystems.policy.model import Policy
    from decapod_git.subsystems.policy.trunk import Trunk

MOST_NAME_LENGTH = 200


class Identity(NamedTuple):
    """`anonymous` means that the name is only git's user.email, which several agents may share."""

    name: str
    anonymous: bool


class Session:
    def __init__(
        self,
        cwd: Path | None = None,
        agent: str | None = None,
        progress: Callable[[str], None] = lambda _: None,
    ) -> None:
        self.cwd = cwd
        self.agent_flag = agent
        self.pool: Pool | None = None
        self.progress = progress
        self.track: Callable[[Sequence[Any], str], Iterable[Any]] = lambda items, _: items
        self.notes: list[str] = []
        self.plan: list[str] = []
        self.checklist: list[str] = []
        self.must: list[Obligation] = []
        self.recommended: list[Obligation] = []
        self.fragments: list[Fragment] = []
        self.standards: dict[str, Any] | None = None
        self.personal_ledger: Ledger | None = None
        self.touched: list[str] = []
        # The attestations that the answer rests on, and whether they add up to a pass.
        self.evidence: list[str] = []
        self.proof_outcome: str | None = None
        # Set once the home remote has failed, so that one command waits for it only once.
        self.offline = False
        self.began = clock.now()
        # How a thread learns of Ctrl-C.
        self.is_stopped: Callable[[], bool] = lambda: False

    @cached_property
    def repo(self) -> Repo:
        ahead = [listing_refs(*OUR_REFS)]
        repo = self.pool.take(self.cwd, ahead) if self.pool else Repo(self.cwd, ahead)
        repo.objects.start()
        return repo

    @cached_property
    def ledger(self) -> Ledger:
        return Ledger(self.repo)

    @cached_property
    def trunk(self) -> "Trunk":
        from decapod_git.subsystems.policy.trunk import Trunk

        return Trunk(self.repo)

    def reread_trunk(self) -> None:
        self.repo.drop_answers()
        vars(self).pop("trunk", None)

    @property
    def policy(self) -> "Policy":
        return self.trunk.rules.readable()

    @cached_property
    def marker(self) -> marker.Marker | None:
        return marker.read(self.repo.git_dir) if self.repo.is_linked else None

    @cached_property
    def branch(self) -> str | None:
        return branches.current(self.repo)

    @property
    def named_agent(self) -> str | None:
        name = (self.agent_flag or "").strip() or os.environ.get("DECAPOD_AGENT_ID", "").strip()
        if len(name) > MOST_NAME_LENGTH or any("\ud800" <= letter <= "\udfff" for letter in name):
            raise BadInput(
                "bad_agent",
                f"An agent's name is UTF-8 text of at most {MOST_NAME_LENGTH} characters.",
            )
        return name or None

    @cached_property
    def identity(self) -> Identity:
        if name := self.named_agent:
            return Identity(name, False)
        if self.marker:
            return Identity(self.marker.owner, self.marker.anonymous)
        return Identity(self.email, True)

    @property
    def is_agent(self) -> bool:
        return bool(self.named_agent or self.marker)

    @property
    def email(self) -> str:
        return (
            self.repo.config.get("user.email", "")
            .encode(errors="replace")
            .decode()[:MOST_NAME_LENGTH]
            or "anonymous"
        )

    @property
    def actor(self) -> str:
        return self.identity.name

    @property
    def home(self) -> str | None:
        """The remote that this repository shares with, if it does."""
        return self.repo.home

    def commit(self, rev: str) -> str:
        if commit := self.repo.commit_of(rev):
            return commit
        raise BadInput(
            "unknown_revision",
            "There is no commit yet."
            if rev == "HEAD"
            else f"`{one_line(rev)}` is not a commit here.",
        )

    def path(self, given: str) -> Path:
        return ((self.cwd or Path.cwd()) / Path(given).expanduser()).absolute()

    def name_in_repository(self, given: str) -> str | None:
        """A path as git names it. It is taken from where the caller stands if it exists there, else from the top."""
        nearby, top = self.path(given), self.repo.path
        full = nearby if nearby.exists() else top / given
        full = (
            Path(os.path.realpath(full.parent), full.name)
            if full.name != ".."
            else Path(os.path.realpath(full))
        )
        return full.relative_to(top).as_posix() if full.is_relative_to(top) else None

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    @contextmanager
    def quietly(self) -> Iterator[None]:
        """For a question asked in passing: what it would tell the caller is dropped."""
        said = list(self.notes), list(self.plan), list(self.evidence), self.proof_outcome
        try:
            yield
        finally:
            self.notes, self.plan, self.evidence, self.proof_outcome = said

    def elsewhere(self, path: Path) -> str | None:
        """The `cwd` of a step that must run in the worktree at `path`."""
        return None if path == self.repo.path else str(path)

    def step_out(self) -> None:
        """Carry on from the main worktree, because this one is about to be removed."""
        outside, actor = self.repo.base, self.identity
        self.pool = None
        self.close()
        for name in ("repo", "ledger", "trunk", "marker", "branch"):
            vars(self).pop(name, None)
        self.cwd, self.identity = outside, actor

    def close(self) -> None:
        if "ledger" in vars(self):
            self.ledger.close()
        if "repo" in vars(self) and self.pool:
            self.pool.give_back(self.cwd, self.repo)
        elif "repo" in vars(self):
            self.repo.close()
        if self.personal_ledger:
            self.personal_ledger.close()
            self.personal_ledger.repo.close()
