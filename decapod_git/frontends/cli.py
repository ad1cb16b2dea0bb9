"""The command line: find the operation that the words name, call it, and print the answer."""

import sys
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from decapod_git import console
from decapod_git.command_line import PREFIXES, WITH_A_VALUE
from decapod_git.errors import BadInput
from decapod_git.frontends import output, startup
from decapod_git.operations import catalog
from decapod_git.text import printable

# A copy of `known.NAMES`, so that git's hooks need not import the agents.
_CODING_AGENTS = ("claude", "codex", "gemini", "cursor", "copilot", "opencode")


def route(args: Sequence[str]) -> tuple[str, list[str]]:
    """The dotted name that the leading words make, and the other arguments.

    Common options may stand among those words.
    """
    words: list[str] = []
    options: list[str] = []
    rest = list(args)
    while rest and _name_goes_on(words, rest[0]):
        arg = rest.pop(0)
        if arg in WITH_A_VALUE:
            options += [arg, *rest[:1]]
            del rest[:1]
        elif arg.startswith("-"):
            options.append(arg)
        elif arg == "help" and not words:
            options.append("-h")
        elif words or arg.lower() not in PREFIXES:
            words.append(arg.lower())
    return ".".join(words), options + rest


def _name_goes_on(words: list[str], following: str) -> bool:
    if following == "--":
        return False
    if not words:
        return True
    if words == ["context"]:  # it is a whole command too, and takes arguments
        return following == "resolve"
    return len(words) == 1 and words[0] in catalog.GROUPS


def _mentions_json(args: Sequence[str]) -> bool:
    """Whether a command line that cannot be parsed asks for JSON."""
    if "--" in args:
        args = args[: args.index("--")]
    options = [arg.lower() for arg in args]
    if "--json" in options or "--format=json" in options:
        return True
    return ("--format", "json") in pairwise(options)


def _hook(args: Sequence[str]) -> int:
    if args and args[0] in _CODING_AGENTS:
        from decapod_git.frontends.agenthooks import run
    else:
        from decapod_git.frontends.githooks import run
    return run(args)


def run(args: Sequence[str]) -> int:
    """Carry out one command line, and give its exit status."""
    if args[:1] == ["hook"]:
        return _hook(args[1:])
    name, rest = route(args)
    if not catalog.named(name):
        from decapod_git.frontends.help import asked_for

        if listing := asked_for(name, rest):
            print(listing, flush=True)
            return 0
    startup.import_msgspec()
    from decapod_git.frontends import quick, terminal
    from decapod_git.operations import dispatch, registry

    given = None
    if catalog.named(name):
        given = quick.parse(registry.find(name), rest)
    startup.resume_garbage_collection()
    if given is not None:
        return _call(name, given)
    from decapod_git.frontends import commands

    try:
        outcome = commands.run(name, rest)
    except BadInput as error:
        answer = dispatch.reject(name, error)
        if name == "rpc" or _mentions_json(args):
            return terminal.emit(answer)
        return terminal.show(answer)
    if isinstance(outcome, int):
        return outcome
    return _call(name, outcome)


def _ask(question: str) -> str:
    print(printable(question), end="", file=sys.stderr, flush=True)
    return sys.stdin.readline()


def _call(name: str, given: dict[str, Any]) -> int:
    from decapod_git.frontends import terminal
    from decapod_git.operations import dispatch, params, registry
    from decapod_git.progress import Progress

    as_json = given.pop("json", False)
    if given.get("format", "").lower() == "json":
        as_json = True
    if "format" not in params.of(registry.find(name)):
        given.pop("format", None)
    progress = Progress(terminal.ProgressLines().say, terminal.track)
    if not as_json and console.may_prompt():
        progress = progress._replace(ask=_ask)
    client = dispatch.Client(withheld=(), progress=progress)
    answer = dispatch.call(name, given, client)
    if as_json:
        return terminal.emit(answer)
    return terminal.show(answer)


def main() -> None:
    """The entry point of the installed commands."""
    startup.pause_garbage_collection()
    console.take()
    output.run_and_exit(run)
