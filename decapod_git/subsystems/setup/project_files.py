"""The text of the files that `init` puts into a project."""

import re
from collections.abc import Sequence
from typing import Any

from msgspec import to_builtins

from decapod_git.errors import BadInput
from decapod_git.subsystems.policy.model import (
    OWN_OUTPUT,
    POLICY_FILE,
    Gate,
    Policy,
    WorkspacePolicy,
)

# Each paragraph and item is one line of at most 80 columns, so no formatter wants to wrap it anew.
# How prettier indents a list depends on its version and settings, so it is told to keep off.
_README = """\
# .decapod

<!-- prettier-ignore-start -->

This repository uses `git decapod`. Only proven work reaches the trunk.

- `config.toml` is the policy: protected branches, and the gates to pass.
- The trunk's copy of the policy is the one in force.
- `OVERRIDE.md` is this project's own guidance for agents.
- Tasks and proofs live under `refs/decapod/*`.
- `git decapod workspace list` shows the agents' worktrees, which are untracked.

In a new clone, run `git decapod init` to get the hooks.

`git decapod status` says what to do next.

These wait for a person to run `git decapod approve`:

- a change to this folder
- a change to what the tests promise

<!-- prettier-ignore-end -->
"""
_OVERRIDE = """\
# Project overrides

<!--
Write here what agents must know about this project that its code does not say:
conventions, limits, things to ask about first. Nothing in this file can switch
off a gate; gates are set in config.toml.

A `key: value` line under a heading such as `## Testing` sets a standard
(`git decapod standards resolve`).
Text under a heading such as `### methodology/TESTING.md` is added to that
document (`git decapod docs list`).
-->
"""
_AGENTS = """\
## Working in this repository

<!-- prettier-ignore-start -->

Work here is proven with `git decapod`. Commands end by naming the next steps.

1. `git decapod status` shows what is ready. Add `--json` to parse any answer.
2. `git decapod start` claims a task and prints its worktree. Work only there.
3. For new work, that is `git decapod start --title "title" --kind KIND`.
4. `git decapod done` tests your commit, and verifies the task if it passes.
5. Do the step that it offers: `land`, or `workspace publish`.

Along the way:

- Give every task a kind: `--kind fix|feature|refactor|chore`.
- A fix or a feature needs a test that fails without it and passes with it.
- Work on docs alone is a `chore`.
- If the tests outlast your shell, run `done --detach`, and then `wait`.
- Record what is decided with `git decapod federation add`.
- Record what you learned with `done --lesson`.
- Never weaken a test, edit `.decapod/` or skip a hook to get a pass.
- If you are stuck, run `git decapod todo escalate ID --reason "why"`.
- `git decapod context PATH --query "question"` gives the rules that apply.

<!-- prettier-ignore-end -->
"""
_POLICY_HEADING = "# The policy of git decapod. The copy on the trunk is the one in force."
_EXAMPLE_GATE = """\
# No test command was found. Nothing can be verified without one:
# [[gate]]
# name = "tests"
# run = "make test"
"""
_BEGIN = b"<!-- git-decapod:begin -->"
_END = b"<!-- git-decapod:end -->"
# The SHA-256 of the block that release 0.1 wrote into AGENTS.md.
_RELEASED_BLOCK = "ed4a1dca4a73a3edcf5ab1ba8553308aa1bf1863c662549b30c37803a091302e"
_MOST_ONE_LINE_ARRAY = 100

# An earlier release stops at the first key that it does not know, and names it in its error.
NEEDS_RELEASE = {"upgrade_if_older_than": "0.2"}
WHOLE_FILES = {
    ".decapod/README.md": _README,
    ".decapod/OVERRIDE.md": _OVERRIDE,
    ".decapod/.gitignore": "/workspaces/\n",
}
BLOCKS = {"AGENTS.md": _AGENTS, "CLAUDE.md": "Follow the instructions in @AGENTS.md\n"}
OWN_FILES = (POLICY_FILE, *WHOLE_FILES, *BLOCKS)


def _line_end(content: bytes) -> bytes:
    return b"\r\n" if b"\r\n" in content else b"\n"


def appended(content: bytes, text: bytes) -> bytes:
    """The content with the text added after a blank line, in the file's own line ends."""
    if not content:
        return text
    newline = _line_end(content)
    if not content.endswith(b"\n"):
        content += newline
    return content + newline + text.replace(b"\n", newline)


