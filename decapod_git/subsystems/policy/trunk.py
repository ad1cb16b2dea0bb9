"""Which branch is the trunk, and which policy is in force.

Neither is ever taken from the branch under judgement.
"""

from functools import cached_property
from typing import TYPE_CHECKING

from msgspec import Struct

from decapod_git.errors import BadInput, Step
from decapod_git.git import branches, history, primary_checkout
from decapod_git.git.repo import Repo
from decapod_git.subsystems.policy.place import POLICY_FILE

if TYPE_CHECKING:
    from decapod_git.subsystems.policy.model import Policy

_REPAIR = (
    " To repair it, commit a correct file on a branch, have a person `git decapod approve` it,"
    " and land it."
)
_WILDCARDS = frozenset("*?[")
# The trunk where no remote names one; and the former trunk, while only that has a policy.
FALLBACK_KEY = "decapod.trunk"
_USUAL_TRUNKS = ("main", "master", "develop", "trunk")


class Rules(Struct, frozen=True):
    """A policy and where it was found.

    If the file is unreadable, `policy` is the last one that was not.
    """

    policy: "Policy"
    commit: str | None = None
    exists: bool = False
    problem: BadInput | None = None

    @property
    def anchor(self) -> str:
        if self.commit:
            return f"{POLICY_FILE}@{self.commit}"
        return POLICY_FILE

    def readable(self) -> "Policy":
        if self.problem:
            raise self.problem
        return self.policy


def is_among(branch: str, patterns: list[str]) -> bool:
    from decapod_git import globs

    return any(globs.matches_name(pattern, branch) for pattern in patterns)


def has_policy(repo: Repo, commit: str | None) -> bool:
    return commit is not None and repo.objects.info(f"{commit}:{POLICY_FILE}") is not None


def policy_at(repo: Repo, commit: str, where: str) -> "Policy | None":
    from decapod_git.subsystems.policy.model import MOST_POLICY_BYTES, parse

    info = repo.objects.info(f"{commit}:{POLICY_FILE}")
    if info is None:
        return None
    if info.size > MOST_POLICY_BYTES:
        raise BadInput("bad_config", f"{POLICY_FILE} {where} is over the limit of 1 MiB.")
    return parse(repo.objects.read(info.oid) or b"", f"{POLICY_FILE} {where}")


def rules_at(repo: Repo, commit: str | None, branch: str) -> Rules | None:
    """The rules in a commit, or None if it has no policy."""
    if commit is None:
        return None
    try:
        policy = policy_at(repo, commit, f"on {branch}")
    except BadInput as problem:
        problem.message += _REPAIR
        # Breaking the file must not be a way to be rid of its approvers.
        return Rules(_last_readable(repo, commit), commit, exists=True, problem=problem)
    if policy is None:
        return None
    return Rules(policy, commit, exists=True)


def _last_readable(repo: Repo, commit: str) -> "Policy":
    from decapod_git.subsystems.policy.model import Policy

    for earlier in history.commits(repo, commit, first_parent=True, paths=[POLICY_FILE]):
        try:
            return policy_at(repo, earlier, "") or Policy()
        except BadInput:
            continue
    return Policy()


def _name_to_come(protected: list[str]) -> str:
    """What a trunk that does not exist yet will be called."""
    for glob in protected:
        if _WILDCARDS.isdisjoint(glob):
            return glob
    return "main"


