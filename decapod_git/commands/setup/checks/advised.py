"""The policy as it will be once the lines that `doctor` has printed so far are in it."""

from typing import Any

from msgspec.structs import replace

from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.policy.model import Gate, Policy
from decapod_git.subsystems.setup import project_files
from decapod_git.text import one_line


class Advised:
    """Each check builds on the lines before its own, so that all can be followed in one edit."""

    def __init__(self, clone: Clone) -> None:
        self._clone = clone
        self._edited: Policy | None = None

    @property
    def policy(self) -> Policy:
        return self._edited or self._clone.trunk.rules.policy

    def at_the_top(self, keys: dict[str, Any]) -> str:
        self._edited = replace(self.policy, **keys)
        return f"At the top:\n{project_files.toml_lines(keys)}"

    def in_workspace(self, keys: dict[str, Any]) -> str:
        self._edited = replace(self.policy, workspace=replace(self.policy.workspace, **keys))
        lines = project_files.toml_lines(keys)
        return f"Under [workspace], in place of any keys with these names:\n{lines}"

    def in_gate(self, gate: Gate, keys: dict[str, Any]) -> str:
        gates = [replace(one, **keys) if one == gate else one for one in self.policy.gate]
        self._edited = replace(self.policy, gate=gates)
        lines = project_files.toml_lines(keys)
        # Not at the gate's end, where they could fall into its [gate.env].
        where = f'Under `name = "{one_line(gate.name)}"`'
        return f"{where}, in place of any keys with these names:\n{lines}"

    def at_the_end(self, gates: list[Gate]) -> str:
        self._edited = replace(self.policy, gate=[*self.policy.gate, *gates])
        return f"At the end:\n{project_files.gate_tables(gates)}"
