"""A criterion's command as a gate, which finds the programs that the project installs."""

import re
import shutil

from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.policy.model import Policy

# Each folder of programs, and what shows in a policy's commands that the checkout will have it.
_PROGRAM_FOLDERS = {
    ".venv/bin": r"(?<![\w/])\.venv(?![\w-])|\$PWD/\.venv/|\buv (run|sync)\b",
    "node_modules/.bin": r"\b(npm|pnpm|yarn|bun)\b",
}
_PYTHONPATH = r'\bPYTHONPATH="[^"]*"'


def _gates_at_the_top(policy: Policy) -> str:
    return "\n".join(gate.run for gate in policy.required_gates if gate.dir is None)


def _program_folders(policy: Policy) -> list[str]:
    commands = _gates_at_the_top(policy)
    return [folder for folder, sign in _PROGRAM_FOLDERS.items() if re.search(sign, commands)]


def as_gate(policy: Policy, command: str) -> str:
    """The command, with the search paths that the policy's own gates have."""
    folders = _program_folders(policy)
    if not folders:
        return command
    first = ":".join(f"$PWD/{folder}" for folder in folders)
    settings = [f'PATH="{first}:$PATH"']
    if python_path := re.search(_PYTHONPATH, _gates_at_the_top(policy)):
        settings.append(python_path[0])
    # Exported, so that they hold for each part of `a && b`.
    return f"export {' '.join(settings)}; {command}"


def looks_runnable(clone: Clone, command: str) -> bool:
    words = [word for word in command.split() if "=" not in word]
    if not words:
        return False
    program = words[0]
    if "/" in program or program in ("!", "cd") or shutil.which(program):
        return True
    policy = clone.trunk.rules.policy
    if program in _gates_at_the_top(policy).split():
        return True
    return any((clone.repo.path / folder / program).exists() for folder in _program_folders(policy))
