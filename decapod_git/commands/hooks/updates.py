"""Judging one update of a branch on a remote. pre-push and pre-receive share this."""

from typing import NamedTuple

from decapod_git.errors import Refusal, Step
from decapod_git.git import history
from decapod_git.judge import judge, refusals
from decapod_git.subsystems.policy.trunk import has_policy, matches, rules_at
from decapod_git.subsystems.proof.change import Change, from_trunk
from decapod_git.subsystems.session import Session


class Update(NamedTuple):
    """None stands for an absent ref."""

    ref: str
    old: str | None
    new: str | None


def update(ref: str, old: str, new: str) -> Update:
    return Update(ref, old if old.strip("0") else None, new if new.strip("0") else None)


def is_protected(session: Session, branch: str, old: str | None) -> bool:
    if session.trunk.protects(branch):
        return True
    rules = (
        rules_at(session.repo, old, branch)
        if old and session.repo.objects.has_commit(old)
        else None
    )
    return rules is not None and matches(branch, rules.policy.protected)


def check_protected(
    session: Session, branch: str, old: str | None, new: str | None, accepted: str | None
) -> None:
    """`accepted` is the trunk's tip on the remote, whose history needs no judging again."""
    repo, trunk = session.repo, session.trunk
    if new is None:
        steps = [Step("status", "See where things stand.")]
        raise Refusal(
            "workspace_required",
            f"{branch} is protected, and cannot be deleted.",
            "Leave it.",
            steps,
            kind="protected_branch",
        )
    if old and not (repo.objects.has_commit(old) and history.is_ancestor(repo, old, new)):
        raise Refusal(
            "workspace_required",
            f"{branch} is protected, and this push would rewind it: the remote has commits that {new[:12]} lacks.",
            "Merge what the remote has; to undo a commit, land its revert.",
            [
                Step(
                    "land",
                    "Merge with the remote's trunk, prove that, and push.",
                    {"id": new, "push": True},
                )
            ]
            if branch == trunk.name
            else [Step("status", "See where things stand.")],
            kind="protected_branch",
        )
    if new == old or (accepted and history.is_ancestor(repo, new, accepted)):
        return
    rules = rules_at(repo, old, branch) or rules_at(repo, accepted, trunk.name)
    if rules:
        judge.admit_to_protected(session, new, old or accepted, rules)
    else:
        # The push that brings the first policy has none to be judged by. It still may not carry unfinished tasks.
        judge.require_task_gates(Change(session, new, old), even_without_gates=True)


def check_work_branch(session: Session, branch: str, new: str) -> None:
    repo, trunk = session.repo, session.trunk
    if trunk.remote and history.is_ancestor(repo, new, trunk.remote):
        return
    if has_policy(repo, new) and not has_policy(repo, trunk.remote):
        parents = repo.objects.commit(new).parents
        if trunk.rules.commit is None or not (parents and has_policy(repo, parents[0])):
            return  # the policy's own pull request
    change = from_trunk(session, new)
    if matches(branch, trunk.rules.policy.unproven):
        refusals.require_no_secrets(change)
        return
    try:
        judge.admit_to_work_branch(change)
    except Refusal as refusal:
        if (globs := trunk.rules.policy.unproven) and "secrets" not in refusal.evidence:
            refusal.hint += f" Unfinished work can be pushed to a branch named like {globs[0]}."
        raise
