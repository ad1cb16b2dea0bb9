"""May this branch move to that commit? It works out the case, and asks the judge."""

from decapod_git.errors import BadInput, Step
from decapod_git.git import history
from decapod_git.judge import rulebook
from decapod_git.judge.case import Case, Destination
from decapod_git.judge.findings import Finding
from decapod_git.judge.verdict import judge
from decapod_git.reports import Notes
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.policy.trunk import has_policy, is_among, rules_at
from decapod_git.subsystems.proof.change import Change, from_trunk, replacing

_STATUS = Step("status", "See where things stand.")


def is_protected(clone: Clone, branch: str, old: str | None) -> bool:
    """By the trunk's policy, or by the one at the tip that is being replaced."""
    if clone.trunk.protects(branch):
        return True
    if old is None or not clone.repo.objects.has_commit(old):
        return False
    rules = rules_at(clone.repo, old, branch)
    return rules is not None and is_among(branch, rules.policy.protected)


def _deletion(branch: str) -> Finding:
    message = f"{branch} is protected, and cannot be deleted."
    return Finding("workspace_required", message, "Leave it.", [_STATUS], kind="protected_branch")


def _rewind(clone: Clone, branch: str, new: str) -> Finding:
    step = _STATUS
    if branch == clone.trunk.name:
        reason = "Merge with the remote's trunk, prove that, and push."
        step = Step("land", reason, {"id": new, "push": True})
    return Finding(
        "workspace_required",
        f"{branch} is protected, and this push would rewind it: "
        f"the remote has commits that {new[:12]} lacks.",
        "Merge what the remote has; to undo a commit, land its revert.",
        [step],
        kind="protected_branch",
    )


class Pushes:
    """`notes` gets what the judge came upon, whatever its verdict."""

    def __init__(self, clone: Clone, asker: str, notes: Notes) -> None:
        self._clone = clone
        self._asker = asker
        self._notes = notes

    def _ask(self, change: Change, destination: Destination) -> Finding | None:
        verdict = judge(Case(change, destination, self._asker))
        finding = verdict.first
        self._notes.extend(verdict.notes)
        return finding

    def to_protected(
        self, branch: str, old: str | None, new: str | None, accepted: str | None
    ) -> Finding | None:
        """`accepted` is the trunk's tip on the remote, whose history needs no judging again."""
        clone = self._clone
        repo = clone.repo
        if new is None:
            return _deletion(branch)
        if old and not (repo.objects.has_commit(old) and history.is_ancestor(repo, old, new)):
            return _rewind(clone, branch, new)
        if new == old or (accepted and history.is_ancestor(repo, new, accepted)):
            return None
        rules = rules_at(repo, old, branch) or rules_at(repo, accepted, clone.trunk.name)
        rules = rules or clone.trunk.lent_rules
        if rules is None:
            return self._ask(Change(clone, new, old), Destination.FIRST_POLICY)
        change = replacing(clone, new, old or accepted, rules)
        return self._ask(change, Destination.PROTECTED_BRANCH)

    def _proposes_the_first_policy(self, new: str) -> bool:
        repo = self._clone.repo
        trunk = self._clone.trunk
        if not has_policy(repo, new) or has_policy(repo, trunk.remote) or trunk.lent_rules:
            return False
        parents = repo.objects.commit(new).parents
        return trunk.rules.commit is None or not parents or not has_policy(repo, parents[0])

    def to_work_branch(self, branch: str, new: str) -> Finding | None:
        clone = self._clone
        if clone.trunk.remote and history.is_ancestor(clone.repo, new, clone.trunk.remote):
            return None
        if self._proposes_the_first_policy(new):
            proposal = Change(clone, new, clone.trunk.remote)
            verdict = judge(Case(proposal, Destination.FIRST_POLICY, self._asker))
            finding = verdict.of(rulebook.SECRETS)  # the rest is asked when it reaches the trunk
            self._notes.extend(verdict.notes)
            return finding
        change = from_trunk(clone, new)
        unproven = clone.trunk.rules.policy.unproven
        if is_among(branch, unproven):
            return self._ask(change, Destination.UNPROVEN_BRANCH)
        finding = self._ask(change, Destination.WORK_BRANCH)
        if finding and finding.to_prove is not None and unproven:
            way_out = f"Unfinished work can be pushed to a branch named like {unproven[0]}."
            return finding._replace(hint=f"{finding.hint} {way_out}")
        return finding


def _predates_the_policy(clone: Clone, commit: str) -> bool:
    """Whether it is the commit that adopts the policy, or one from before that."""
    if has_policy(clone.repo, clone.trunk.remote) or clone.trunk.lender:
        return False
    parents = clone.repo.objects.commit(commit).parents
    return not any(has_policy(clone.repo, parent) for parent in parents)


def local_move(
    clone: Clone, asker: str, branch: str, old: str | None, new: str
) -> Finding | BadInput | None:
    """A local protected branch moves only to a commit that is proven, or is on the remote."""
    trunk = clone.trunk
    if new == old or trunk.is_adopting:
        return None
    published = [tip for name, tip in trunk.branches.upstream.items() if trunk.protects(name)]
    if any(history.is_ancestor(clone.repo, new, tip) for tip in published):
        return None
    if _predates_the_policy(clone, new):
        return None
    objections: list[Finding | BadInput] = []
    tips = [old, trunk.branches.upstream.get(branch), *trunk.tips]
    for tip in dict.fromkeys(filter(None, tips)):
        change = replacing(clone, new, tip, trunk.rules)
        try:
            finding = judge(Case(change, Destination.PROTECTED_BRANCH, asker)).first
        except BadInput as unreadable_policy:
            objections.append(unreadable_policy)
            continue
        if finding is None:
            return None
        objections.append(finding)
    return objections[0] if objections else None
