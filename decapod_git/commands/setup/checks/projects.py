"""Whether the policy's gates cover every project in the tree."""

from collections.abc import Sequence

from msgspec.structs import replace

from decapod_git import globs
from decapod_git.commands.setup.checks.advised import Advised
from decapod_git.commands.setup.checks.finding import Finding
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.policy.model import POLICY_FILE, Gate, Policy
from decapod_git.subsystems.proof.change import Change
from decapod_git.subsystems.setup import detect, project_files, source_files, ungated, upgrading
from decapod_git.subsystems.setup.detect import Choice
from decapod_git.subsystems.setup.runners import npm_workspace
from decapod_git.subsystems.setup.runners.project import Project, is_within
from decapod_git.subsystems.setup.runners.tree import Tree
from decapod_git.text import count, some

_NAME = "projects"


def _choice_for(path: str, choices: Sequence[Choice]) -> Choice | None:
    """The innermost project that the file may belong to."""
    ecosystem = source_files.ecosystem_of(path)
    fitting = []
    for choice in choices:
        is_its_kind = choice.found.ecosystem in (None, ecosystem)
        if is_its_kind and is_within(path, choice.found.project.dir):
            fitting.append(choice)
    return max(fitting, key=lambda choice: len(choice.gate.dir or ""), default=None)


def _lacking(policy: Policy, wanted: Sequence[Choice | None]) -> list[Choice]:
    present = {(gate.dir, gate.run) for gate in policy.required_gates}
    by_command = {(choice.gate.dir, choice.gate.run): choice for choice in wanted if choice}
    return [choice for command, choice in by_command.items() if command not in present]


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
            setup = f"({needed.setup}) && {detect.in_a_subshell(setup)}"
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


def _unpinned_members(change: Change, gates: Sequence[Gate]) -> list[str]:
    """Release 0.1 pinned only the top package.json, so a member can switch its own tests off."""
    if not any(gate.dir is None and "package.json" in gate.pinned for gate in gates):
        return []
    pinned = [glob for gate in gates for glob in gate.pinned if "package.json" in glob]
    workspace, _ = npm_workspace.locate(Project(Tree(change.repo, change.commit)))
    members = [one.project for one in workspace.members if one.test_script]
    manifests = [member.from_top("package.json") for member in members]
    return [name for name in manifests if not globs.matches_any(pinned, name)]


def check(clone: Clone, advised: Advised) -> Finding:
    rules = clone.trunk.rules
    commit = rules.commit or clone.repo.commit_of("HEAD")
    if not rules.exists or rules.problem or commit is None:
        return Finding(_NAME, True, "there is no policy and commit to compare")
    change = Change(clone, commit, None)
    paths = ungated.among(change, rules.policy.required_gates)
    unpinned = _unpinned_members(change, rules.policy.required_gates)
    detail = "every source file falls under a gate"
    if not paths and not unpinned:
        return Finding(_NAME, True, detail)
    if paths:
        detail = f"no gate covers {count(len(paths), 'source file')}"
    warnings = detect.untested_sentences(paths)
    if unpinned:
        warnings.append(
            f"No gate pins these, so a change could switch their tests off: {some(unpinned)}."
        )
    choices = detect.detect(clone.repo, commit).choices
    wanted = [_choice_for(path, choices) for path in paths]
    wanted += [one for one in choices if one.found.project.from_top("package.json") in unpinned]
    if lacking := _lacking(rules.policy, wanted):
        warnings.append(_lines_to_add(advised, lacking))
    return Finding(_NAME, True, detail, [], warnings)
