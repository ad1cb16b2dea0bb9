"""Which branch is the trunk, and which policy is in force. Neither is ever taken from the branch under judgement."""

from functools import cached_property
from typing import NamedTuple

from decapod_git import globs
from decapod_git.errors import BadInput, Step
from decapod_git.git import branches, history
from decapod_git.git.repo import Repo
from decapod_git.subsystems.policy.model import MOST_POLICY_BYTES, POLICY_FILE, Policy, parse

_REPAIR = " To repair it, commit a correct file on a branch, have a person `git decapod approve` it, and land it."


class Rules(NamedTuple):
    """A policy and where it was found. If the file is unreadable, `policy` is the last one that was not."""

    policy: Policy
    commit: str | None = None
    exists: bool = False
    problem: BadInput | None = None

    @property
    def anchor(self) -> str:
        return POLICY_FILE + f"@{self.commit}" * bool(self.commit)

    def readable(self) -> Policy:
        if self.problem:
            raise self.problem
        return self.policy


def is_among(branch: str, patterns: list[str]) -> bool:
    return any(globs.matches_name(pattern, branch) for pattern in patterns)


def has_policy(repo: Repo, commit: str | None) -> bool:
    return commit is not None and repo.objects.info(f"{commit}:{POLICY_FILE}") is not None


def policy_at(repo: Repo, commit: str, where: str) -> Policy | None:
    info = repo.objects.info(f"{commit}:{POLICY_FILE}")
    if info is None:
        return None
    if info.size > MOST_POLICY_BYTES:
        raise BadInput("bad_config", f"{POLICY_FILE} {where} is over the limit of 1 MiB.")
    return parse(repo.objects.read(info.oid) or b"", f"{POLICY_FILE} {where}")


def rules_at(repo: Repo, commit: str | None, branch: str) -> Rules | None:
    """None if that commit has no policy."""
    if commit is None:
        return None
    try:
        policy = policy_at(repo, commit, f"on {branch}")
        return Rules(policy, commit, True) if policy else None
    except BadInput as problem:
        problem.message += _REPAIR
        # Breaking the file must not be a way to be rid of its approvers.
        for earlier in history.commits(repo, commit, first_parent=True, paths=[POLICY_FILE]):
            try:
                return Rules(policy_at(repo, earlier, "") or Policy(), commit, True, problem)
            except BadInput:
                continue
        return Rules(Policy(), commit, True, problem)


class Trunk:
    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self.branches = branches.read(repo)
        is_bare = repo.config.get("core.bare") == "true" and not repo.is_linked
        self._default_of_bare = branches.current(repo) if is_bare else None
        self.name = self._find_name()
        self.local = self.branches.local.get(self.name)
        self.remote = self.branches.remote.get(self.name)

    def _find_name(self) -> str:
        repo, known = self._repo, self.branches
        if known.remote_default:
            return known.remote_default
        existing = sorted({*known.local, *known.remote})
        if self._default_of_bare in existing:
            return self._default_of_bare
        usual = [
            name
            for name in (repo.config.get("decapod.trunk"), "main", "master")
            if name in existing
        ]
        rules = (
            next(filter(None, map(self._committed_rules, usual)), None) or self._uncommitted_rules()
        )
        listed = [
            name
            for glob in rules.policy.protected
            for name in existing
            if globs.matches_name(glob, name)
        ]
        chosen = next(iter(listed + usual), None)
        if chosen is None and not existing:
            chosen = branches.current(repo)
        return chosen or next(
            (glob for glob in rules.policy.protected if not set("*?[") & set(glob)), "main"
        )

    def _committed_rules(self, name: str) -> Rules | None:
        remote, local = self.branches.remote.get(name), self.branches.local.get(name)
        return rules_at(self._repo, remote, f"{self._repo.default_remote}/{name}") or rules_at(
            self._repo, local, name
        )

    def _uncommitted_rules(self) -> Rules:
        path = self._repo.primary / POLICY_FILE if self._repo.primary else None
        if path is None or not path.is_file():
            return Rules(Policy())
        try:
            with path.open("rb") as file:
                return Rules(parse(file.read(MOST_POLICY_BYTES + 1), POLICY_FILE), None, True)
        except BadInput as problem:
            return Rules(Policy(), None, True, problem)

    @cached_property
    def rules(self) -> Rules:
        return self._committed_rules(self.name) or self._uncommitted_rules()

    @property
    def policy(self) -> Policy:
        """Raises BadInput if the trunk's file is unreadable."""
        return self.rules.readable()

    @property
    def is_adopting(self) -> bool:
        """Until a policy is committed that checks something, or is published, it may be committed on the trunk."""
        rules = self.rules
        empty = not (
            rules.problem
            or rules.policy.gate
            or rules.policy.signer
            or has_policy(self._repo, self.remote)
        )
        return rules.commit is None or empty

    def protects(self, branch: str | None) -> bool:
        """A bare repository's default branch counts even while it is missing, since pushing it makes it the trunk."""
        named = branch in (self.name, self._default_of_bare)
        return branch is not None and (named or is_among(branch, self.rules.policy.protected))

    def rules_for(self, commit: str, name: str) -> Rules:
        """That commit's, if a protected branch has it. Any other commit could have chosen its own judge."""
        sides = (self.branches.remote, self.branches.local)
        tips = [tip for side in sides for branch, tip in side.items() if self.protects(branch)]
        trusted = not tips or any(history.is_ancestor(self._repo, commit, tip) for tip in tips)
        return (rules_at(self._repo, commit, name) if trusted else None) or self.rules

    @property
    def tips(self) -> list[str]:
        return list(dict.fromkeys(tip for tip in (self.remote, self.local) if tip))

    @cached_property
    def newest_tips(self) -> list[str]:
        """The tip that contains the other; or, if they have diverged, the remote's and then the local one."""
        tips = self.tips
        if len(tips) < 2:
            return tips
        shared = history.merge_base(self._repo, *tips)
        return [tip for tip in tips if tip != shared]

    def newest(self) -> str:
        """Where new work begins."""
        if not self.tips:
            steps = [
                Step("init", "Commit the policy, which gives the trunk a commit.", {"commit": True})
            ]
            raise BadInput("no_trunk", f"The trunk, {self.name}, has no commit yet.", steps)
        return self.newest_tips[0]

    def contains(self, commit: str) -> bool:
        return any(history.is_ancestor(self._repo, commit, tip) for tip in self.newest_tips)

    def base_of(self, commit: str) -> str | None:
        """Where the change that ends at `commit` left the trunk."""
        return history.merge_base(self._repo, commit, *self.tips)
