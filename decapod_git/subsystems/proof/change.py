"""A change under judgement: the policy that judges it, what it needs approved, and the runs that would prove it."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from decapod_git.errors import BadInput
from decapod_git.git import history
from decapod_git.git.history import FileChange
from decapod_git.ledger.events import digest
from decapod_git.subsystems.policy.model import POLICY_FILE, Gate, Policy
from decapod_git.subsystems.policy.trunk import Rules, policy_at
from decapod_git.subsystems.proof.approvals import Approvals, stored_name
from decapod_git.subsystems.proof.model import Kind
from decapod_git.subsystems.proof.stream import PROOFS
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.todo.model import Task
from decapod_git.text import one_line

_TEST_FILES = (
    "**/test_*",
    "**/*_test.*",
    "**/*.test.*",
    "**/*.spec.*",
    "**/*_spec.*",
    "**/*Test.*",
)
_TEST_SUPPORT = (
    "**/test/**",
    "**/tests/**",
    "**/__tests__/**",
    "**/spec/**",
    "**/testdata/**",
    "**/conftest.py",
)
_INTERPRETER = r"(.*/)?(\w*sh|python[\d.]*|pytest|node|ruby|perl|uv|npx)"


class Check(NamedTuple):
    """One run that a proof needs: a gate, on the change's tree with `overlay` laid over it."""

    gate: Gate
    definition: str
    kind: Kind = "plain"
    overlay: Sequence[FileChange] = ()

    @property
    def name(self) -> str:
        return (
            self.gate.name
            if self.kind == "plain"
            else f"{self.gate.name} ({self.kind.replace('_', ' ')})"
        )

    @property
    def wanted(self) -> str:
        return "failed" if self.kind == "fails_first" else "passed"

    @property
    def overlay_digest(self) -> str | None:
        return _digest_of(self.overlay) if self.overlay else None


def _digest_of(files: Sequence[FileChange]) -> str:
    return digest([(stored_name(file.path), file.new) for file in files])


def _undoing(files: Sequence[FileChange]) -> list[FileChange]:
    return [FileChange(file.path, file.new, file.old) for file in files]


