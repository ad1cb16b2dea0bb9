"""The command line: find the operation that the words name, call it, and print the answer."""

import os
import sys
from collections.abc import Sequence
from importlib import import_module
from itertools import pairwise

import click

from decapod_git import __version__
from decapod_git.errors import BadInput, Step
from decapod_git.frontends import commands, terminal
from decapod_git.operations import catalog, dispatch, params, registry
from decapod_git.text import one_line, suggestion

# Users of DecapodLabs' Rust decapod type these before some commands.
_PREFIXES = ("auto", "govern", "data")
_WITH_A_VALUE = ("--agent", "--cwd", "--format")
_GROUPS = {name.partition(".")[0] for name in catalog.NAMES if "." in name}


def route(args: Sequence[str]) -> tuple[str, list[str]]:
    """The dotted name that the leading words make, and the rest. Common options may stand among those words."""
    words: list[str] = []
    rest, options = list(args), []
    while rest and (not words or (len(words) == 1 and words[0] in _GROUPS)):
        if words == ["context"] and rest[0] != "resolve":  # it is a whole command, and takes arguments
            break
        if rest[0] in _WITH_A_VALUE:
            options += rest[:2]
            del rest[:2]
        elif rest[0] == "--":
            break
        elif rest[0].startswith("-"):
            options.append(rest.pop(0))
        elif not words and rest[0] == "help":
            options.append("-h")
            del rest[0]
        elif (word := rest.pop(0).lower().replace("-", "_")) not in _PREFIXES or words:
            words.append(word)
    return ".".join(words), options + rest


def _mentions_json(args: Sequence[str]) -> bool:
    """For a command line that cannot be parsed."""
    options = [arg.lower() for arg in args[: args.index("--") if "--" in args else None]]
    return bool({"--json", "--format=json"} & set(options)) or ("--format", "json") in pairwise(options)


def _show(answer: dispatch.Answer, as_json: bool) -> int:
    if as_json:
        return terminal.emit(answer)
    return terminal.show(answer)


def _unknown(name: str) -> BadInput:
    typed = one_line(name.replace(".", " "))
    known = [catalog.words_of(one) for one in catalog.NAMES] + list(commands.FRONT_ENDS)
    hint = (
        f" It takes one of: {', '.join(k.partition(' ')[2] for k in known if k.startswith(name + ' '))}."
        if name in _GROUPS
        else ""
    )
    message = (
        f"`{typed}` is not a whole command.{hint}"
        if hint
        else f"There is no command `{typed}`.{suggestion(typed, known)}"
    )
    return BadInput(
        "bad_usage", message if name else "No command is given.", [Step("capabilities", "See the commands.")]
    )


def run(args: Sequence[str]) -> int:
    if args[:1] == ["hook"]:
        if args[1:2] in (["claude"], ["codex"], ["gemini"]):
            from decapod_git.frontends import agenthooks

            return agenthooks.run(args[1:])
        from decapod_git.frontends import githooks

        return githooks.run(args[1:])
    name, rest = route(args)
    as_json = name == "rpc" or _mentions_json(args)
    try:
        if name in commands.FRONT_ENDS:
            front_end = import_module(f"decapod_git.frontends.{name}")
            return int(front_end.run(commands.parse(front_end.COMMAND, rest)))
        if not catalog.named(name) or (name in _GROUPS and name != "context" and "-h" in rest):
            if name == "version" or (not name and "--version" in rest):
                terminal.write(sys.stdout, [f"git-decapod {__version__}"])
                return 0
            if (not name or name in _GROUPS) and (not args or {"-h", "--help"} & set(rest)):
                terminal.write(sys.stdout, [commands.overview(name or None)])
                return 0
            raise _unknown(name)
        given = commands.parse(commands.command_for(registry.find(name)), rest)
    except click.exceptions.Exit as finished:
        return finished.exit_code
    except click.UsageError as error:
        message = error.format_message().replace("\0", "")
        if isinstance(error, click.NoSuchOption):
            message += " Text that begins with a dash goes after `--`."
        return _show(dispatch.reject(name, BadInput("bad_usage", one_line(message, 500))), as_json)
    except BadInput as error:
        return _show(dispatch.reject(name, error), as_json)
    as_json = given.pop("json", False) | (given.get("format", "").lower() == "json")
    if "format" not in params.of(registry.find(name)):
        given.pop("format", None)
    return _show(
        dispatch.call(name, given, dispatch.Caller(None, None, True, terminal.progress, terminal.track)), as_json
    )


def main() -> None:
    try:
        status = run(sys.argv[1:])
    except KeyboardInterrupt:
        status = 130
    except BrokenPipeError:
        # The reader has gone, as `head` does. Python would complain of it again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 0
    sys.exit(status)
