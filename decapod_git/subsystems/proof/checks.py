"""A check: one run of a gate that a proof needs."""

from collections.abc import Sequence
from typing import NamedTuple

from decapod_git.git.history import FileChange
from decapod_git.ledger.events import digest
from decapod_git.subsystems.policy.model import Gate
from decapod_git.subsystems.proof.approvals import stored_name
from decapod_git.subsystems.proof.model import Kind


class Check(NamedTuple):
    """A gate, on a change's tree with `overlay` laid over it. `definition` is the gate's hash."""

    gate: Gate
    definition: str
    kind: Kind = "plain"
    overlay: Sequence[FileChange] = ()

    @property
    def name(self) -> str:
        if self.kind == "plain":
            return self.gate.name
        return f"{self.gate.name} ({self.kind.replace('_', ' ')})"

    @property
    def wanted(self) -> str:
        """The outcome of the command that makes the check pass."""
        if self.kind == "fails_first":
            return "failed"
        return "passed"

    @property
    def overlay_digest(self) -> str | None:
        if not self.overlay:
            return None
        return digest_of(self.overlay)


def as_digested(file: FileChange) -> tuple[str, str | None]:
    return stored_name(file.path), file.new


def digest_of(files: Sequence[FileChange]) -> str:
    return digest([as_digested(file) for file in files])


def undoing(files: Sequence[FileChange]) -> list[FileChange]:
    """The overlay that puts those files back as they were."""
    return [FileChange(file.path, file.new, file.old) for file in files]
