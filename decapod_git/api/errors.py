"""What a method raises where the command would exit with 1, 2 or 3."""

from typing import Any

from decapod_git.operations.envelope import Envelope, NextOp


class Error(Exception):
    """The operation did not succeed. `result` is as far as it got, such as the gates that ran."""

    def __init__(self, envelope: Envelope) -> None:
        super().__init__(envelope)
        cause = envelope.interlock or envelope.error
        assert cause
        self.envelope = envelope
        self.code: str = cause.code
        self.message: str = cause.message
        self.next_ops: list[NextOp] = envelope.allowed_next_ops
        self.result: Any = envelope.result

    def __str__(self) -> str:
        return f"{self.code}: {self.message}"

    def __repr__(self) -> str:
        return f"{type(self).__name__}({str(self)!r})"


class Refused(Error):
    """A rule stands in the way. `code` is its interlock code, and `next_ops` lead on."""

    def __init__(self, envelope: Envelope) -> None:
        super().__init__(envelope)
        assert envelope.interlock
        self.hint: str = envelope.blocked_by[0].resolve_hint
        self.evidence: dict[str, Any] = envelope.interlock.evidence


class BadInput(Error):
    """The request makes no sense as given."""


class Fault(Error):
    """The environment is at fault: git, the disk, the network."""
