"""Finding the test runner in the `test` script of a package.json."""

import re
import shlex
from collections.abc import Mapping
from typing import NamedTuple

_WORD = re.compile(r"""&&|(?:"[^"]*"|'[^']*'|(?!&&)[^\s"'])+""")
_QUOTED = re.compile(r""""[^"]*"|'[^']*'""")
_SHELL_SYNTAX = re.compile(r"[|;<>()`#\n\\]|(?<!&)&(?!&)")
_CALL_OF_A_SCRIPT = re.compile(r"(?:npm run|pnpm(?: run)?|yarn(?: run)?) (\S+)")
# What may stand before a program and passes the arguments on to it.
_LAUNCHER = re.compile(r"\w+=.*|env|cross-env|npx|c8|nyc|node|-.*")
_RUNNER = re.compile(r"(?:.*/)?(vitest|jest)(?:\.m?js)?")
_MOST_SCRIPTS_FOLLOWED = 50


class Command(NamedTuple):
    """One of the commands that a script joins with `&&`. Its words keep their quotes."""

    words: list[str]
    is_in_another_script: bool = False

    @property
    def text(self) -> str:
        return " ".join(self.words)

    @property
    def runner(self) -> str | None:
        """`vitest`, `jest` or `node`, if it starts one of these on tests."""
        for word in self.words:
            if found := _RUNNER.fullmatch(word):
                return found[1]
            if word in ("node", "tsx") and "--test" in self.words:
                return "node"
            if not _LAUNCHER.fullmatch(word):
                return None
        return None

    def has_option(self, *names: str) -> bool:
        return any(re.split("[=.]", word)[0] in names for word in self.words)


def _split(script: str) -> list[list[str]]:
    """A script with more of the shell in it than `&&` is not looked into."""
    if _SHELL_SYNTAX.search(_QUOTED.sub("", script)):
        return [["sh", "-c", shlex.quote(script)]]
    commands: list[list[str]] = [[]]
    for word in _WORD.findall(script):
        if word == "&&":
            commands.append([])
        else:
            commands[-1].append(word)
    return commands


def _runs_tests(commands: list[Command]) -> bool:
    return any(command.runner for command in commands)


def commands_of(scripts: Mapping[str, str]) -> list[Command]:
    """The commands of `test`. A call of another script that runs tests is replaced by its own."""
    followed = {"test"}

    def expand(name: str) -> list[Command]:
        commands = []
        for words in _split(scripts[name]):
            command = Command(words, is_in_another_script=name != "test")
            call = _CALL_OF_A_SCRIPT.fullmatch(command.text)
            inner = []
            is_new = call and call[1] in scripts and call[1] not in followed
            if call and is_new and len(followed) < _MOST_SCRIPTS_FOLLOWED:
                followed.add(call[1])
                inner = expand(call[1])
            if _runs_tests(inner):
                commands += inner
            else:
                commands.append(command)
        return commands

    return expand("test")
