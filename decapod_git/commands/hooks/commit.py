"""pre-commit and pre-merge-commit: where a commit may be made, and what it may not contain."""

from decapod_git import secret_formats
from decapod_git.errors import Step
from decapod_git.git import history, workfiles
from decapod_git.judge import uncommitted
from decapod_git.reports import Notes
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.policy.model import POLICY_FILE, parse
from decapod_git.subsystems.workspace import worktrees


def _is_adoption(clone: Clone) -> bool:
    """Whether this commit brings the first policy."""
    repo = clone.repo
    if not clone.trunk.is_adopting:
        return False
    staged = workfiles.staged_blob(repo, POLICY_FILE)
    committed = repo.objects.info(f"HEAD:{POLICY_FILE}")
    if staged is None or (committed and committed.oid == staged):
        return False
    parse(repo.objects.read(staged) or b"", POLICY_FILE)  # it has to be readable
    return True


def _require_a_workspace(caller: Caller, *, merging: bool) -> None:
    refusal = worktrees.commit_refusal(caller)
    if refusal is None or _is_adoption(caller.clone):
        return
    if merging:
        from decapod_git.commands import by_pull_request

        undo = "Undo the merge with `git merge --abort`; `git decapod land` merges and proves."
        if by_pull_request.is_the_way(caller.clone):
            undo = "Undo the merge with `git merge --abort`; work lands here by pull request."
        refusal.hint = f"{undo} {refusal.hint}"
    elif caller.clone.trunk.rules.commit is None:
        refusal.steps.append(Step("init", "Commit the policy first.", {"commit": True}))
    else:
        refusal.hint += " `git stash` here and `git stash pop` there takes your changes along."
    raise refusal


def _ask_ahead(clone: Clone, head: str) -> None:
    """Git looks through what is staged while Python reads the policy."""
    clone.repo.ask_ahead(history.searching_staged(head, secret_formats.ANY))
    if clone.ledger.has("federation"):
        clone.repo.ask_ahead(history.listing_staged(head))


def check(caller: Caller, notes: Notes, *, merging: bool) -> None:
    repo = caller.clone.repo
    if (repo.git_dir / "MERGE_HEAD").exists():
        merging = True
    if head := repo.objects.info("HEAD"):
        if not merging:
            _ask_ahead(caller.clone, head.oid)
        _require_a_workspace(caller, merging=merging)
    if merging:
        return  # what it brings in was added by other commits, and is judged when those are pushed
    if finding := uncommitted.in_staged(caller.clone, notes):
        raise finding.refusal()