def with_block(name: str, content: bytes) -> bytes:
    """The file with our marked block in it. Every other byte stays as it is."""
    if b"\0" in content:
        message = f"{name} is not UTF-8 text, so nothing can be added to it. Save it as UTF-8."
        raise BadInput("bad_file", message)
    # Without the blank lines, a gate that runs `prettier --check` would fail.
    block = _BEGIN + b"\n\n" + BLOCKS[name].encode() + b"\n" + _END
    either_mark = re.escape(_BEGIN) + b"|" + re.escape(_END)
    marks = list(re.finditer(either_mark, content, re.IGNORECASE))
    if not marks:
        if name == "CLAUDE.md" and b"@AGENTS.md" in content:
            return content
        # markdownlint wants a file to begin with a heading.
        return appended(content or b"# Notes for agents\n", block + b"\n")
    if [mark[0].lower() for mark in marks] != [_BEGIN, _END]:
        raise BadInput(
            "bad_file",
            f"{name} must have {_BEGIN.decode()} and then {_END.decode()} once each, or neither.",
        )
    begin, end = marks
    block = block.replace(b"\n", _line_end(content))
    return content[: begin.start()] + block + content[end.end() :]


def _block_in(content: bytes) -> bytes:
    between_the_marks = re.escape(_BEGIN) + b"(.*?)" + re.escape(_END)
    found = re.search(between_the_marks, content, re.IGNORECASE | re.DOTALL)
    if found is None:
        return b""
    return found[1].replace(b"\r\n", b"\n").strip()


def loses_text(present: bytes, new: bytes, committed: bytes) -> bool:
    """Whether `new` replaces a block that is neither committed nor one that `init` wrote."""
    import hashlib

    block = _block_in(present)
    if block in (b"", _block_in(new), _block_in(committed)):
        return False
    return hashlib.sha256(block).hexdigest() != _RELEASED_BLOCK


def has_an_old_block(agents_file: bytes) -> bool:
    """Whether our block in AGENTS.md is from before tasks had kinds."""
    after_begin = agents_file.lower().partition(_BEGIN)[2]
    block, end, _ = after_begin.partition(_END)
    return bool(end) and b"--kind" not in block


def with_guarded(content: bytes, guarded: list[str], more: list[str]) -> bytes:
    """The policy with more globs in `guarded`. Its comments and line ends stay."""
    import tomlkit

    document = tomlkit.parse(content.decode("utf-8-sig").replace("\r\n", "\n"))
    written: Any = next((document[key] for key in document if key.lower() == "guarded"), None)
    if written is None:
        document["guarded"] = _readable([*guarded, *more])
    else:
        written.extend(more)
    return tomlkit.dumps(document).encode().replace(b"\n", _line_end(content))


def toml_lines(fields: dict[str, Any]) -> str:
    import tomlkit

    return tomlkit.dumps(_readable(to_builtins(fields)))


def _readable(value: Any) -> Any:
    """The value with long arrays over several lines, and double quotes left unescaped."""
    import tomlkit

    if isinstance(value, dict):
        return {key: _readable(item) for key, item in value.items()}
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return [_readable(item) for item in value]
    if isinstance(value, list):
        array = tomlkit.array()
        array.extend(value)
        return array.multiline(len(str(value)) > _MOST_ONE_LINE_ARRAY)
    if isinstance(value, str) and '"' in value and "'" not in value and value.isprintable():
        return tomlkit.string(value, literal=True)
    return value


def gate_tables(gates: Sequence[Gate]) -> str:
    return toml_lines({"gate": list(gates)})


def _needs_this_release(gate: Gate) -> bool:
    """Release 0.1 takes `junit` for the name of one file, and has no `!` in `inputs`."""
    if gate.left_out:
        return True
    return bool(gate.select or gate.dir or gate.junit == OWN_OUTPUT or "*" in (gate.junit or ""))


def policy_text(policy: Policy) -> str:
    """The policy file that `init` writes."""
    keys = ["protected", "unproven", "guarded", "lease", "land"]
    if policy.workspace != WorkspacePolicy():
        keys.append("workspace")
    settings = toml_lines({key: getattr(policy, key) for key in keys})
    has_new_gate = any(map(_needs_this_release, policy.gate))
    if has_new_gate or policy.workspace.root:
        settings = toml_lines(NEEDS_RELEASE) + settings
    gates = gate_tables(policy.gate) if policy.gate else _EXAMPLE_GATE
    return "\n".join([_POLICY_HEADING, settings, gates])
