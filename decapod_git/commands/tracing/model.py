"""The result of `why`."""

from msgspec import Struct

from decapod_git.subsystems.federation.model import Node
from decapod_git.subsystems.todo.model import Evidence, Task


class Approver(Struct, frozen=True):
    approver: str
    at: str
    reason: str


class Why(Struct, kw_only=True):
    """`commit` is null for what is not committed, and `task` if no task made it.

    With `edited`, the commit landed the task, but is not just the change that was verified.
    """

    path: str
    line: int | None
    text: str | None
    commit: str | None
    task: Task | None = None
    edited: bool = False
    evidence: Evidence | None = None
    approvals: list[Approver] = []
    decisions: list[Node] = []
