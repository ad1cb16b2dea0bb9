"""The command line: find the operation that the words name, call it, and print the answer."""

import gc
import os
import sys
from collections.abc import Sequence
from itertools import pairwise

from decapod_git.command_line import PREFIXES, WITH_A_VALUE
from decapod_git.operations import catalog


def route(args: Sequence[str]) -> tuple[str, list[str]]:
    """The dotted name that the leading words make, and the rest. Common options may stand among those words."""
    words: list[str] = []
    rest, options = list(args), []
    while rest and (not words or (len(words) == 1 and words[0] in catalog.GROUPS)):
        if (
            words == ["context"] and rest[0] != "resolve"
        ):  # it is a whole command, and takes arguments
            break
        if rest[0] in WITH_A_VALUE:
            options += rest[:2]
            del rest[:2]
        elif rest[0] == "--":
            break
        elif rest[0].startswith("-"):
            options.append(rest.pop(0))
        elif not words and rest[0] == "help":
            options.append("-h")
            del rest[0]
        elif (word := rest.pop(0).lower()) not in PREFIXES or words:
            words.append(word)
    return ".".join(words), options + rest


def _mentions_json(args: Sequence[str]) -> bool:
    """For a command line that cannot be parsed."""
    options = [arg.lower() for arg in args[: args.index("--") if "--" in args else None]]
    return bool({"--json", "--format=json"} & set(options)) or ("--format", "json") in pairwise(
        options
    )


def _hook(args: Sequence[str]) -> int:
    if args[:1] in (["claude"], ["codex"], ["gemini"]):
        from decapod_git.frontends.agenthooks import run
    else:
        from decapod_git.frontends.githooks import run
    return run(args)


def run(args: Sequence[str]) -> int:
    if args[:1] == ["hook"]:
        return _hook(args[1:])
    from decapod_git.errors import BadInput
    from decapod_git.frontends import quick, terminal
    from decapod_git.operations import dispatch, params, registry
    from decapod_git.progress import Progress

    name, rest = route(args)
    given = quick.parse(registry.find(name), rest) if catalog.named(name) else None
    gc.freeze()
    gc.set_threshold(50_000)
    gc.enable()
    if given is None:
        from decapod_git.frontends import commands

        try:
            if isinstance(outcome := commands.run(name, rest), int):
                return outcome
            given = outcome
        except BadInput as error:
            return (terminal.emit if name == "rpc" or _mentions_json(args) else terminal.show)(
                dispatch.reject(name, error)
            )
    as_json = given.pop("json", False) | (given.get("format", "").lower() == "json")
    if "format" not in params.of(registry.find(name)):
        given.pop("format", None)
    answer = dispatch.call(
        name,
        given,
        dispatch.Client(withheld=(), progress=Progress(terminal.progress, terminal.track)),
    )
    return terminal.emit(answer) if as_json else terminal.show(answer)


def main() -> None:
    """Python's own collecting while it imports, and tidying as it exits, would add a fifth to a short command."""
    gc.disable()
    try:
        status = run(sys.argv[1:])
        sys.stdout.flush()
        sys.stderr.flush()
    except KeyboardInterrupt:
        status = 130
    except BrokenPipeError:  # the reader has gone, as `head` does
        status = 0
    os._exit(status)