class Change:
    """From `base`, a commit of the trunk, to `commit`. `rules` are the trunk's."""

    def __init__(
        self, session: Session, commit: str, base: str | None, rules: Rules | None = None
    ) -> None:
        self.session = session
        self.repo = session.repo
        self.commit = commit
        self.tree = self.repo.tree_of(commit)
        self.base = base
        self.rules = rules or session.trunk.rules
        self._approvals = Approvals(
            self.repo, session.ledger.state(PROOFS), self.rules.policy.signers("approver"), base
        )
        self.flags: dict[str, None] = {}
        self._files: dict[tuple[str, ...] | None, list[FileChange]] = {}

    @property
    def is_empty(self) -> bool:
        return self.tree == (self.repo.tree_of(self.base) if self.base else self.repo.empty_tree)

    def files(self, globs: Sequence[str] | None = None) -> list[FileChange]:
        key = None if globs is None else tuple(globs)
        if key not in self._files:
            self._files[key] = (
                [] if self.is_empty else history.changes(self.repo, self.base, self.commit, globs)
            )
        return self._files[key]

    def flag(self, doubt: str) -> None:
        """Tell the caller, and whoever later reads the commit's note."""
        self.flags[doubt] = None
        self.session.note(doubt)

    def unapproved(self, files: Sequence[FileChange]) -> list[FileChange]:
        return [file for file in files if not self._approvals.cover(file)]

    @cached_property
    def policy_edit(self) -> list[FileChange]:
        before, after = self.repo.objects.info_many(
            [f"{self.base or self.repo.empty_tree}:{POLICY_FILE}", f"{self.commit}:{POLICY_FILE}"]
        )
        return [] if before == after else self.files([POLICY_FILE])

    def own_policy(self) -> Policy:
        return policy_at(self.repo, self.commit, f"in {self.commit[:12]}") or Policy()

    @cached_property
    def policy(self) -> Policy:
        """The trunk's, unless a person has approved this change's own. Raises BadInput if that is unreadable."""
        if self.policy_edit and not self.unapproved(self.policy_edit):
            return self.own_policy()
        return self.rules.readable()

    def guarded(self) -> list[FileChange]:
        """The changed files that need an approval, whether or not they have one."""
        files = self.files(self.rules.policy.guarded)
        if self.rules.commit is None:
            return [file for file in files if not self._is_adopted(file)]
        if self.rules.problem or not self._own_policy_is_readable():
            return list(dict.fromkeys([*files, *self.policy_edit]))
        return files

    def _own_policy_is_readable(self) -> bool:
        try:
            return not self.policy_edit or bool(self.own_policy())
        except BadInput:
            return False

    def _is_adopted(self, file: FileChange) -> bool:
        """Whether this only commits what `init` left in the primary checkout."""
        source = (
            self.repo.primary / file.path
            if self.repo.primary and file.path.startswith(".decapod/")
            else None
        )
        return bool(
            source
            and source.is_file()
            and self.repo.git("hash-object", "--", str(source)) == file.blob
        )

    def check(self, gate: Gate, kind: Kind = "plain", overlay: Sequence[FileChange] = ()) -> Check:
        return Check(gate, digest([gate, self.policy.workspace]), kind, overlay)

    def plain_checks(self) -> list[Check]:
        return [self.check(gate) for gate in self.policy.required_gates]

    def pinned_checks(self, gates: Sequence[Gate]) -> list[Check]:
        restored = [
            (gate, self.unapproved(self.files(gate.pinned)))
            for gate in gates
            if self.base and gate.pinned
        ]
        return [self.check(gate, "pinned", _undoing(files)) for gate, files in restored if files]

    def with_all_restored(self, check: Check) -> Check:
        """The pinned check as it was before anything was approved. A pass of that one is as good."""
        return check._replace(overlay=_undoing(self.files(check.gate.pinned)))

    def task_checks(self, task: Task) -> list[Check]:
        """A task's gate that has the name of one of the policy's is that one, with all its settings."""
        named = {gate.name: gate for gate in self.policy.gate}
        plain = [
            self.check(named.get(gate.name) or Gate(gate.name, gate.run)) for gate in task.gates
        ]
        earlier = [check for check, gate in zip(plain, task.gates, strict=True) if gate.fails_first]
        return plain + [
            self.check(check.gate, "fails_first", self._without_the_fix(check.gate))
            for check in earlier
        ]

    def plan(self, task: Task | None = None) -> list[Check]:
        """Pinned runs come last, so that when one fails it is the only thing that does."""
        checks = self.plain_checks()
        checks += [
            check for check in (self.task_checks(task) if task else ()) if check not in checks
        ]
        checks += self.pinned_checks([check.gate for check in checks if check.kind == "plain"])
        self.session.plan[:] = [
            f"{check.name}: {one_line(check.gate.run, 200)}" for check in checks
        ]
        return checks

    def _without_the_fix(self, gate: Gate) -> list[FileChange]:
        pinned = [glob for one in self.policy.gate for glob in one.pinned]
        tests = {file.path for file in self.files([*pinned, *_TEST_FILES, *_TEST_SUPPORT])}
        # A script that the gate runs is a test wherever it lives; else its mere absence would count as failing first.
        added = {file.path for file in self.files() if file.old is None}
        for command in re.split(r"[;&|()\n]", gate.run):
            words = [
                word.strip("'\"").removeprefix("./").partition("::")[0]
                for word in command.split()
                if "=" not in word
            ]
            is_interpreted = bool(words and re.fullmatch(_INTERPRETER, words[0]))
            tests.update([*words[:2], *added.intersection(words)] if is_interpreted else words[:1])
        return _undoing([file for file in self.files() if file.path not in tests])

    def adds_the_first_tests(self, check: Check) -> bool:
        only_removes = check.kind == "pinned" and all(file.new is None for file in check.overlay)
        return only_removes and not history.changes(self.repo, None, self.base, _TEST_FILES)

    def inputs_key(self, check: Check) -> str | None:
        """What a run may be reused by. None if the gate names no inputs, or they match nothing, as after a typo."""
        gate = check.gate
        if not history.changes(self.repo, None, self.commit, gate.inputs):
            return None
        listing = history.changes(self.repo, None, self.commit, [*gate.inputs, *gate.pinned, "*"])
        return digest([check.definition, check.kind, _digest_of(listing), check.overlay_digest])


def from_trunk(session: Session, commit: str) -> Change:
    """What `commit` adds to the trunk; or, if it is on the local trunk, to the remote's."""
    trunk = session.trunk
    base = trunk.base_of(commit)
    if base == commit and trunk.remote:
        base = history.merge_base(session.repo, commit, trunk.remote)
    return Change(session, commit, base)


def against(session: Session, commit: str, base: str | None) -> Change:
    """What `commit` adds to the revision `base`, or else to the trunk."""
    if base is None:
        return from_trunk(session, commit)
    onto = session.commit(base)
    return Change(
        session,
        commit,
        history.merge_base(session.repo, commit, onto),
        session.trunk.rules_for(onto, base),
    )
