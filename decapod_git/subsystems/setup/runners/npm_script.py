"""Finding the test runner in a script of a package.json."""

import re
import shlex
from collections.abc import Mapping
from typing import NamedTuple

_WORD = re.compile(r"""&&|(?:"[^"]*"|'[^']*'|(?!&&)[^\s"'])+""")
_QUOTED = re.compile(r""""[^"]*"|'[^']*'""")
_SHELL_SYNTAX = re.compile(r"[|;<>()`#\n\\]|(?<!&)&(?!&)")
_CALL_OF_A_SCRIPT = re.compile(r"(?:npm run(?:-script)?|bun run|(?:pnpm|yarn)(?: run)?) (\S+)")
# What may stand before a program and passes the arguments on to it.
_LAUNCHER = re.compile(r"\w+=.*|env|cross-env|npx|bunx|c8|nyc|node|-.*")
_RUNNER = re.compile(r"(?:.*/)?(vitest|jest|mocha)(?:\.m?js)?")
_MOST_SCRIPTS_FOLLOWED = 50
_OPTIONS_WITH_A_VALUE = re.compile(
    r"-[rCc]|--(require|import|(experimental-)?loader|conditions|env-file|disable-warning)"
    r"|--test-(concurrency|timeout|name-pattern|skip-pattern|shard|coverage-\w+|reporter.*)"
    r"|--(config|preload|timeout|reporter|maxWorkers|bail|environment)"
)
_DOES_NOTHING = re.compile(r"(echo|printf|exit|true|false|:)( .*)?|")
_REDIRECTION = re.compile(r"\d?>&\d")
_HIDES_A_FAILURE = re.compile(r"\s*(\|\||;)\s*(true|:|exit 0|echo [^|;&]*)\s*\Z")
_WATCH_OPTION = re.compile(r"--(watch|watchAll|watch-all|ui)(=true)?")
_WATCH_WORDS = {"vitest": ("watch", "dev", "-w"), "mocha": ("-w",)}
_WATCHER = re.compile(r"\b(nodemon|onchange|chokidar|watchexec)\b")
_FANS_OUT = re.compile(
    r"\b(turbo|lerna|nx|wsrun|lage|rush|moon)\b"
    r"|\bnpm\b.* (--workspaces?|-ws?|--ws|--prefix)\b"
    r"|\bpnpm\b.* (-r|--recursive|recursive|--filter|-F|-C|--dir)\b"
    r"|\byarn\b.* (workspaces?|--cwd)\b"
    r"|\bbun\b.* (--filter|-F|--workspaces|--cwd)\b"
)
_PICKS_PACKAGES = re.compile(
    r" (--(workspace|prefix|filter|dir|cwd|scope|ignore|include|exclude|since|affected|projects)"
    r"|-[wFCp]|workspace|affected)([ =]|\Z)"
)
_BUILDS = re.compile(r"\b(build|compile|generate|tsc)\b(?!.*--noEmit)")
_CHECKS = re.compile(
    r"(npx |(npm|pnpm|yarn|bun)( run)? )?"
    r"(\w*lint|prettier|biome|standard|xo|tsc|format|type-?check|check-types)(:\S+)?( .*)?"
)


class Command(NamedTuple):
    """One of the commands that a script joins with `&&`. Its words keep their quotes."""

    words: list[str]
    is_in_another_script: bool = False

    @property
    def text(self) -> str:
        return " ".join(self.words)

    @property
    def runner(self) -> str | None:
        """`vitest`, `jest`, `mocha`, `node` or `bun`, if it starts one of these on tests."""
        for number, word in enumerate(self.words):
            if self.words[number : number + 2] == ["bun", "test"]:
                return "bun"
            if found := _RUNNER.fullmatch(word):
                return found[1]
            if word in ("node", "tsx") and "--test" in self.words:
                return "node"
            if not _LAUNCHER.fullmatch(word):
                return None
        return None

    def has_option(self, *names: str) -> bool:
        return any(re.split("[=.]", word)[0] in names for word in self.words)

    @property
    def builds(self) -> bool:
        return _BUILDS.search(self.text) is not None

    @property
    def only_checks(self) -> bool:
        """Whether it is a linter, a formatter or a type checker."""
        return _CHECKS.fullmatch(self.text) is not None

    @property
    def does_nothing(self) -> bool:
        return _DOES_NOTHING.fullmatch(self.text) is not None

    @property
    def fans_out(self) -> bool:
        """Whether it runs the scripts of other packages."""
        return not self.runner and _FANS_OUT.search(self.text) is not None

    @property
    def tests_every_package(self) -> bool:
        is_for_all = self.fans_out and not _PICKS_PACKAGES.search(self.text)
        return is_for_all and re.search(r"\btest\b", self.text) is not None

    @property
    def changes_folder(self) -> bool:
        return self.words[:1] == ["cd"]

    @property
    def paths(self) -> list[str]:
        """What its runner is told to run, without quotes. Empty if it is left to search."""
        start = 0
        for number, word in enumerate(self.words):
            if word in ("--test", "test") or _RUNNER.fullmatch(word):
                start = number + 1
                break
        paths = []
        for number, word in enumerate(self.words[start:], start):
            is_a_value = _OPTIONS_WITH_A_VALUE.fullmatch(self.words[number - 1])
            if not word.startswith("-") and not is_a_value and word != "run":
                paths.append(word.strip("'\""))
        return paths

    def without_watching(self) -> "Command":
        if re.search(r"--watch\S* false\b", self.text):
            return self
        unwanted = _WATCH_WORDS.get(self.runner or "", ())
        words = [word for word in self.words if word not in unwanted]
        words = [word for word in words if not _WATCH_OPTION.fullmatch(word)]
        if words[:2] == ["ng", "test"] and not re.search("-watch", " ".join(words)):
            words.append("--watch=false")  # Angular watches unless it is told not to
        return self._replace(words=words)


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
    return any(command.runner or command.fans_out for command in commands)


def cannot_fail(script: str) -> bool:
    """Whether it is a placeholder. One that always fails is no more use, and counts too."""
    parts = re.split(r"[&|;]+", _REDIRECTION.sub("", _QUOTED.sub("", script)))
    return all(_DOES_NOTHING.fullmatch(part.strip()) for part in parts)


def never_ends(script: str) -> bool:
    return _WATCHER.search(script) is not None


def as_a_check(script: str) -> str:
    """The script without what makes it wait for changes, or pass whatever happens."""
    commands = [Command(words) for words in _split(_HIDES_A_FAILURE.sub("", script))]
    once = [command.without_watching() for command in commands]
    if once == commands:
        return _HIDES_A_FAILURE.sub("", script)
    return " && ".join(command.text for command in once)


def commands_of(scripts: Mapping[str, str], start: str = "test") -> list[Command]:
    """The commands of a script. A call of another that runs tests is replaced by its own."""
    followed = {start}

    def expand(name: str) -> list[Command]:
        commands = []
        for words in _split(scripts[name]):
            command = Command(words, is_in_another_script=name != start)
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

    return expand(start)
