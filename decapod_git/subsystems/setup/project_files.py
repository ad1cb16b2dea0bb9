"""The text of the files that `init` puts into a project."""

import re
from collections.abc import Sequence
from typing import Any

from msgspec import to_builtins

from decapod_git.errors import BadInput
from decapod_git.subsystems.policy.model import POLICY_FILE, Gate, Policy, WorkspacePolicy

_README = """\
# .decapod

This repository uses `git decapod`. Tasks and proofs live under `refs/decapod/*`.
Only proven work reaches the trunk.

| Path | What it is |
|---|---|
| `config.toml` | The policy: protected branches, and the gates that prove a change. The trunk's copy is in force. |
| `OVERRIDE.md` | This project's own guidance for agents. |
| `workspaces/` | The agents' worktrees. Not tracked. |

In a new clone, run `git decapod init` to get the hooks. `git decapod status` says what to do next.
A change to this folder, or to what the tests promise, waits for a person to run `git decapod approve`.
"""
_OVERRIDE = """\
# Project overrides

<!--
Write here what agents must know about this project that its code does not say: conventions, limits, things to ask
about first. Nothing in this file can switch off a gate; gates are set in config.toml.

A `key: value` line under a heading such as `## Testing` sets a standard (`git decapod standards resolve`).
Text under a heading such as `### methodology/TESTING.md` is added to that document (`git decapod docs list`).
-->
"""
_AGENTS = """\
## Working in this repository

Work here is proven with `git decapod`. Commands end by naming the next steps; add `--json` to parse them.

1. `git decapod status` shows what is ready. `git decapod todo add "title"` adds a task.
2. `git decapod start` claims a task and prints its worktree. Edit and commit only there.
3. `git decapod done` runs the tests on your commit. The task is verified only if they pass.
4. Do the step that it offers: `git decapod land`, or `git decapod workspace publish`.

Record what is decided with `git decapod federation add`, and what you learned with `done --lesson`.
Never weaken a test, edit `.decapod/` or skip a hook to get a pass. If you are stuck, run
`git decapod todo escalate ID --reason "why"`. `git decapod context PATH --query "question"` gives the rules that apply.
"""
_BEGIN, _END = b"<!-- git-decapod:begin -->", b"<!-- git-decapod:end -->"

WHOLE_FILES = {
    ".decapod/README.md": _README,
    ".decapod/OVERRIDE.md": _OVERRIDE,
    ".decapod/.gitignore": "/workspaces/\n",
}
BLOCKS = {"AGENTS.md": _AGENTS, "CLAUDE.md": "Follow the instructions in @AGENTS.md\n"}
OWN_FILES = (POLICY_FILE, *WHOLE_FILES, *BLOCKS)


def appended(content: bytes, text: bytes) -> bytes:
    """After a blank line, and with the file's own line ends."""
    newline = b"\r\n" if b"\r\n" in content else b"\n"
    gap = b"" if not content else newline if content.endswith(b"\n") else newline * 2
    return content + gap + text.replace(b"\n", newline)


def with_block(name: str, content: bytes) -> bytes:
    """The file with our marked block in it. Every other byte stays as it is."""
    if b"\0" in content:
        raise BadInput(
            "bad_file",
            f"{name} is not UTF-8 text, so nothing can be added to it. Save it as UTF-8.",
        )
    block = b"%b\n%b%b" % (_BEGIN, BLOCKS[name].encode(), _END)
    marks = list(re.finditer(re.escape(_BEGIN) + b"|" + re.escape(_END), content, re.IGNORECASE))
    if not marks:
        return (
            content
            if name == "CLAUDE.md" and b"@AGENTS.md" in content
            else appended(content, block + b"\n")
        )
    if [mark[0].lower() for mark in marks] != [_BEGIN, _END]:
        raise BadInput(
            "bad_file",
            f"{name} must have {_BEGIN.decode()} and then {_END.decode()} once each, or neither.",
        )
    block = block.replace(b"\n", b"\r\n") if b"\r\n" in content else block
    return content[: marks[0].start()] + block + content[marks[1].end() :]


def _toml(fields: dict[str, Any]) -> str:
    import tomlkit

    def readable(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: readable(item) for key, item in value.items()}
        if isinstance(value, list) and value and isinstance(value[0], dict):
            return [readable(item) for item in value]
        if isinstance(value, list):
            (array := tomlkit.array()).extend(value)
            return array.multiline(len(str(value)) > 100)
        is_quoting = (
            isinstance(value, str) and '"' in value and "'" not in value and value.isprintable()
        )
        return tomlkit.string(value, literal=True) if is_quoting else value

    return tomlkit.dumps(readable(to_builtins(fields)))


def gate_tables(gates: Sequence[Gate]) -> str:
    return _toml({"gate": list(gates)})


def policy_text(policy: Policy) -> str:
    fields = {
        key: getattr(policy, key) for key in ("protected", "unproven", "guarded", "lease", "land")
    }
    if policy.workspace != WorkspacePolicy():
        fields["workspace"] = policy.workspace
    example = "# No test command was found. Nothing can be verified without one:\n"
    example += '# [[gate]]\n# name = "tests"\n# run = "make test"\n'
    heading = "# The policy of git decapod. The copy on the trunk is the one in force."
    return "\n".join([heading, _toml(fields), gate_tables(policy.gate) if policy.gate else example])
