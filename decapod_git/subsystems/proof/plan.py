"""The checks that would prove a change."""

import posixpath
import re
from collections.abc import Sequence

from msgspec.structs import replace

from decapod_git import globs
from decapod_git.git import history
from decapod_git.git.history import FileChange
from decapod_git.git.repo import Repo
from decapod_git.ledger.events import digest
from decapod_git.subsystems.policy.model import Gate, Policy
from decapod_git.subsystems.proof import approved_paths, gate_folder, linked_packages, pinning
from decapod_git.subsystems.proof.change import Change
from decapod_git.subsystems.proof.checks import Check, digest_of, undoing
from decapod_git.subsystems.proof.model import Kind
from decapod_git.subsystems.todo.model import Task, TaskGate

_TEST_NAMES = ("test_*", "*_test.*", "*.test.*", "*.spec.*", "*_spec.*", "*Test.*")
_TEST_SUPPORT = (
    "**/test/**",
    "**/tests/**",
    "**/__tests__/**",
    "**/spec/**",
    "**/testdata/**",
    "**/conftest.py",
)
_INTERPRETER = r"(.*/)?(\w*sh|python[\d.]*|pytest|node|ruby|perl|uv|npx)"


def check_under(policy: Policy, gate: Gate) -> Check:
    # `select` plays no part in a run of the gate, so adding it keeps the gate's proofs.
    as_run = replace(gate, select=None)
    return Check(gate, digest([as_run, policy.workspace.for_gates]))


def check_for(
    change: Change, gate: Gate, kind: Kind = "plain", overlay: Sequence[FileChange] = ()
) -> Check:
    return check_under(change.policy, gate)._replace(kind=kind, overlay=overlay)


def policy_checks(change: Change) -> list[Check]:
    return [check_for(change, gate) for gate in change.policy.required_gates]


def _gate_named_by(change: Change, own: TaskGate) -> Gate:
    """A task's gate that has the name of one of the policy's is that one, with all its settings."""
    for gate in change.policy.gate:
        if gate.name == own.name:
            return gate
    return Gate(own.name, own.run)


def task_checks(change: Change, task: Task) -> list[Check]:
    """The task's own gates, each run plainly."""
    return [check_for(change, _gate_named_by(change, own)) for own in task.gates]


def _fails_first_checks(change: Change, task: Task) -> list[Check]:
    checks = []
    for own in task.gates:
        if own.fails_first:
            gate = _gate_named_by(change, own)
            checks.append(check_for(change, gate, "fails_first", _without_the_fix(change, gate)))
    return checks


def _pinned_checks(change: Change, plain: Sequence[Check], task: Task | None = None) -> list[Check]:
    """`task` is given where the whole change is its work."""
    if change.base is None:
        return []
    checks = []
    for check in plain:
        unapproved = change.unapproved(pinning.altered(change, check.gate))
        if changed := approved_paths.not_covered(change, unapproved, task):
            checks.append(check_for(change, check.gate, "pinned", undoing(changed)))
    return checks


def _without_repeats(checks: Sequence[Check]) -> list[Check]:
    unique: list[Check] = []
    for check in checks:
        if check not in unique:
            unique.append(check)
    return unique


def for_work(change: Change, task: Task | None = None) -> list[Check]:
    """All that the change needs. Pinned runs come last, so one that fails is the only failure."""
    plain = policy_checks(change)
    fails_first = []
    if task:
        plain = _without_repeats([*plain, *task_checks(change, task)])
        fails_first = _fails_first_checks(change, task)
    return [*plain, *fails_first, *_pinned_checks(change, plain, task)]


def for_planned(change: Change, task: Task | None, paths: Sequence[str]) -> list[Check]:
    """`for_work`, and the pinned runs that changing those paths as well would add.

    These are only to be shown: what they would restore is not known yet.
    """
    checks = for_work(change, task)
    untouched = sorted(set(paths) - set(change.paths))
    pinned_already = [check.gate for check in checks if check.kind == "pinned"]
    to_come = []
    for check in checks:
        may_come = check.kind == "plain" and check.gate not in pinned_already
        if may_come and globs.select_typed(check.gate.pinned, untouched):
            to_come.append(check._replace(kind="pinned"))
    return [*checks, *to_come]


def added_by(change: Change, task: Task) -> list[Check]:
    """What the task's own gates need, whatever the policy asks besides."""
    plain = task_checks(change, task)
    return [*plain, *_fails_first_checks(change, task), *_pinned_checks(change, plain)]


def for_merge(change: Change, tasks: Sequence[Task]) -> list[Check]:
    """For verified work that was merged with the trunk: its own gates only have to pass again."""
    of_policy = policy_checks(change)
    own = [check for task in tasks for check in task_checks(change, task)]
    plain = _without_repeats([*of_policy, *own])
    return [*plain, *_pinned_checks(change, of_policy)]


