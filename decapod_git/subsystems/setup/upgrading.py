"""What the files that an earlier release's `init` wrote now lack, and how to add it."""

import re
from typing import Any

from decapod_git.git.repo import Repo
from decapod_git.subsystems.policy.model import OWN_OUTPUT, POLICY_FILE, Gate
from decapod_git.subsystems.policy.trunk import Rules
from decapod_git.subsystems.setup import project_files
from decapod_git.subsystems.setup.detect import Choice, detect
from decapod_git.subsystems.setup.runners.project import JUNIT_REPORT
from decapod_git.subsystems.setup.runners.python import pytest_gate
from decapod_git.text import one_line

# With a path among its arguments, adding files would not narrow the run.
_ENDS_WITH_PYTEST = r"(^|[ /])pytest( -[\w=./:-]+)*\Z"
_OLD_BLOCK = (
    "The block in AGENTS.md does not tell agents to give a task a kind. "
    "To renew it, run `git decapod init` in a task's workspace, and land that."
)


def _for_pytest(gate: Gate) -> dict[str, str]:
    command = gate.run
    if gate.junit is None:
        command += f" --junitxml={JUNIT_REPORT}"
    return {"select": pytest_gate.selection(command)}


def keys_towards(gate: Gate, wanted: Gate) -> dict[str, Any]:
    """What makes a gate do as the one that `init` would write now. Its own pins stay."""
    pinned = list(dict.fromkeys([*gate.pinned, *wanted.pinned]))
    keys = {"run": wanted.run, "pinned": pinned, "junit": wanted.junit, "select": wanted.select}
    return {key: value for key, value in keys.items() if value and value != getattr(gate, key)}


def _missing_keys(gate: Gate, choices: list[Choice]) -> dict[str, Any]:
    """As few as will do: `select` keeps the gate's proofs, and `run` and `junit` do not."""
    if gate.select:
        return {}
    if re.search(_ENDS_WITH_PYTEST, gate.run):
        return _for_pytest(gate)
    in_its_folder = [choice for choice in choices if choice.gate.dir == gate.dir]
    alike = [choice for choice in in_its_folder if choice.found.detected.bare_run == gate.run]
    if gate.junit or not alike:
        return {}
    wanted = alike[0].gate
    if wanted.select and wanted.junit != OWN_OUTPUT:
        return {"select": wanted.select}
    return keys_towards(gate, wanted)


def _lines_for(gate: Gate, keys: dict[str, Any]) -> str:
    # Not at the gate's end, where they could fall into its [gate.env].
    where = f'Under `name = "{one_line(gate.name)}"`'
    if "run" in keys or "pinned" in keys:
        where += ", in place of any keys with these names"
    return f"{where}:\n{project_files.toml_lines(keys)}"


def _policy_advice(repo: Repo, rules: Rules) -> str | None:
    policy = rules.policy
    choices = []
    # Detection reads the whole tree, and only a gate with neither key is compared with it.
    if any(not gate.select and not gate.junit for gate in policy.required_gates):
        choices = detect(repo, rules.commit).choices
    parts = []
    for gate in policy.required_gates:
        if keys := _missing_keys(gate, choices):
            parts.append(_lines_for(gate, keys))
    if not parts:
        return None
    if policy.upgrade_if_older_than is None:
        parts.insert(
            0, f"At the top of the file:\n{project_files.toml_lines(project_files.NEEDS_RELEASE)}"
        )
    heading = f"To have changes graded test by test, add these lines to {POLICY_FILE}.\n"
    return "".join([heading, *parts]).rstrip()


def advice(repo: Repo, rules: Rules) -> list[str]:
    """Paragraphs for `doctor`, about the trunk's policy and its AGENTS.md."""
    if not rules.exists or rules.problem:
        return []
    found = []
    if lines := _policy_advice(repo, rules):
        found.append(lines)
    if rules.commit:
        agents = repo.objects.read(f"{rules.commit}:AGENTS.md") or b""
        if project_files.has_an_old_block(agents):
            found.append(_OLD_BLOCK)
    return found
