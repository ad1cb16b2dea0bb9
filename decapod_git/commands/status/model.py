"""The result of `status`."""

from msgspec import Struct

from decapod_git.commands.runs.records import Run
from decapod_git.ledger.combine import Conflict
from decapod_git.subsystems.todo.model import Task


class Brief(Struct):
    id: str
    title: str
    state: str
    detail: str = ""
    stacked_on: str | None = None


class Agent(Struct):
    """Alive means heard from here, or renewing a lease anywhere, within the length of a lease."""

    agent: str
    alive: bool
    last_seen: str
    tasks: list[str]
    heartbeats: int = 0


class Lander(Struct):
    """A `land` that runs in this clone. `name` is its task, branch or commit."""

    name: str
    agent: str
    since: str
    push: bool


class Status(Struct):
    agent: str
    branch: str | None
    trunk: str
    can_work: bool
    home: str | None
    unsent: int
    home_refuses: bool
    task: Task | None
    counts: dict[str, int]
    held: list[Brief]
    provisional: list[str]
    ready: list[Brief]
    escalated: list[Brief]
    approvals: list[Brief]
    unlanded: list[Brief]
    agents: list[Agent]
    conflicts: list[Conflict]
    unproven_trunk_commits: list[str]
    unhealthy: list[Brief]
    missing_workspaces: list[Brief]
    queue: list[Lander]
    runs: list[Run]
    # The files in which the local and the remote trunk do not merge.
    trunk_conflicts: list[str]
