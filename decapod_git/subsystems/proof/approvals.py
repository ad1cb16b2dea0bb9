"""Whether a person has approved a change to a file."""

from collections.abc import Sequence
from functools import cached_property

import msgspec

from decapod_git.git import history
from decapod_git.git.history import FileChange
from decapod_git.git.repo import Repo
from decapod_git.ledger.state import State
from decapod_git.subsystems.policy.model import Signer
from decapod_git.subsystems.proof import signing
from decapod_git.subsystems.proof.model import (
    EVERY_TASK,
    PINNED_FILES,
    Approval,
    ApprovalStatement,
    Envelope,
    Pointer,
    task_entry,
)
from decapod_git.subsystems.proof.stream import approvals_folder, tree_folder


def stored_name(path: str) -> str:
    """A file's name as JSON can hold it."""
    return path.encode(errors="backslashreplace").decode()


def _stem(pointer: Pointer) -> str:
    return f"{tree_folder(pointer.tree)}/approval-{pointer.id}"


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
        olds = set()
        for pointer in self._pointers(stored_path, content):
            approval = self._valid(pointer)
            if approval is None or self._is_spent(approval, path):
                continue
            for file in approval.files:
                if file.path == stored_path and file.new == content:
                    olds.add(file.old)
        return olds

    def _pointers(self, path: str, content: str | None) -> list[Pointer]:
        folder = approvals_folder(path, content)
        found = [self._state.get(f"{folder}/{name}", Pointer) for name in self._state.names(folder)]
        return [pointer for pointer in found if pointer]

    def paths_of(self, task_id: str) -> list[str]:
        """The globs of the pinned files that the task was let change."""
        globs = []
        for pointer in self._pointers(task_entry(task_id), PINNED_FILES):
            approval = self._valid(pointer)
            if approval and approval.task == task_id:
                globs += approval.globs
        return globs

    @cached_property
    def tasks_with_paths(self) -> list[str]:
        """The tasks for which `paths_of` may give something. No signature is checked here."""
        task_ids = set()
        for pointer in self._pointers(EVERY_TASK, PINNED_FILES):
            statement = self._state.get(f"{_stem(pointer)}.json", ApprovalStatement)
            if statement and statement.predicate.task:
                task_ids.add(statement.predicate.task)
        return sorted(task_ids)

    def _is_spent(self, approval: Approval, path: str) -> bool:
        """Whether the file has changed on the trunk since the approval.

        That counts even if it has changed back, since someone may have undone this very change.
        """
        if self._base is None or self._base == approval.base:
            return False
        return history.touches(self._repo, approval.base, self._base, path)

    def _valid(self, pointer: Pointer) -> Approval | None:
        if pointer not in self._read:
            statement = self._statement(pointer)
            self._read[pointer] = statement.predicate if statement else None
        return self._read[pointer]

    def _statement(self, pointer: Pointer) -> ApprovalStatement | None:
        stem = _stem(pointer)
        if not self._approvers:
            return self._state.get(f"{stem}.json", ApprovalStatement)
        envelope = self._state.get(f"{stem}.dsse.json", Envelope)
        if not envelope or not signing.signer_of(envelope, self._approvers):
            return None
        try:
            return msgspec.json.decode(envelope.payload, type=ApprovalStatement)
        except msgspec.DecodeError:  # they signed something, but not an approval
            return None
