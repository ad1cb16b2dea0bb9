"""Moving the local trunk, and bringing along the checkout that has it open."""

from pathlib import Path

from decapod_git import files
from decapod_git.errors import Refusal, Step
from decapod_git.git import branch_move, branches, checkouts, worktrees
from decapod_git.git.repo import Repo
from decapod_git.git.worktrees import Listed
from decapod_git.subsystems.caller.identity import Caller


def _lock_file(repo: Repo) -> Path:
    return repo.private_dir / "land.lock"


def mend(repo: Repo, *, wait: bool = False) -> list[str]:
    """Take back what an interrupted landing left in a checkout. Says what it did."""
    if not branch_move.is_unfinished(repo):
        return []
    mended = []
    if wait:
        with files.locked(_lock_file(repo)):
            mended = branch_move.take_back_unfinished(repo)
    else:
        with files.locked_if_free(_lock_file(repo)) as is_taken:
            if is_taken:
                mended = branch_move.take_back_unfinished(repo)
    return [f"Took back the files that an interrupted landing left in {path}." for path in mended]


def require_clear(caller: Caller, branch: str, old: str | None, new: str, retry: Step) -> None:
    """Refuse now, before a long proof, what `advance` would refuse."""
    repo = caller.clone.repo
    with files.locked(_lock_file(repo)):
        branch_move.take_back_unfinished(repo)
        if repo.commit_of(branches.HEADS + branch) == old:
            _require_clear(caller, branch_move.Move(branch, old, new), retry)


def _obstacle(repo: Repo, checkout: Listed, move: branch_move.Move) -> str | None:
    if checkout.branch == move.branch:
        return checkouts.obstacle(repo, checkout, move.old or repo.empty_tree, move.new)
    if checkouts.is_rebasing(checkout, move.branch):
        return "a rebase is under way there"
    return None


def _require_clear(caller: Caller, move: branch_move.Move, retry: Step) -> None:
    repo = caller.clone.repo
    for checkout in worktrees.listing(repo):
        obstacle = _obstacle(repo, checkout, move)
        if not obstacle:
            continue
        cwd = caller.elsewhere(checkout.path)
        raise Refusal(
            "dirty_workspace",
            f"{move.branch} is open in {checkout.path}, "
            f"where moving it would overwrite uncommitted work: {obstacle}",
            "Whoever that work belongs to must finish it or move it out of the way. "
            "Nothing was touched.",
            [Step("workspace.status", "See what is uncommitted there.", cwd=cwd), retry],
            evidence={"checkout": str(checkout.path)},
        )


def advance(caller: Caller, branch: str, old: str | None, new: str, retry: Step) -> bool:
    """Move the branch and its checkouts. False if the branch is no longer at `old`."""
    repo = caller.clone.repo
    move = branch_move.Move(branch, old, new)
    with files.locked(_lock_file(repo)) as lock:
        branch_move.take_back_unfinished(repo)
        if repo.commit_of(branches.HEADS + branch) != old:
            return False
        _require_clear(caller, move, retry)
        return branch_move.run(repo, move, "git decapod land", lock)