class Trunk:
    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self.branches = branches.read(repo)
        self._default_of_bare: str | None = None
        if repo.config_is_true("core.bare") and not repo.is_linked:
            self._default_of_bare = branches.current(repo)
        self.name = self._find_name()
        self.local = self.branches.local.get(self.name)
        self.remote = self.branches.upstream.get(self.name)

    def _find_name(self) -> str:
        if self.branches.remote_default:
            return self.branches.remote_default
        existing = sorted({*self.branches.local, *self.branches.upstream})
        default = self._default_of_bare
        if self._repo.is_linked and primary_checkout.is_bare(self._repo):
            default = branches.default_of_bare(self._repo)
        if default in existing:
            return default
        candidates = (self._repo.config.get(FALLBACK_KEY), "main", "master")
        usual = [name for name in candidates if name in existing]
        protected = self._first_rules(usual).policy.protected
        for glob in protected:
            for name in existing:
                if is_among(name, [glob]):
                    return name
        if usual:
            return usual[0]
        if not existing:
            return branches.current(self._repo) or _name_to_come(protected)
        return _name_to_come(protected)

    def _first_rules(self, names: list[str]) -> Rules:
        """The rules of the first of these branches that has any, or else the uncommitted ones."""
        for name in names:
            if rules := self._committed_rules(name):
                return rules
        return self._uncommitted_rules()

    def copies_of(self, name: str) -> dict[str, str]:
        """Ref -> tip for each copy of a branch, in the order in which their policies count."""
        repo = self._repo
        copies = {
            f"refs/remotes/{repo.trunk_remote}/{name}": self.branches.upstream.get(name),
            f"refs/remotes/{repo.default_remote}/{name}": self.branches.remote.get(name),
            branches.HEADS + name: self.branches.local.get(name),
        }
        return {ref: tip for ref, tip in copies.items() if tip}

    def _committed_rules(self, name: str) -> Rules | None:
        for ref, tip in self.copies_of(name).items():
            shown = ref.removeprefix("refs/remotes/").removeprefix(branches.HEADS)
            if rules := rules_at(self._repo, tip, shown):
                return rules
        return None

    def _uncommitted_rules(self) -> Rules:
        from decapod_git.subsystems.policy.model import MOST_POLICY_BYTES, Policy, parse

        primary = self._repo.primary
        if primary is None or not (primary / POLICY_FILE).is_file():
            return Rules(Policy())
        with (primary / POLICY_FILE).open("rb") as file:
            content = file.read(MOST_POLICY_BYTES + 1)
        try:
            return Rules(parse(content, POLICY_FILE), exists=True)
        except BadInput as problem:
            return Rules(Policy(), exists=True, problem=problem)

    @cached_property
    def _source(self) -> tuple[str | None, Rules]:
        """The lender, and the rules in force."""
        if own := self._committed_rules(self.name):
            return None, own
        former = self._repo.config.get(FALLBACK_KEY)
        for name in filter(None, (former, *_USUAL_TRUNKS)):
            rules = self._committed_rules(name)
            if rules and (name == former or is_among(name, rules.policy.protected)):
                return name, rules
        return None, self._uncommitted_rules()

    @cached_property
    def rules(self) -> Rules:
        return self._source[1]

    @property
    def lender(self) -> str | None:
        """The former trunk whose policy counts, while the trunk has none of its own.

        So a change of default branch does not switch the gates off.
        """
        return self._source[0]

    def on_lent_policy(self) -> str | None:
        """What to tell the user if there is a lender."""
        if self.lender is None:
            return None
        return (
            f"The trunk, {self.name}, has no policy, so that of {self.lender} counts. To move it, "
            f"run `git checkout {self.rules.commit} -- .decapod` in a workspace, commit, "
            "have a person approve that, and land it."
        )

    @property
    def lent_rules(self) -> Rules | None:
        """The lender's rules, if they are published: only then do they bind a push."""
        if self.lender is None:
            return None
        if self._default_of_bare or self.rules.commit == self.branches.upstream.get(self.lender):
            return self.rules
        return None

    @property
    def policy(self) -> "Policy":
        """Raises BadInput if the trunk's file is unreadable."""
        return self.rules.readable()

    @property
    def is_adopting(self) -> bool:
        """Whether the policy may still be committed straight on the trunk.

        It may until one is committed that checks something, or is published.
        """
        rules = self.rules
        if rules.commit is None:
            return True
        if rules.problem or rules.policy.gate or rules.policy.signer:
            return False
        return not has_policy(self._repo, self.remote) and not self.lent_rules

    def protects(self, branch: str | None) -> bool:
        """Whether the branch is protected.

        A bare repository's default branch is, even while missing: a push makes it the trunk.
        """
        if branch is None:
            return False
        if branch in (self.name, self._default_of_bare):
            return True
        return is_among(branch, self.rules.policy.protected) or branch == self.lender

    def rules_for(self, commit: str, name: str) -> Rules:
        """That commit's rules if a protected branch has it, and otherwise the trunk's.

        Any other commit could have chosen its own judge.
        """
        if not self._is_trusted(commit):
            return self.rules
        return rules_at(self._repo, commit, name) or self.rules

    def _is_trusted(self, commit: str) -> bool:
        every_branch = [*self.branches.upstream.items(), *self.branches.local.items()]
        tips = [tip for branch, tip in every_branch if self.protects(branch)]
        if not tips:
            return True
        return any(history.is_ancestor(self._repo, commit, tip) for tip in tips)

    @property
    def tips(self) -> list[str]:
        return list(dict.fromkeys(tip for tip in (self.remote, self.local) if tip))

    @cached_property
    def newest_tips(self) -> list[str]:
        """The tip that contains the other. If they have diverged, both, the remote's first."""
        tips = self.tips
        if len(tips) < 2:
            return tips
        shared = history.merge_base(self._repo, *tips)
        return [tip for tip in tips if tip != shared]

    @property
    def tips_to_build_on(self) -> list[str]:
        """A pull request to an upstream that has no policy must not carry the fork's."""
        is_guest = self._repo.is_fork and not has_policy(self._repo, self.remote)
        if is_guest and self.remote and self.rules.policy.land == "pr":
            return [self.remote]
        return self.newest_tips

    def newest(self) -> str:
        """Where new work begins."""
        if not self.tips:
            why = "Commit the policy, which gives the trunk a commit."
            steps = [Step("init", why, {"commit": True})]
            raise BadInput("no_trunk", f"The trunk, {self.name}, has no commit yet.", steps)
        return self.tips_to_build_on[0]

    def contains(self, commit: str) -> bool:
        return any(history.is_ancestor(self._repo, commit, tip) for tip in self.newest_tips)

    def base_of(self, commit: str) -> str | None:
        """Where the change that ends at `commit` left the trunk."""
        return history.merge_base(self._repo, commit, *self.tips)
