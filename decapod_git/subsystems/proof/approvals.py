"""Whether a person has approved a change to a file."""

from collections.abc import Sequence

import msgspec

from decapod_git.git import history
from decapod_git.git.history import FileChange
from decapod_git.git.repo import Repo
from decapod_git.ledger.state import State
from decapod_git.subsystems.policy.model import Signer
from decapod_git.subsystems.proof import signing
from decapod_git.subsystems.proof.model import Approval, ApprovalStatement, Envelope, Pointer
from decapod_git.subsystems.proof.stream import approvals_folder, tree_folder


def stored_name(path: str) -> str:
    """A file's name as JSON can hold it."""
    return path.encode(errors="backslashreplace").decode()


class Approvals:
    """Where `approvers` lists anyone, only what one of them signed counts."""

    def __init__(
        self, repo: Repo, state: State, approvers: Sequence[Signer], base: str | None
    ) -> None:
        self._repo = repo
        self._base = base
        self._state = state
        self._approvers = approvers
        self._read: dict[Pointer, Approval | None] = {}

    def cover(self, change: FileChange) -> bool:
        """Whether approvals lead from the file's old content to its new.

        Those that follow on from each other add up. One never covers a return to its content
        from elsewhere.
        """
        reached = {change.new}
        frontier = [change.new]
        while frontier and change.old not in reached:
            olds = self._approved_from(change.path, frontier.pop())
            frontier += olds - reached
            reached |= olds
        return change.old in reached

    def _approved_from(self, path: str, content: str | None) -> set[str | None]:
        """The contents from which a change of the file to this content is approved."""
        stored_path = stored_name(path)
        folder = approvals_folder(stored_path, content)
        olds = set()
        for name in self._state.names(folder):
            approval = self._valid(self._state.get(f"{folder}/{name}", Pointer))
            if approval is None or self._is_spent(approval, path):
                continue
            for file in approval.files:
                if file.path == stored_path and file.new == content:
                    olds.add(file.old)
        return olds

    def _is_spent(self, approval: Approval, path: str) -> bool:
        """Whether the file has changed on the trunk since the approval.

        That counts even if it has changed back, since someone may have undone this very change.
        """
        if self._base is None or self._base == approval.base:
            return False
        return history.touches(self._repo, approval.base, self._base, path)

    def _valid(self, pointer: Pointer | None) -> Approval | None:
        if pointer is None:
            return None
        if pointer not in self._read:
            statement = self._statement(pointer)
            self._read[pointer] = statement.predicate if statement else None
        return self._read[pointer]

    def _statement(self, pointer: Pointer) -> ApprovalStatement | None:
        stem = f"{tree_folder(pointer.tree)}/approval-{pointer.id}"
        if not self._approvers:
            return self._state.get(f"{stem}.json", ApprovalStatement)
        envelope = self._state.get(f"{stem}.dsse.json", Envelope)
        if not envelope or not signing.signer_of(envelope, self._approvers):
            return None
        try:
            return msgspec.json.decode(envelope.payload, type=ApprovalStatement)
        except msgspec.DecodeError:  # they signed something, but not an approval
            return None
