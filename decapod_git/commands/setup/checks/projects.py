"""Whether the policy's gates cover every project in the tree."""

from collections.abc import Sequence

from msgspec.structs import replace

from decapod_git.commands.setup.checks.advised import Advised
from decapod_git.commands.setup.checks.finding import Finding
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.policy.model import POLICY_FILE, Gate, Policy
from decapod_git.subsystems.proof.change import Change
from decapod_git.subsystems.setup import detect, project_files, source_files, ungated, upgrading
from decapod_git.subsystems.setup.detect import Choice
from decapod_git.subsystems.setup.runners.project import is_within
from decapod_git.text import count

_NAME = "projects"


def _choice_for(path: str, choices: Sequence[Choice]) -> Choice | None:
    """The innermost project that the file may belong to."""
    fitting = []
    for choice in choices:
        is_its_kind = choice.found.ecosystem in (None, source_files.ecosystem_of(path))
        if is_its_kind and is_within(path, choice.found.project.dir):
            fitting.append(choice)
    return max(fitting, key=lambda choice: len(choice.gate.dir or ""), default=None)


def _lacking(policy: Policy, paths: Sequence[str], choices: Sequence[Choice]) -> list[Choice]:
    present = [(gate.dir, gate.run) for gate in policy.required_gates]
    lacking = []
    for path in paths:
        choice = _choice_for(path, choices)
        if choice and choice not in lacking and (choice.gate.dir, choice.gate.run) not in present:
            lacking.append(choice)
    return lacking


def _workspace_keys(policy: Policy, lacking: Sequence[Choice]) -> dict[str, object]:
    """The keys of [workspace] that would have to change."""
    setup = policy.workspace.setup
    keep = list(policy.workspace.keep)
    for choice in lacking:
        needed = detect.workspace_for([choice.found])
        keep += [glob for glob in needed.keep if glob not in keep]
        if needed.setup and not setup:
            setup = f"({needed.setup})"
        elif needed.setup and setup and needed.setup not in setup:
            setup = f"({needed.setup}) && {{ {setup}; }}"
    keys: dict[str, object] = {}
    if setup != policy.workspace.setup:
        keys["setup"] = setup
    if keep != policy.workspace.keep:
        keys["keep"] = keep
    return keys


def _narrower_gate(policy: Policy, choice: Choice) -> Gate | None:
    """The project's gate as an earlier release wrote it. A second would run its tests twice."""
    for gate in policy.required_gates:
        if gate.dir == choice.gate.dir and gate.run == choice.found.detected.bare_run:
            return gate
    return None


def _lines_to_add(advised: Advised, lacking: Sequence[Choice]) -> str:
    policy = advised.policy
    parts = [f"In a task's workspace, add these lines to {POLICY_FILE}.\n"]
    if policy.upgrade_if_older_than is None:
        parts.append(advised.at_the_top(project_files.NEEDS_RELEASE))
    if keys := _workspace_keys(policy, lacking):
        parts.append(advised.in_workspace(keys))
    gates: list[Gate] = []
    for choice in lacking:
        if narrower := _narrower_gate(policy, choice):
            parts.append(advised.in_gate(narrower, upgrading.keys_towards(narrower, choice.gate)))
        else:
            taken = [gate.name for gate in (*policy.gate, *gates)]
            gates.append(replace(choice.gate, name=detect.free_name(choice.found, taken)))
    if gates:
        parts.append(advised.at_the_end(gates))
    return "".join(parts).rstrip()


def check(clone: Clone, advised: Advised) -> Finding:
    rules = clone.trunk.rules
    commit = rules.commit or clone.repo.commit_of("HEAD")
    if not rules.exists or rules.problem or commit is None:
        return Finding(_NAME, True, "there is no policy and commit to compare")
    paths = ungated.among(Change(clone, commit, None), rules.policy.required_gates)
    if not paths:
        return Finding(_NAME, True, "every source file falls under a gate")
    warnings = detect.untested_sentences(paths)
    if lacking := _lacking(rules.policy, paths, detect.detect(clone.repo, commit).choices):
        warnings.append(_lines_to_add(advised, lacking))
    return Finding(_NAME, True, f"no gate covers {count(len(paths), 'source file')}", [], warnings)
