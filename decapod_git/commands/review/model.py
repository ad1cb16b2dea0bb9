"""What is found out about one task. It is apart from `reading`, which imports the whole judge."""

from typing import NamedTuple

from msgspec import Struct

from decapod_git.commands.review.files import File
from decapod_git.subsystems.federation.model import Node
from decapod_git.subsystems.proof.model import GateResult
from decapod_git.subsystems.todo.model import Evidence, Task


class Obstacle(Struct):
    """One of the judge's findings. `code` is that of the refusal which it would cause."""

    code: str
    message: str


class Judgement(NamedTuple):
    """`commands` has the command line of each of `gates`. `doubts` stand in nobody's way."""

    evidence: Evidence | None
    gates: list[GateResult]
    commands: list[str]
    obstacles: list[Obstacle]
    doubts: list[str]


class Reading(NamedTuple):
    """`commit` is None if the task has none, or this clone does not have it."""

    task: Task
    commit: str | None
    base: str | None
    judgement: Judgement
    decisions: list[Node]
    files: list[tuple[File, str]]
