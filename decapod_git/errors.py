"""The ways in which an operation can fail or refuse, and the steps that lead on from there."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from decapod_git.reports import Report

INTERRUPTED_STATUS = 130

# Interlock code -> the kind of blocker that it usually is.
INTERLOCKS = {
    "workspace_required": "workspace_required",
    "verification_required": "missing_proof",
    "evidence_required": "missing_proof",
    "changes_requested": "validation_failed",
    "claim_conflict": "conflict",
    "claim_required": "unauthorized",
    "dependency_blocked": "conflict",
    "dirty_workspace": "validation_failed",
    "no_gates": "missing_proof",
    "no_changes": "validation_failed",
    "merge_conflict": "conflict",
    "approval_required": "unauthorized",
    "decision_required": "missing_answer",
    "store_boundary_violation": "unauthorized",
    "still_running": "missing_proof",
}


class Step(NamedTuple):
    """An operation that the caller could run next.

    `cwd` is set when it must run in another worktree.
    """

    op: str
    reason: str
    params: Mapping[str, Any] = {}
    required: Sequence[str] = ()
    cwd: str | None = None


class DecapodError(Exception):
    """An expected failure. Front ends render it; none shows a traceback."""

    exit_status = 3

    def __init__(
        self, code: str, message: str, steps: Sequence[Step] = (), *, result: object = None
    ) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.steps = list(steps)
        self.result = result
        self.report: Report | None = None


class Fault(DecapodError):
    """The environment is at fault: git, the disk, the network."""


class Interrupted(Fault):
    """Ctrl-C reached this very call."""

    exit_status = INTERRUPTED_STATUS


class BadInput(DecapodError):
    """The request makes no sense as given."""

    exit_status = 2


class Refusal(DecapodError):
    """A rule stands in the way.

    `hint` says in words what the steps do, and `text` is the `result` for people.
    """

    exit_status = 1

    def __init__(
        self,
        code: str,
        message: str,
        hint: str,
        steps: Sequence[Step],
        *,
        kind: str | None = None,
        evidence: Mapping[str, Any] | None = None,
        result: object = None,
        text: str = "",
    ) -> None:
        super().__init__(code, message, steps, result=result)
        self.text = text
        self.hint = hint
        self.kind = kind or INTERLOCKS[code]
        self.evidence = dict(evidence or {})


@contextmanager
def reporting(report: "Report") -> Iterator[None]:
    """Attach the report to any error that the block raises."""
    try:
        yield
    except DecapodError as error:
        error.report = report
        raise


def as_decapod_error(error: BaseException) -> DecapodError:
    """Turn whatever reached a front end into an error that it can show."""
    if isinstance(error, DecapodError):
        return error
    if isinstance(error, KeyboardInterrupt):
        return Interrupted("interrupted", "Interrupted.")
    if isinstance(error, OSError):
        message = str(error.strerror or error)
        if error.filename:
            message += f": {error.filename}"
        return Fault("io_error", message)
    message = f"Unexpected {type(error).__name__}: {error}. Set DECAPOD_DEBUG=1 to see where."
    return Fault("bug", message)
