"""Whether a Python gate runs on the dependencies that the commit declares."""

import re

from decapod_git.commands.setup.checks.finding import Finding
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.policy.model import POLICY_FILE, Gate, Policy
from decapod_git.subsystems.setup import detect, project_files
from decapod_git.subsystems.setup.projects import Found
from decapod_git.subsystems.setup.runners.python import venv
from decapod_git.text import one_line, some

_PRIMARYS = re.compile(r"\$\{?DECAPOD_PRIMARY\}?/(?:[^\s:\"']*/)?\.?venv(?=/bin)")
_FROZEN = (
    "`setup` has `uv sync --frozen`, which takes a uv.lock that no longer matches pyproject.toml. "
    f"In {POLICY_FILE}, put `--locked` in place of `--frozen`."
)


def _declaring(clone: Clone) -> dict[str | None, Found]:
    """The Python projects that declare an environment, by their gates' `dir`."""
    choices = detect.detect(clone.repo, clone.trunk.rules.commit).choices
    return {
        choice.gate.dir: choice.found
        for choice in choices
        if choice.found.ecosystem == "Python" and not _PRIMARYS.search(choice.gate.run)
    }


def _lines_for(gate: Gate, found: Found) -> str:
    own = f"$PWD/{venv.folder(found.detected.setup_in)}"
    commands = {"run": gate.run, "select": gate.select}
    keys = {key: _PRIMARYS.sub(own, command) for key, command in commands.items() if command}
    return f'In the gate "{one_line(gate.name)}":\n{project_files.toml_lines(keys)}'


def _warning(policy: Policy, gates: list[Gate], declaring: dict[str | None, Found]) -> str:
    setup = detect.workspace_for([declaring[gate.dir] for gate in gates]).setup
    if policy.workspace.setup:
        setup = f"({policy.workspace.setup}) && {setup}"
    parts = [
        "A change to the dependencies would be verified on the primary checkout's old "
        f"environment, by {some([gate.name for gate in gates])}. "
        f"In {POLICY_FILE}, put these in place of the keys with the same names.\n",
        *(_lines_for(gate, declaring[gate.dir]) for gate in gates),
        f"Under [workspace]:\n{project_files.toml_lines({'setup': setup})}",
    ]
    return "".join(parts).rstrip()


def check(clone: Clone) -> Finding:
    policy = clone.trunk.rules.policy
    warnings = []
    if re.search(r"\buv sync\b[^&;|]* --frozen", policy.workspace.setup or ""):
        warnings.append(_FROZEN)
    if gates := [gate for gate in policy.gate if _PRIMARYS.search(gate.run)]:
        declaring = _declaring(clone)
        if gates := [gate for gate in gates if gate.dir in declaring]:
            warnings.append(_warning(policy, gates, declaring))
    if warnings:
        return Finding("python", True, "a gate may run on old dependencies", warnings=warnings)
    return Finding("python", True, "no gate is known to run on old dependencies")
