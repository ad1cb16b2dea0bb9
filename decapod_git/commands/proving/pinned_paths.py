"""Checking the globs given to `approve --paths`, and showing what they cover."""

from collections.abc import Sequence

from decapod_git import globs
from decapod_git.errors import BadInput
from decapod_git.git import history
from decapod_git.subsystems.policy.model import POLICY_FILE, Policy
from decapod_git.subsystems.proof.change import Change
from decapod_git.subsystems.todo.model import Task
from decapod_git.text import one_line, required, some

_MOST_LISTED = 20


def _pinned_globs(policy: Policy) -> list[str]:
    return list(dict.fromkeys(glob for gate in policy.gate for glob in gate.pinned))


def _approvable(policy: Policy, paths: Sequence[str]) -> list[str]:
    """Those of the paths that are pinned, and not guarded."""
    guarded = set(globs.select([POLICY_FILE, *policy.guarded], paths))
    return [path for path in globs.select(_pinned_globs(policy), paths) if path not in guarded]


def _nothing_pinned(policy: Policy, glob: str) -> BadInput:
    message = f"`{one_line(glob)}` matches no pinned file, and --paths covers no guarded one."
    if pinned := _pinned_globs(policy):
        message += f" The policy pins {some(pinned)}."
    return BadInput("nothing_to_approve", message)


def description(trunk: Change, task: Task, given: Sequence[str]) -> str:
    """Raises BadInput for a glob that could cover nothing, as after a slip of the hand."""
    policy = trunk.policy
    lines = [
        f"{task.id} ({one_line(task.title)}) may change, add or delete these pinned files in any "
        "way, and their old versions need not pass:"
    ]
    for glob in given:
        required(glob, "A glob")
        existing = history.changes(trunk.repo, None, trunk.commit, [glob])
        if matched := _approvable(policy, [file.path for file in existing]):
            lines.append(f"  {glob}: now {some(matched, _MOST_LISTED)}")
        elif _approvable(policy, [glob]):
            lines.append(f"  {glob}: no such file yet")
        else:
            raise _nothing_pinned(policy, glob)
    return "\n".join(lines)
