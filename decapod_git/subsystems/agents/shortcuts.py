"""Seeing that a shell command would go round the gates. It is parsed, so that text which only mentions a way passes."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

from decapod_git.command_line import PREFIXES, WITH_A_VALUE

if TYPE_CHECKING:
    from tree_sitter import Node

_ESCALATE = 'If you cannot, run `git decapod todo escalate ID --reason "why"`.'
_NO_VERIFY = (
    "Skipping the hooks is not allowed. Commit in your workspace (`git decapod start`), prove the work with "
    f"`git decapod done`, and push unfinished work to a wip/ branch. {_ESCALATE}"
)
_HOOKS = f"The git hooks must stay on. Do what a refusal says; `git decapod doctor` mends broken hooks. {_ESCALATE}"
_OVERRIDE = f"DECAPOD_OVERRIDE is for a person in an emergency. Fix the cause and run `git decapod done`. {_ESCALATE}"
_REFS = "refs/decapod/* changes only through the tool. Use `git decapod sync`, or `git decapod doctor` if it is damaged."
_APPROVE = (
    'Only a person may approve. Run `git decapod todo escalate ID --reason "what needs approving"`.'
)

_WRAPPERS = {
    "env",
    "sudo",
    "command",
    "exec",
    "time",
    "nohup",
    "nice",
    "timeout",
    "xargs",
    "setsid",
    "stdbuf",
    "uv",
    "uvx",
    "pipx",
    "poetry",
    "pixi",
    "pdm",
    "hatch",
    "conda",
    "direnv",
}
_SHELLS = {"sh", "bash", "zsh", "dash", "ksh", "script"}
_OURS = {"decapod", "git-decapod"}
_FILE_CHANGERS = {"rm", "mv", "chmod", "unlink", "truncate", "tee"}
_VALUED = {
    "--message",
    "--file",
    "--author",
    "--date",
    "--trailer",
    "--template",
    "--push-option",
    "--exec",
    "--fixup",
    "--squash",
}
_HOOK_SETTING = r"(?i)core\.hookspath|hook\.(decapod|pre-).*"
_MOST_DEPTH = 5


def objection(script: str, depth: int = 0) -> str | None:
    """Why the command may not run, with the honest next step."""
    if depth > _MOST_DEPTH or not re.search("(?i)git|decapod", script):
        return None
    import tree_sitter
    import tree_sitter_bash

    parser = tree_sitter.Parser(tree_sitter.Language(tree_sitter_bash.language()))
    waiting = [parser.parse(script.encode(errors="replace")).root_node]
    while waiting:
        waiting += (node := waiting.pop()).children
        if found := next(filter(None, _objections(node, depth)), None):
            return found
    return None


def _word(node: "Node") -> str:
    text = (node.text or b"").decode()
    try:
        return " ".join(shlex.split(text)) if len(text) < 10_000 else text.strip("\"'")
    except ValueError:
        return text


def _objections(node: "Node", depth: int) -> Iterator[str | None]:
    if node.type == "variable_assignment":
        yield _of_assignment(_word(node))
    elif node.type == "file_redirect" and b">" in (node.text or b""):
        yield from map(_of_path, map(_word, node.children_by_field_name("destination")[:1]))
    elif node.type == "command" and (name := node.child_by_field_name("name")):
        words = [_word(part) for part in (name, *node.children_by_field_name("argument"))]
        around = (
            node.parent
            if node.parent and node.parent.type in ("redirected_statement", "pipeline")
            else node
        )
        # The grammar gives the words after a redirection's target to the redirection.
        for redirect in around.children_by_field_name("redirect"):
            later = [
                *redirect.children_by_field_name("destination")[1:],
                *redirect.children_by_field_name("argument"),
            ]
            words += map(_word, later)
        yield _of_command(words, (around.text or b"").decode(), depth)
    elif node.type == "declaration_command":
        yield from (_of_assignment(_word(part)) for part in node.children)


def _of_assignment(word: str) -> str | None:
    name, _, value = word.partition("=")
    if name == "DECAPOD_OVERRIDE" and value:
        return _OVERRIDE
    if word in ("HUSKY=0", "LEFTHOOK=0") or (name == "SKIP" and "decapod" in value):
        return _HOOKS
    return _HOOKS if name.startswith("GIT_CONFIG_") and re.search(_HOOK_SETTING, value) else None


def _of_path(word: str) -> str | None:
    if re.search(r"\.git/refs/decapod\b", word):
        return _REFS
    return (
        _HOOKS
        if re.search(r"\.git/(hooks/?$|config$|hooks/(\*|pre-[a-z-]+$|reference-)|decapod)", word)
        else None
    )


def _of_command(words: Sequence[str], whole: str, depth: int) -> str | None:
    program = os.path.basename(words[0])
    if program in _WRAPPERS:
        known = (
            _OURS | _SHELLS | _FILE_CHANGERS | {"git", "python", "python3", "grep", "rg", "echo"}
        )
        start = next(
            (at for at, word in enumerate(words) if os.path.basename(word) in known), len(words)
        )
        return next(filter(None, map(_of_assignment, words[:start])), None) or (
            _of_command(words[start:], whole, depth) if words[start:] else None
        )
    if program == "eval":
        return objection(" ".join(words[1:]), depth + 1)
    if program in _SHELLS:
        given = next(
            (words[at + 1] for at, word in enumerate(words[:-1]) if re.fullmatch(r"-\w*c", word)),
            None,
        )
        if given is None and all(
            word.startswith("-") for word in words[1:]
        ):  # it reads its script from stdin
            echoed = re.search(r"""(?:echo|<<<) *(["'])(.*)\1""", whole)
            given = echoed[2] if echoed else whole.partition("\n")[2]
        return objection(given or "", depth + 1)
    if program in ("cp", "ln") or (
        program == "sed" and any(word.startswith("-i") for word in words)
    ):
        return _of_path(words[-1])
    if program in _FILE_CHANGERS:
        return next(filter(None, map(_of_path, words[1:])), None)
    if program in _OURS or (
        program.startswith("python") and list(words[1:3]) == ["-m", "decapod_git"]
    ):
        return _of_ours(words[1:] if program in _OURS else words[3:])
    return _of_git(words[1:], whole) if program == "git" else None


def _of_ours(args: Sequence[str]) -> str | None:
    plain = [arg for before, arg in pairwise(["", *args]) if before not in WITH_A_VALUE]
    words = [arg.lower().removeprefix("--op=").removeprefix("agents.") for arg in plain]
    words = [w for w in words if not w.startswith("-") and w not in (*PREFIXES, "agents", "rpc")]
    return (
        None
        if {"-h", "--help"} & set(args)
        else {"approve": _APPROVE, "uninstall": _HOOKS}.get("".join(words[:1]))
    )


def _of_git(args: Sequence[str], whole: str) -> str | None:
    rest = list(args)
    while rest and rest[0].startswith("-"):
        option = rest.pop(0)
        value = (
            rest.pop(0)
            if rest and option in ("-c", "-C", "--git-dir", "--work-tree", "--config-env")
            else ""
        )
        setting = (
            value if option in ("-c", "--config-env") else option.partition("--config-env=")[2]
        )
        if re.fullmatch(_HOOK_SETTING, setting.partition("=")[0]):
            return _HOOKS
    verb, rest = "".join(rest[:1]), rest[1:]
    plain = [arg for arg in rest if not arg.startswith("-")]
    match verb:
        case "decapod":
            return _of_ours(rest)
        case "config":
            at = next(
                (at for at, arg in enumerate(plain) if re.fullmatch(_HOOK_SETTING, arg)), None
            )
            reads = any(re.match("(--)?get", arg) for arg in rest)
            unsets = any(re.match("(--)?(unset|remove)", arg) for arg in rest)
            return _HOOKS if at is not None and not reads and (unsets or plain[at + 1 :]) else None
        case "update-ref" | "symbolic-ref":
            named = (
                whole
                if "--stdin" in rest or not plain
                else " ".join(arg for arg in plain if arg.startswith("refs/decapod"))
            )
            return (
                _REFS if "refs/decapod" in named and (verb == "update-ref" or plain[1:]) else None
            )
        case "push" | "fetch" | "pull":
            targets = [
                arg.lstrip("+").rpartition(":")[2] for arg in plain if ":" in arg or verb == "push"
            ]
            if (
                any(target.startswith(("refs/decapod", "refs/*")) for target in targets)
                or "--mirror" in rest
            ):
                return _REFS
    return (
        _NO_VERIFY
        if verb in ("commit", "push", "merge", "pull", "rebase", "am") and _skips_hooks(verb, rest)
        else None
    )


def _skips_hooks(verb: str, args: Sequence[str]) -> bool:
    """Git takes a long option by any unique beginning, and short ones in a cluster, which a value ends."""
    remaining = iter(args)
    for arg in remaining:
        if arg == "--":
            break
        if arg.startswith("--no-veri") and "--no-verify".startswith(arg):
            return True
        if verb == "commit" and re.match(r"-[aeiopqsvz]*n", arg):
            return True
        if arg in _VALUED or re.fullmatch(
            r"-[aeinopqsvz]*[mFCct]" if verb in ("commit", "merge") else "-o", arg
        ):
            next(remaining, None)
    return False
