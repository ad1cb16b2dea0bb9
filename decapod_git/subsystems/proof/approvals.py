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
        """Approvals that follow on from each other add up. One never covers a return to its content from elsewhere."""
        path = stored_name(change.path)
        reached, frontier = {change.new}, [change.new]
        while frontier and change.old not in reached:
            content = frontier.pop()
            folder = approvals_folder(path, content)
            for name in self._state.names(folder):
                approval = self._valid(self._state.get(f"{folder}/{name}", Pointer))
                approval = (
                    None if approval is None or self._is_spent(approval, change.path) else approval
                )
                olds = (
                    {
                        file.old
                        for file in approval.files
                        if (file.path, file.new) == (path, content)
                    }
                    if approval
                    else set()
                )
                frontier += olds - reached
                reached |= olds
        return change.old in reached

    def _is_spent(self, approval: Approval, path: str) -> bool:
        """Once the file has changed on the trunk, even if it has since changed back: someone may have undone this."""
        base = self._base
        return (
            base is not None
            and base != approval.base
            and history.touches(self._repo, approval.base, base, path)
        )

    def _valid(self, pointer: Pointer | None) -> Approval | None:
        if pointer is None:
            return None
        if pointer not in self._read:
            stem = f"{tree_folder(pointer.tree)}/approval-{pointer.id}"
            statement = None
            if not self._approvers:
                statement = self._state.get(f"{stem}.json", ApprovalStatement)
            elif (envelope := self._state.get(f"{stem}.dsse.json", Envelope)) and signing.signer_of(
                envelope, self._approvers
            ):
                try:
                    statement = msgspec.json.decode(envelope.payload, type=ApprovalStatement)
                except msgspec.DecodeError:  # they signed something, but not an approval
                    statement = None
            self._read[pointer] = statement.predicate if statement else None
        return self._read[pointer]
