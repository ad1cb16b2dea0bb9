"""Finding the commits and pushes in a shell command, with where each would run and after what."""

import glob
import os
import re
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from decapod_git.subsystems.agents import bash, shortcuts

if TYPE_CHECKING:
    from tree_sitter import Node

# Marks a word whose value only the shell will know. No real argument can hold it.
UNKNOWN = "\0"
_IDENTITY = "DECAPOD_AGENT_ID"
# These change nothing that a later commit or push would hold.
_READERS = r"cat|date|echo|exit|grep|head|ls|printf|pwd|set|tail|true|wc"
_GIT_READERS = {"diff", "log", "ls-files", "push", "rev-parse", "show", "status"}
_GIT_LISTINGS = r"(branch|remote)( (--show-current|-a|-r|-v|-vv))*"
_PLAIN_VARIABLE = r"(?!GIT_|HOME$)\w+|GIT_(AUTHOR_\w+|COMMITTER_\w+|EDITOR|PAGER|TERMINAL_PROMPT)"
_PLAIN_SETTING = r"(?i)(user\.\w+|commit\.gpgsign|core\.editor)=.*"
_COMMIT_OR_PUSH = r"(?<![\w.-])git(?:\s+-\S+(?:\s+[^-\s]\S*)?)*\s+(commit|push)(?![\w-])"
_OWN_SHELL = ("subshell", "command_substitution", "process_substitution", "pipeline")
_REPEATED = ("for_statement", "c_style_for_statement", "while_statement", "function_definition")
_COMPUTED = ("simple_expansion", "expansion", "command_substitution", "ansi_c_string")


class Staging(NamedTuple):
    """A `git add` with its arguments."""

    folder: Path
    args: list[str]


class Call(NamedTuple):
    """`obstacle` is the part of the command that keeps us from knowing what this call will do."""

    verb: str
    args: list[str]
    folder: Path
    staged: list[Staging]
    variables: dict[str, str]
    obstacle: str | None


def in_script(script: str, folder: Path) -> list[Call]:
    if "git" not in script or not re.search("commit|push", script):
        return []
    reader = _Reader(folder)
    reader.read(bash.parsed(script))
    return reader.calls


def _is_computed(node: "Node") -> bool:
    if node.type in _COMPUTED or (node.type == "word" and "{" in bash.text(node)):
        return True
    return any(map(_is_computed, node.children))


def _writes_a_file(redirect: "Node") -> bool:
    text = bash.text(redirect)
    return ">" in text and not re.search(r">&\s*[\d-]|/dev/null", text)


class _Reader:
    """Goes through the script in the order in which it would run."""

    def __init__(self, folder: Path) -> None:
        self.calls: list[Call] = []
        self._start = folder
        self._folder = folder
        self._staged: list[Staging] = []
        self._variables: dict[str, str] = {}
        self._obstacle: str | None = None

    def _lose_track(self, cause: str) -> None:
        self._obstacle = self._obstacle or cause

    def read(self, node: "Node") -> None:
        folder = self._folder
        if node.type in _REPEATED:
            self._lose_track("a loop or a function")
        for child in node.children:
            self.read(child)
        if node.type in _OWN_SHELL:
            self._folder = folder
        elif node.type == "variable_assignment":
            self._assign(node)
        elif node.type == "file_redirect" and _writes_a_file(node):
            self._lose_track(f"`{bash.text(node)}`")
        elif node.type == "command" and (name := node.child_by_field_name("name")):
            program = os.path.basename(self._words(name)[0])
            self._run(program, self._arguments(node), bash.text_around(node))

    def _arguments(self, command: "Node") -> list[str]:
        statement = bash.statement_of(command)
        expanded = [self._words(part) for part in bash.arguments(command, statement)]
        if bash.ends_in_a_dash(command, statement):
            expanded.insert(len(command.children_by_field_name("argument")), ["-"])
        return [word for words in expanded for word in words]

    def _words(self, node: "Node") -> list[str]:
        """What the shell makes of one argument."""
        text = bash.text(node)
        if _is_computed(node):
            return [text + UNKNOWN]
        if node.type == "word" and "\\" not in text:
            text = os.path.expanduser(text)
            return sorted(glob.glob(text, root_dir=self._folder)) or [text]
        try:
            return [" ".join(shlex.split(text))]
        except ValueError:
            return [text + UNKNOWN]

    def _assign(self, node: "Node") -> None:
        name, _, value = self._words(node)[0].partition("=")
        if name == _IDENTITY and UNKNOWN not in value:
            self._variables[name] = value
        elif not re.fullmatch(_PLAIN_VARIABLE, name):
            self._lose_track(f"the variable {name}")

    def _run(self, program: str, args: list[str], statement: str) -> None:
        if program == "git":
            self._git(args)
        elif program == "cd":
            self._folder = self._entered(self._folder, args)
        elif program in ("pushd", "popd"):
            self._folder = self._somewhere(f"`{program}`")
        elif not re.fullmatch(_READERS, program):
            self._lose_track(f"`{program.removesuffix(UNKNOWN)}`")
            if program in shortcuts.RUNNERS:
                for verb in re.findall(_COMMIT_OR_PUSH, statement):
                    self._record(verb, [], self._folder)

    def _entered(self, folder: Path, args: Sequence[str]) -> Path:
        if len(args) == 1 and os.path.isdir(folder / args[0]):
            return folder / args[0]
        return self._somewhere("the change of folder")

    def _somewhere(self, cause: str) -> Path:
        """A folder that we cannot work out may be the one where the script began."""
        self._lose_track(cause)
        return self._start

    def _git(self, args: list[str]) -> None:
        folder = self._folder
        while args and args[0].startswith("-"):
            option, *args = args
            value = []
            if option in ("-C", "-c", "--git-dir", "--work-tree", "--namespace"):
                value, args = args[:1], args[1:]
            if option == "-C":
                folder = self._entered(folder, value)
            elif option == "-c" and re.fullmatch(_PLAIN_SETTING, "".join(value)):
                continue
            elif option.startswith("--git-dir"):
                folder = self._somewhere("`git --git-dir`")
            elif option not in ("-P", "--no-pager"):
                self._lose_track(f"`git {option}`")
        if not args:
            return
        verb, *rest = args
        if verb in ("commit", "push"):
            self._record(verb, rest, folder)
        if verb == "add":
            self._staged.append(Staging(folder, rest))
        elif verb not in _GIT_READERS and not re.fullmatch(_GIT_LISTINGS, " ".join(args)):
            self._lose_track(f"`git {verb.removesuffix(UNKNOWN)}`")

    def _record(self, verb: str, args: list[str], folder: Path) -> None:
        staged = list(self._staged)
        self.calls.append(Call(verb, args, folder, staged, dict(self._variables), self._obstacle))