def stricter(change: Change, check: Check) -> list[Check]:
    """Pinned checks that restore more files than this one. A pass of any of them is as good.

    They were asked for before an approval came, or by a release that pinned only whole files.
    """
    if check.kind != "pinned":
        return []
    whole_files = change.matching(check.gate.pinned)
    checks = []
    for files in (pinning.altered(change, check.gate), whole_files):
        checks.append(check._replace(overlay=undoing(files)))
        checks.append(check._replace(overlay=undoing(change.unapproved(files))))
    return [one for one in _without_repeats(checks) if one != check]


def has_a_tests_name(path: str) -> bool:
    name = path.rpartition("/")[2]
    return any(globs.matches_name(pattern, name) for pattern in _TEST_NAMES)


def scripts_run_by(gate: Gate, added: set[str]) -> set[str]:
    """The files that the gate's command runs, as far as its words show."""
    scripts: set[str] = set()
    for command in re.split(r"[;&|()\n]", gate.run):
        words = []
        for word in command.split():
            if "=" not in word:
                words.append(word.strip("'\"").partition("::")[0])
        paths = [posixpath.normpath(posixpath.join(gate.dir or "", word)) for word in words]
        scripts.update(paths[:1])
        if words and re.fullmatch(_INTERPRETER, words[0]):
            scripts.update(paths[1:2])
            scripts.update(added.intersection(paths))
    return scripts


def _without_the_fix(change: Change, gate: Gate) -> list[FileChange]:
    pinned = [glob for one in change.policy.gate for glob in one.pinned]
    tests = {file.path for file in change.matching([*pinned, *_TEST_SUPPORT])}
    tests.update(filter(has_a_tests_name, change.paths))
    # A script that the gate runs is a test wherever it lives. Else its absence would be a failure.
    added = {file.path for file in change.files if file.old is None}
    tests.update(scripts_run_by(gate, added))
    return undoing([file for file in change.files if file.path not in tests])


def adds_the_first_tests(change: Change, check: Check) -> bool:
    if check.kind != "pinned" or any(file.new is not None for file in check.overlay):
        return False
    before = [file.path for file in change.every_file_at_base]
    return not any(has_a_tests_name(path) for path in before if gate_folder.holds(check.gate, path))


def _is_beside_or_above(gate: Gate, path: str) -> bool:
    """Runners look for their settings in each folder from their own up to the top."""
    folder = path.rpartition("/")[0]
    return not folder or f"{gate.dir or ''}/".startswith(f"{folder}/")


def input_folders(repo: Repo, gate: Gate, every_file: Sequence[FileChange]) -> list[str]:
    """The folders that count as a gate's inputs though its policy does not name them."""
    if not gate.dir:
        return []
    return linked_packages.folders(repo, every_file, gate.dir)


def _taken_in(gate: Gate, files: Sequence[FileChange], folders: list[str]) -> list[FileChange]:
    inputs = set(history.matching(files, gate.taken_in))
    inputs.update(history.matching(files, gate.pinned))
    inputs.update(history.matching(files, [globs.escape(one) for one in folders]))
    return [file for file in files if file in inputs or _is_beside_or_above(gate, file.path)]


def left_out(gate: Gate, files: Sequence[FileChange]) -> list[FileChange]:
    """Those of `files` whose content the gate's inputs leave out. A pinned file's never is."""
    if not gate.left_out:
        return []
    named = history.matching(files, gate.left_out)
    pinned = set(history.matching(named, gate.pinned))
    return [file for file in named if file not in pinned]


def _mode_of(entry: str | None) -> str | None:
    return entry and entry.partition(" ")[0]


def in_inputs_key(gate: Gate, files: Sequence[FileChange], folders: list[str]) -> list[FileChange]:
    """Those of `files` that a run of the gate is taken to depend on."""
    unread = set(left_out(gate, files))
    listing = []
    for file in _taken_in(gate, files, folders):
        if file not in unread:
            listing.append(file)
        elif _is_beside_or_above(gate, file.path):
            # Whatever it says, a README that a manifest names has to be there for the setup.
            listing.append(FileChange(file.path, _mode_of(file.old), _mode_of(file.new)))
    return listing


def inputs_key_of(check: Check, files_digest: str) -> str:
    return digest([check.definition, check.kind, files_digest, check.overlay_digest])


def inputs_key(change: Change, check: Check, *, at_base: bool = False) -> str | None:
    """What a run may be reused by. None if the gate has no inputs, or a typo made them empty."""
    gate = check.gate
    if not gate.inputs:
        return None
    every_file = change.every_file_at_base if at_base else change.every_file
    if not history.matching(every_file, gate.taken_in):
        return None
    listing = in_inputs_key(gate, every_file, input_folders(change.repo, gate, every_file))
    return inputs_key_of(check, digest_of(listing))
