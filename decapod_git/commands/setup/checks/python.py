"""Whether a Python gate runs on the dependencies that the commit declares."""

import re

from decapod_git.commands.setup.checks.advised import Advised
from decapod_git.commands.setup.checks.finding import Finding
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.policy.model import POLICY_FILE, Gate
from decapod_git.subsystems.setup import detect
from decapod_git.subsystems.setup.projects import Found
from decapod_git.subsystems.setup.runners.python import venv
from decapod_git.text import some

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


def _on_its_own_venv(gate: Gate, found: Found) -> dict[str, str]:
    own = f"$PWD/{venv.folder(found.detected.setup_in)}"
    commands = {"run": gate.run, "select": gate.select}
    return {key: _PRIMARYS.sub(own, command) for key, command in commands.items() if command}


def _warning(advised: Advised, gates: list[Gate], declaring: dict[str | None, Found]) -> str:
    setup = detect.workspace_for([declaring[gate.dir] for gate in gates]).setup
    if present := advised.policy.workspace.setup:
        setup = f"{detect.in_a_subshell(present)} && {setup}"
    parts = [
        "A change to the dependencies would be verified on the primary checkout's old "
        f"environment, by {some([gate.name for gate in gates])}. "
        f"In a task's workspace, put these lines in {POLICY_FILE}.\n"
    ]
    for gate in gates:
        parts.append(advised.in_gate(gate, _on_its_own_venv(gate, declaring[gate.dir])))
    parts.append(advised.in_workspace({"setup": setup}))
    return "".join(parts).rstrip()


def check(clone: Clone, advised: Advised) -> Finding:
    policy = advised.policy
    warnings = []
    if re.search(r"\buv sync\b[^&;|]* --frozen", policy.workspace.setup or ""):
        warnings.append(_FROZEN)
    if gates := [gate for gate in policy.gate if _PRIMARYS.search(gate.run)]:
        declaring = _declaring(clone)
        if gates := [gate for gate in gates if gate.dir in declaring]:
            warnings.append(_warning(advised, gates, declaring))
    if warnings:
        return Finding("python", True, "a gate may run on old dependencies", warnings=warnings)
    return Finding("python", True, "no gate is known to run on old dependencies")
