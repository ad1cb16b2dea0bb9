"""An operation as a click command, and the help that lists them."""

import re
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Any

import click
from msgspec import inspect as types

from decapod_git import __version__
from decapod_git.errors import BadInput, Step
from decapod_git.frontends import terminal
from decapod_git.operations import catalog, params, registry
from decapod_git.operations.params import Parameter
from decapod_git.text import one_line, suggestion

SETTINGS = {"help_option_names": ["-h", "--help"], "max_content_width": 120}
_BY_POSITION = "argument_"
# Commands that are no operation. Each is a module here, with a COMMAND and a function `run`.
FRONT_ENDS = ("interview", "rpc", "mcp", "completion")
# The last takes the rest.
_SECTIONS = {
    "Every day": "status agent start done land validate sync context",
    "Tasks": "todo",
    "Workspaces and proofs": "workspace proof approve",
    "Decisions and context": "federation assurance standards docs internalize scaffold interview",
    "Automation": "health reflex work audit report",
    "Setup and programs": "",
}


def output_options() -> list[click.Parameter]:
    return [
        click.Option(["--json"], is_flag=True, help="Print one JSON envelope and nothing else."),
        click.Option(
            ["--format"],
            type=click.Choice(["text", "json"], case_sensitive=False),
            help="`json` is the same as --json.",
        ),
    ]


def _option(parameter: Parameter, *, hidden: bool = False) -> click.Option:
    """Values stay text here: the operation's own types check them, as they do for RPC."""
    names = ["--" + parameter.name.replace("_", "-"), parameter.name]
    if isinstance(parameter.type, types.BoolType):
        return click.Option(names, is_flag=True, default=None, help=parameter.description)
    metavar = "|".join(parameter.choices) or (
        "N"
        if isinstance(parameter.type, types.IntType)
        else "JSON"
        if isinstance(parameter.type, types.DictType)
        else "TEXT"
    )
    extra = (
        " Required."
        if parameter.required
        else f" Default: {parameter.default}."
        if parameter.default
        else ""
    )
    return click.Option(
        names,
        multiple=parameter.is_list,
        metavar=metavar,
        help=parameter.description + extra,
        hidden=hidden,
    )


def command_for(operation: registry.Operation) -> click.Command:
    declared: list[click.Parameter] = []
    described = []
    for parameter in params.of(operation).values():
        positional = parameter.name in operation.arguments
        if positional:
            metavar = parameter.name.upper() + "..." * parameter.is_list
            metavar = metavar if parameter.required else f"[{metavar}]"
            count = -1 if parameter.is_list else 1
            declared.append(
                click.Argument(
                    [_BY_POSITION + parameter.name], required=False, nargs=count, metavar=metavar
                )
            )
            described.append(f"{parameter.name.upper()}: {parameter.description}")
        declared.append(_option(parameter, hidden=positional))
    declared += [option for option in output_options() if option.name not in params.of(operation)]
    text = "\n\n".join([operation.description, *described])
    return click.Command(catalog.words_of(operation.name), SETTINGS, params=declared, help=text)


def common_options() -> list[click.Parameter]:
    return [
        click.Option(
            ["--agent"],
            help="Who is calling; by default DECAPOD_AGENT_ID, the workspace's owner, or user.email.",
        ),
        click.Option(["--cwd"], help="Act as if called from this folder."),
    ]


def front_ends() -> list[click.Command]:
    return [import_module(f"decapod_git.frontends.{name}").COMMAND for name in FRONT_ENDS]


def parse(command: click.Command, args: Sequence[str]) -> dict[str, Any]:
    """The values that were given, by parameter name."""
    # "-v prints nothing" cannot be an option, so it is text. No real argument can hold a NUL.
    masked = ["\0" + arg if re.match(r"-[^=]*\s", arg) else arg for arg in args]
    given: dict[str, Any] = {}
    for key, value in command.make_context(f"git decapod {command.name}", masked).params.items():
        name = key.removeprefix(_BY_POSITION)
        if value in (None, (), False):
            continue
        if name in given:
            raise click.UsageError(f"`{name}` is given twice, as an argument and as --{name}.")
        if isinstance(value, tuple):
            given[name] = [item.removeprefix("\0") for item in value]
        else:
            given[name] = value.removeprefix("\0") if isinstance(value, str) else value
    return given


def overview(group: str | None) -> str:
    names = [name for name in catalog.NAMES if group is None or name.startswith(f"{group}.")]
    rows = [(catalog.words_of(name), registry.find(name).description) for name in names]
    formatter = click.HelpFormatter(max_width=120)
    formatter.write_usage("git decapod", "COMMAND [ARGS] [--json] [--agent NAME]")
    formatter.write_paragraph()
    formatter.write_text(
        "Tasks, proofs and gates for coding agents, kept in git. `git decapod COMMAND -h` says more."
    )
    rows += [] if group else [(one.name or "", one.help or "") for one in front_ends()]
    for heading, words in _SECTIONS.items():
        if listed := [row for row in rows if not words or row[0].split()[0] in words.split()]:
            with formatter.section(heading):
                formatter.write_dl(listed)
            rows = [row for row in rows if row not in listed]
    return formatter.getvalue().rstrip()


def _unknown(name: str) -> BadInput:
    typed = one_line(name.replace(".", " "))
    known = [*map(catalog.words_of, catalog.NAMES), *FRONT_ENDS]
    message = (
        f"There is no command `{typed}`.{suggestion(typed, known)}"
        if name
        else "No command is given."
    )
    if name in catalog.GROUPS:
        verbs = ", ".join(one.partition(" ")[2] for one in known if one.startswith(name + " "))
        message = f"`{typed}` is not a whole command. It takes one of: {verbs}."
    return BadInput("bad_usage", message, [Step("capabilities", "See the commands.")])


def run(name: str, args: Sequence[str]) -> int | dict[str, Any]:
    """The values given for an operation. For help, the version or a front end, it does that and gives the status."""
    try:
        if name in FRONT_ENDS:
            front_end = import_module(f"decapod_git.frontends.{name}")
            return int(front_end.run(parse(front_end.COMMAND, args)))
        if catalog.named(name):
            return parse(command_for(registry.find(name)), args)
    except click.exceptions.Exit as finished:
        return finished.exit_code
    except click.UsageError as error:
        hint = " Text that begins with a dash goes after `--`." * isinstance(
            error, click.NoSuchOption
        )
        raise BadInput(
            "bad_usage", one_line(error.format_message().replace("\0", "") + hint, 500)
        ) from None
    if name == "version" or (not name and "--version" in args):
        terminal.write(sys.stdout, [f"git-decapod {__version__}"])
    elif (not name or name in catalog.GROUPS) and (
        not (name or args) or {"-h", "--help"} & set(args)
    ):
        terminal.write(sys.stdout, [overview(name or None)])
    else:
        raise _unknown(name)
    return 0
