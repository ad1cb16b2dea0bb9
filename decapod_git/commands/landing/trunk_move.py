"""Moving the local trunk, and bringing along the checkout that has it open."""

from decapod_git import files
from decapod_git.errors import Refusal, Step
from decapod_git.git import branches, checkouts, worktrees
from decapod_git.git.repo import Repo
from decapod_git.git.worktrees import Listed
from decapod_git.subsystems.caller.identity import Caller


def _checkouts(repo: Repo, branch: str) -> list[Listed]:
    return [one for one in worktrees.listing(repo) if one.branch == branch]


def require_clear(caller: Caller, branch: str, old: str | None, new: str, retry: Step) -> None:
    """Refuse now, before a long proof, what `advance` would refuse."""
    with files.locked(caller.clone.repo.private_dir / "land.lock"):
        if caller.clone.repo.commit_of(branches.HEADS + branch) == old:
            _require_clear(caller, branch, old, new, retry)


def _require_clear(caller: Caller, branch: str, old: str | None, new: str, retry: Step) -> None:
    for checkout in worktrees.listing(caller.clone.repo):
        obstacle = (
            "a rebase is under way there" if checkouts.is_rebasing(checkout, branch) else None
        )
        if checkout.branch == branch:
            obstacle = checkouts.obstacle(
                caller.clone.repo, checkout, old or caller.clone.repo.empty_tree, new
            )
        if obstacle:
            raise Refusal(
                "dirty_workspace",
                f"{branch} is open in {checkout.path}, where moving it would overwrite uncommitted work: {obstacle}",
                "Whoever that work belongs to must finish it or move it out of the way. Nothing was touched.",
                [
                    Step(
                        "workspace.status",
                        "See what is uncommitted there.",
                        cwd=caller.elsewhere(checkout.path),
                    ),
                    retry,
                ],
                evidence={"checkout": str(checkout.path)},
            )


def advance(caller: Caller, branch: str, old: str | None, new: str, retry: Step) -> bool:
    """False if the branch is no longer at `old`."""
    repo = caller.clone.repo
    with files.locked(repo.private_dir / "land.lock"):
        if repo.commit_of(branches.HEADS + branch) != old:
            return False
        _require_clear(caller, branch, old, new, retry)
        # Files first: a kill between the two steps then leaves a change that landing again completes, where the
        # other order would leave a staged revert of the landing.
        brought, moved = [], False
        try:
            for checkout in _checkouts(caller.clone.repo, branch):
                checkouts.advance(repo, checkout.path, old or repo.empty_tree, new)
                brought.append(checkout.path)
            moved = branches.move(repo, branch, new, old, "git decapod land")
        finally:
            for path in [] if moved else brought:
                checkouts.advance(repo, path, new, old or repo.empty_tree)
    return moved
