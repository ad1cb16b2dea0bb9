"""reference-transaction: a protected branch moves only to a commit that is proven or already on the remote."""

from collections.abc import Sequence

from decapod_git.commands.hooks.updates import Update
from decapod_git.errors import BadInput, Refusal
from decapod_git.git import branches, history
from decapod_git.judge import judge
from decapod_git.subsystems.audit import override
from decapod_git.subsystems.policy.trunk import has_policy
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.workspace import worktrees

_UNDO = (
    "If git has already changed the index and files, `git reset --merge` undoes that, or `git rebase --abort` in a "
    "rebase. If the commit is on the remote, run a plain `git fetch` first."
)


def check(session: Session, moves: Sequence[Update], *, committed: bool) -> None:
    """Deletions pass: `git pack-refs` shows as one, and refusing one in `git branch -M` loses the renamed branch."""
    for move in moves:
        branch = branches.name_of(move.ref)
        if not (branch and move.new and session.trunk.protects(branch)) or move.new.startswith(
            "ref:"
        ):
            continue
        # Git gives no old value unless its caller named one.
        before = move.old if committed else session.trunk.branches.local.get(branch)
        error = _objection(session, branch, before, move.new)
        if error and committed:
            # Only now: while a reftable transaction is open, no other ref can be written.
            override.use(session, "reference-transaction", f"{move.ref} to {move.new}")
        elif error and not override.is_asked_and_allowed(session):
            error.message = f"{branch} may not move to {move.new[:12]}. {error.message}"
            if isinstance(error, Refusal):
                error.hint = f"{_UNDO} Else do the work in a workspace, and land it."
                error.steps = [worktrees.ENSURE, *error.steps]
            raise error


def _objection(
    session: Session, branch: str, before: str | None, new: str
) -> Refusal | BadInput | None:
    repo, trunk = session.repo, session.trunk
    published = [tip for name, tip in trunk.branches.remote.items() if trunk.protects(name)]
    if (
        new == before
        or trunk.is_adopting
        or any(history.is_ancestor(repo, new, tip) for tip in published)
    ):
        return None
    if not has_policy(repo, trunk.remote) and not any(
        has_policy(repo, one) for one in repo.objects.commit(new).parents
    ):
        return None  # the commit that adopts the policy, or one from before it
    objection = None
    for onto in dict.fromkeys(
        filter(None, [before, trunk.branches.remote.get(branch), *trunk.tips])
    ):
        try:
            with session.quietly():
                judge.admit_to_protected(session, new, onto, trunk.rules)
            return None
        except (Refusal, BadInput) as error:
            objection = objection or error
    return objection
