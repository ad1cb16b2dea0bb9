"""The policy that `init` writes for a project that has none."""

from typing import NamedTuple

from msgspec.structs import replace

from decapod_git.commands.setup import workspace_root
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.policy.model import Gate, Policy, parse
from decapod_git.subsystems.setup import ci_files, project_files
from decapod_git.subsystems.setup.detect import detect
from decapod_git.text import some


class NewPolicy(NamedTuple):
    """`choices` say what was guessed, and `left_out` what the gates do not test."""

    content: bytes
    choices: list[str]
    left_out: list[str]


def new_policy(caller: Caller, gates: list[Gate]) -> NewPolicy:
    repo = caller.clone.repo
    trunk = caller.clone.trunk
    policy = Policy(gate=gates, land="local")
    if repo.hosted_url(repo.trunk_remote) or repo.is_fork:
        policy = replace(policy, land="pr")
    choices = []
    left_out = []
    if not gates:
        detection = detect(repo)
        policy = replace(policy, gate=detection.gates, workspace=detection.workspace)
        left_out = detection.left_out
        choices += [f"chose the gate {choice.description}" for choice in detection.choices]
        if unread := sorted({glob for gate in policy.gate for glob in gate.left_out}):
            choices.append(f"left out of `inputs`, as no test seems to read them: {some(unread)}")
        if detection.workspace.setup:
            where = "which runs in workspaces and not in the primary checkout"
            choices.append(f"chose the setup `{detection.workspace.setup}`, {where}")
    guarded = ci_files.guarding(policy.guarded, ci_files.in_checkout(repo))
    policy = replace(policy, guarded=guarded)
    policy, about_the_root = workspace_root.choose(repo, policy)
    choices += about_the_root
    branch = trunk.name
    if not trunk.tips and caller.branch:
        branch = caller.branch
    if branch not in policy.protected:
        policy.protected.insert(0, branch)
    content = project_files.policy_text(policy).encode()
    parse(content, "The gates given")
    if branch != trunk.name:  # else no rule would find it once the policy is only in commits
        repo.set_config("decapod.trunk", branch)
    return NewPolicy(content, choices, left_out)
