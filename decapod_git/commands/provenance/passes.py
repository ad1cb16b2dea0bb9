"""Whether a commit's tree passed the gates of the policy of its own time. No gate is run."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import msgspec

from decapod_git.commands.provenance.chain import Chain
from decapod_git.commands.provenance.reuse import Reuse
from decapod_git.errors import BadInput
from decapod_git.git import history
from decapod_git.git.commit_log import Commit
from decapod_git.subsystems.policy.model import POLICY_FILE
from decapod_git.subsystems.policy.trunk import Rules, rules_at
from decapod_git.subsystems.proof import lookup, plan
from decapod_git.subsystems.proof.change import Change
from decapod_git.subsystems.proof.checks import Check
from decapod_git.subsystems.proof.model import Run, RunStatement
from decapod_git.subsystems.proof.stream import PROOFS, tree_folder
from decapod_git.text import one_line, some

_REASON_WIDTH = 200


class Outcome(NamedTuple):
    """`has_failed` is set if something was found against the tree, not just left unrun."""

    has_passed: bool
    reason: str
    has_failed: bool = False
    at: str | None = None


class Passes:
    def __init__(self, chain: Chain) -> None:
        self._chain = chain
        self._clone = chain.clone
        self._repo = chain.repo
        self._state = chain.clone.ledger.state(PROOFS)
        self._reuse = Reuse(chain)
        self._runs: dict[str, list[Run]] = {}
        self._policy_blobs: dict[str, str | None] = {}
        self._rules: dict[str, Rules | None] = {}
        self._checks: dict[str | None, list[Check]] = {}
        self._read_runs([commit.tree for commit in chain.commits])
        self._read_policies([commit.id for commit in chain.commits])

    def _read_runs(self, trees: Sequence[str]) -> None:
        objects = self._repo.objects
        self._runs.update({tree: [] for tree in trees})
        if self._state.commit is None:
            return
        trees = list(set(trees))
        folders = objects.trees([f"{self._state.commit}:{tree_folder(tree)}" for tree in trees])
        files = []
        for tree, folder in zip(trees, folders, strict=True):
            names = [name for name in folder if name[0].isdigit() and ".dsse." not in name]
            files += [(tree, folder[name][1]) for name in sorted(names)]
        decoder = msgspec.json.Decoder(RunStatement)
        contents = objects.read_many([blob for _, blob in files])
        for (tree, _), content in zip(files, contents, strict=True):
            self._runs[tree].append(decoder.decode(content or b"").predicate.run)

    def _runs_on(self, tree: str) -> list[Run]:
        """Oldest first."""
        if tree not in self._runs:
            self._read_runs([tree])
        return self._runs[tree]

    def has_runs(self, oid: str) -> bool:
        return bool(self._runs_on(self._repo.tree_of(oid)))

    def _read_policies(self, oids: Sequence[str]) -> None:
        infos = self._repo.objects.info_many([f"{oid}:{POLICY_FILE}" for oid in oids])
        for oid, info in zip(oids, infos, strict=True):
            self._policy_blobs[oid] = info.oid if info else None

    def rules_at(self, oid: str | None) -> Rules | None:
        if oid is None:
            return None
        if oid not in self._policy_blobs:
            self._read_policies([oid])
        blob = self._policy_blobs[oid]
        if blob is None:
            return None
        if blob not in self._rules:
            self._rules[blob] = rules_at(self._repo, oid, oid[:12])
        return self._rules[blob]

    def _policy_checks(self, rules: Rules) -> list[Check]:
        if rules.commit not in self._checks:
            policy = rules.policy
            checks = [plan.check_under(policy, gate) for gate in policy.required_gates]
            self._checks[rules.commit] = checks
        return self._checks[rules.commit]

    def _was_judged(self, commit: Commit) -> bool:
        """Whether `land` or `done` found nothing against it, so that only its runs are in doubt."""
        summary = self._chain.summary(commit)
        if summary.landed or summary.tasks:
            return True
        tasks = self._chain.tasks_with(commit.tree)
        return any(
            task.state == "verified" and task.work and task.work.tree == commit.tree
            for task in tasks
        )

    def _policies_of(self, commit: Commit) -> Iterator[Rules | None]:
        """Those that may have judged it, beginning with the one that it replaced."""
        yield self.rules_at(commit.parent) or self.rules_at(commit.id) or self._lent_rules
        summary = self._chain.summary(commit)
        if not self._was_judged(commit):
            return
        yield self.rules_at(commit.id)  # a person approved its change to the policy
        yield from map(self.rules_at, summary.bases)
        if summary.landed:
            # The remote's policy counts, and lags while a landing that changed it is not pushed.
            below = self._chain.commits[self._chain.position[commit.id] :]
            yield from (self.rules_at(one.parent) for one in below)

    @cached_property
    def _lent_rules(self) -> Rules | None:
        """For a commit with no policy: one that is not committed yet, or a former trunk's."""
        rules = self._clone.trunk.rules
        return rules if rules.exists else None

    def of(self, commit: Commit) -> Outcome:
        outcomes: dict[str | None, Outcome] = {}
        for rules in self._policies_of(commit):
            if rules is None or rules.commit in outcomes:
                continue
            outcome = self._plain_runs(commit, rules)
            if not self._was_judged(commit) and (outcome.has_passed or self._edits_policy(commit)):
                outcome = self._as_judged(commit, rules) or outcome
            if outcome.has_passed or outcome.has_failed:
                return outcome
            outcomes[rules.commit] = outcome
        return next(iter(outcomes.values()), Outcome(False, "there was no policy"))

    def _edits_policy(self, commit: Commit) -> bool:
        """With a person's approval, such a commit is judged by its own gates."""
        if not self._runs_on(commit.tree):
            return False
        return self.rules_at(commit.id) is not self.rules_at(commit.parent)

    def _plain_runs(self, commit: Commit, rules: Rules) -> Outcome:
        checks = self._policy_checks(rules)
        if not checks:
            return self._without_gates(commit)
        runs = {check.name: self._deciding(commit, check) for check in checks}
        failed = [name for name, run in runs.items() if run and run.outcome == "failed"]
        if failed:
            return Outcome(False, f"the newest run of {some(failed)} failed", has_failed=True)
        passed = [run for run in runs.values() if run and run.outcome == "passed"]
        if len(passed) == len(runs):
            return Outcome(True, f"passed {some(list(runs))}", at=passed[-1].finished_at)
        missing = [name for name, run in runs.items() if run not in passed]
        return Outcome(False, f"no pass of {some(missing)}")

    def _without_gates(self, commit: Commit) -> Outcome:
        """Where the policy has no gate, a task's own gates are its proof."""
        newest = {run.gate: run for run in self._runs_on(commit.tree) if run.kind == "plain"}
        if failed := [name for name, run in newest.items() if run.outcome == "failed"]:
            return Outcome(False, f"the newest run of {some(failed)} failed", has_failed=True)
        passed = [run for run in newest.values() if run.outcome == "passed"]
        if not passed or not self._was_judged(commit):
            return Outcome(False, "the policy had no gate")
        return Outcome(
            True, f"passed {some([run.gate for run in passed])}", at=passed[-1].finished_at
        )

    def _newest_run(self, tree: str, check: Check) -> Run | None:
        runs = [run for run in self._runs_on(tree) if lookup.is_run_of(run, check)]
        return runs[-1] if runs else None

    def _deciding(self, commit: Commit, check: Check) -> Run | None:
        """As for the judge, only a pass is reused."""
        if own := self._newest_run(commit.tree, check):
            return own
        tree = self._reuse.tree_for(commit, check)
        reused = self._newest_run(tree, check) if tree else None
        if reused and reused.outcome == "passed":
            return reused
        return None

    def base_of(self, commit: Commit) -> str | None:
        """What the commit was first proven against, or else its parent."""
        bases = self._chain.summary(commit).bases
        if bases and bases[0] != commit.id and self._repo.objects.has_commit(bases[0]):
            return bases[0]
        return commit.parent

    def _needs_the_judge(self, commit: Commit, rules: Rules) -> bool:
        """Whether more may be asked of it than the plain runs. This spares most of git's work."""
        if self.rules_at(commit.parent) is None:
            return False
        if self._chain.tasks_with(commit.tree):
            return True
        policy = rules.policy
        globs = [POLICY_FILE, *policy.guarded]
        globs += [glob for gate in policy.required_gates for glob in gate.pinned]
        members = self._chain.since(self.base_of(commit), commit)
        return any(history.matching(self._chain.changes[one.id], globs) for one in members)

    def _as_judged(self, commit: Commit, rules: Rules) -> Outcome | None:
        """For a commit that neither `done` nor `land` accepted: pinned runs and approvals too."""
        if not self._needs_the_judge(commit, rules):
            return None
        from decapod_git.judge import rulebook
        from decapod_git.judge.case import Case, Destination
        from decapod_git.judge.verdict import judge

        # Decisions and secrets are left out: today's would be held against yesterday's commits.
        asked = [rulebook.APPROVAL, rulebook.NO_GATE, rulebook.GATES]
        if self._chain.tasks_with(commit.tree):
            asked += [rulebook.CARRIED_TASKS, rulebook.EVIDENCE]
        reason = ""
        for base in dict.fromkeys([self.base_of(commit), commit.parent]):
            change = Change(self._clone, commit.id, base, rules)
            verdict = judge(Case(change, Destination.VERIFIED, ""))
            try:
                finding = next(filter(None, map(verdict.of, asked)), None)
            except BadInput:
                reason = "the policy was unreadable"
                continue
            if finding is None:
                names = [result.name for result in verdict.results]
                at = max((run.finished_at for run in self._runs_on(commit.tree)), default=None)
                return Outcome(True, f"passed {some(names)}", at=at)
            reason = one_line(finding.message.partition(" Log: ")[0], _REASON_WIDTH)
        return Outcome(False, reason)
