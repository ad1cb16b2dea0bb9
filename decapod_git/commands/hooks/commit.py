"""pre-commit and pre-merge-commit: where a commit may be made, and what it may not contain."""

from decapod_git.errors import Step
from decapod_git.git import workfiles
from decapod_git.subsystems.policy.model import POLICY_FILE, parse
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.workspace import worktrees


def _is_adoption(session: Session) -> bool:
    """Whether this commit brings the first policy. That has to be readable."""
    repo = session.repo
    blob = workfiles.staged_blob(repo, POLICY_FILE) if session.trunk.is_adopting else None
    committed = repo.objects.info(f"HEAD:{POLICY_FILE}")
    return bool(
        blob
        and (not committed or committed.oid != blob)
        and parse(repo.objects.read(blob) or b"", POLICY_FILE)
    )


def check(session: Session, *, merging: bool) -> None:
    from decapod_git.subsystems.proof import secrets

    repo = session.repo
    head = repo.objects.info("HEAD")
    merging = merging or (repo.git_dir / "MERGE_HEAD").exists()
    if head and (refusal := worktrees.commit_refusal(session)) and not _is_adoption(session):
        if merging:
            refusal.hint = f"Undo the merge with `git merge --abort`; `git decapod land` merges and proves. {refusal.hint}"
        elif session.trunk.rules.commit is None:
            refusal.steps.append(Step("init", "Commit the policy first.", {"commit": True}))
        else:
            refusal.hint += " `git stash` here and `git stash pop` there takes your changes along."
        raise refusal
    # What a merge brings in was added by other commits, and is looked at when those are pushed.
    if not merging and (findings := secrets.find(session, head.oid if head else None, None)):
        raise secrets.refusal(
            findings, [Step("workspace.status", "See what is uncommitted.")], committed=False
        )
    if not merging and session.ledger.has("federation"):
        from decapod_git.subsystems.federation import rules

        rules.require_none(rules.in_staged(session))
