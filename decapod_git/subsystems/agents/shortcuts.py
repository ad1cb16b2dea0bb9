"""Seeing that a shell command would go round the gates.

The command is parsed, so that text which only mentions a way round passes.
"""

import os
import re
import shlex
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

from decapod_git.subsystems.agents import bash, git_arguments, objections

if TYPE_CHECKING:
    from tree_sitter import Node

# Programs that run the command given in their arguments.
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
RUNNERS = {*_WRAPPERS, *_SHELLS, "eval"}
_OURS = {"decapod", "git-decapod"}
_FILE_CHANGERS = {"rm", "mv", "chmod", "unlink", "truncate", "tee"}
# A wrapper's own arguments end at the first of these. The last three only mention what follows.
_WRAPPED = {*_OURS, *_SHELLS, *_FILE_CHANGERS, "git", "python", "python3", "grep", "rg", "echo"}
_HOOK_PATHS = r"\.git/(hooks/?$|config$|hooks/(\*|pre-[a-z-]+$|reference-)|decapod)"
# How many shells within shells are followed.
_MOST_DEPTH = 5
# shlex takes too long over a longer word.
_MOST_WORD = 10_000


def objection(script: str, depth: int = 0) -> str | None:
    """Why the command may not run, with the honest next step."""
    if depth > _MOST_DEPTH or not re.search("(?i)git|decapod", script):
        return None
    waiting = [bash.parsed(script)]
    while waiting:
        node = waiting.pop()
        if found := _of_node(node, depth):
            return found
        waiting += node.children
    return None


def _first(found: Iterable[str | None]) -> str | None:
    return next(filter(None, found), None)


def _word(node: "Node") -> str:
    """The node's text without the shell's quotes."""
    text = bash.text(node)
    if len(text) >= _MOST_WORD:
        return text.strip("\"'")
    try:
        return " ".join(shlex.split(text))
    except ValueError:
        return text


def _of_node(node: "Node", depth: int) -> str | None:
    if node.type == "variable_assignment":
        return _of_assignment(_word(node))
    if node.type == "declaration_command":  # such as export
        return _first(_of_assignment(_word(child)) for child in node.children)
    if node.type == "file_redirect" and ">" in bash.text(node):
        if target := node.child_by_field_name("destination"):
            return _of_changing(_word(target))
    elif node.type == "command" and (name := node.child_by_field_name("name")):
        statement = bash.statement_of(node)
        words = [_word(part) for part in (name, *bash.arguments(node, statement))]
        return _of_command(words, bash.text_around(node), depth)
    return None


def _of_assignment(word: str) -> str | None:
    name, _, value = word.partition("=")
    if name == "DECAPOD_OVERRIDE" and value:
        return objections.OVERRIDE
    if word in ("HUSKY=0", "LEFTHOOK=0"):
        return objections.HOOKS
    if name == "SKIP" and "decapod" in value:  # the pre-commit framework's switch
        return objections.HOOKS
    if name.startswith("GIT_CONFIG_") and re.search(git_arguments.HOOK_SETTING, value):
        return objections.HOOKS
    return None


def _of_changing(path: str) -> str | None:
    if re.search(r"\.git/refs/decapod\b", path):
        return objections.REFS
    if re.search(_HOOK_PATHS, path):
        return objections.HOOKS
    return None


def _of_command(words: Sequence[str], statement: str, depth: int) -> str | None:
    program = os.path.basename(words[0])
    args = list(words[1:])
    if program in _WRAPPERS:
        return _of_wrapper(args, statement, depth)
    if program == "eval":
        return objection(" ".join(args), depth + 1)
    if program in _SHELLS:
        return objection(_script_of_shell(args, statement), depth + 1)
    if program == "git":
        return git_arguments.objection_to_git(args, statement)
    if program in _OURS:
        return git_arguments.objection_to_decapod(args)
    if program.startswith("python") and args[:2] == ["-m", "decapod_git"]:
        return git_arguments.objection_to_decapod(args[2:])
    return _first(_of_changing(path) for path in _paths_changed(program, args))


def _of_wrapper(args: Sequence[str], statement: str, depth: int) -> str | None:
    for index, arg in enumerate(args):
        if os.path.basename(arg) in _WRAPPED:
            return _of_command(args[index:], statement, depth)
        if found := _of_assignment(arg):
            return found
    return None


def _script_of_shell(args: Sequence[str], statement: str) -> str:
    """What a shell is given to run, as far as the statement shows it."""
    for option, value in pairwise(args):
        if re.fullmatch(r"-\w*c", option):
            return value
    if not all(arg.startswith("-") for arg in args):  # it runs a file
        return ""
    if echoed := re.search(r"""(?:echo|<<<) *(["'])(.*)\1""", statement):
        return echoed[2]
    return statement.partition("\n")[2]  # a here-document


def _paths_changed(program: str, args: Sequence[str]) -> Sequence[str]:
    if program in _FILE_CHANGERS:
        return args
    if program in ("cp", "ln"):
        return args[-1:]
    if program == "sed" and any(arg.startswith("-i") for arg in args):
        return args[-1:]
    return []
