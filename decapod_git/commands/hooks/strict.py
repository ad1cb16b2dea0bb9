"""reference-transaction: a protected branch moves only to a proven or a published commit."""

from collections.abc import Sequence

from decapod_git.commands.hooks.updates import Update
from decapod_git.errors import BadInput, Refusal
from decapod_git.git import branches
from decapod_git.judge import pushes
from decapod_git.judge.findings import Finding
from decapod_git.reports import Notes
from decapod_git.subsystems.audit import override
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.workspace import worktrees

_HINT = (
    "If git has already changed the index and files, `git reset --merge` undoes that, or "
    "`git rebase --abort` in a rebase. If the commit is on the remote, run a plain `git fetch` "
    "first. Else do the work in a workspace, and land it."
)


def _as_error(objection: Finding | BadInput, branch: str, new: str) -> Refusal | BadInput:
    error: Refusal | BadInput
    if isinstance(objection, Finding):
        error = objection._replace(hint=_HINT).refusal()
        error.steps.insert(0, worktrees.ENSURE)
    else:
        error = objection
    error.message = f"{branch} may not move to {new[:12]}. {error.message}"
    return error


def check(caller: Caller, notes: Notes, moves: Sequence[Update], *, committed: bool) -> None:
    for move in moves:
        # Deletions pass: `git pack-refs` shows as one, and so does half of `git branch -M`.
        if move.new is None or move.new.startswith("ref:"):
            continue
        branch = branches.name_of(move.ref)
        if branch is None or not caller.clone.trunk.protects(branch):
            continue
        old = move.old
        if not committed:
            # Git gives none unless it was named.
            old = caller.clone.trunk.branches.local.get(branch)
        objection = pushes.local_move(caller.clone, caller.name, branch, old, move.new)
        if objection is None:
            continue
        if committed:
            # Only now: while a reftable transaction is open, no other ref can be written.
            override.use(caller, notes, "reference-transaction", move.in_words)
        elif not override.is_asked_and_allowed(caller.clone, notes):
            raise _as_error(objection, branch, move.new)
