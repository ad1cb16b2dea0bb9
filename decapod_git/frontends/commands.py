"""An operation as a click command."""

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

HELP_WIDTH = 120
_MOST_USAGE_ERROR = 500
SETTINGS = {"help_option_names": ["-h", "--help"], "max_content_width": HELP_WIDTH}
_BY_POSITION = "argument_"
# Commands that are no operation. Each is a module here, with a COMMAND and a function `run`.
FRONT_ENDS = ("interview", "rpc", "mcp", "completion")


def output_options() -> list[click.Parameter]:
    return [
        click.Option(["--json"], is_flag=True, help="Print one JSON envelope and nothing else."),
        click.Option(
            ["--format"],
            type=click.Choice(["text", "json"], case_sensitive=False),
            help="`json` is the same as --json.",
        ),
    ]


def _metavar(parameter: Parameter) -> str:
    if parameter.choices:
        return "|".join(parameter.choices)
    if isinstance(parameter.type, types.IntType):
        return "N"
    if isinstance(parameter.type, types.DictType):
        return "JSON"
    return "TEXT"


def _option(parameter: Parameter, *, hidden: bool = False) -> click.Option:
    """The parameter as a flag. Values stay text: the operation's types check them, as for RPC."""
    names = [parameter.flag, parameter.name]
    text = parameter.description
    if parameter.is_boolean:
        return click.Option(names, is_flag=True, default=None, help=text)
    if parameter.required:
        text += " Required."
    elif parameter.default:
        text += f" Default: {parameter.default}."
    return click.Option(
        names, multiple=parameter.is_list, metavar=_metavar(parameter), help=text, hidden=hidden
    )


def _argument(parameter: Parameter) -> click.Argument:
    metavar = parameter.name.upper()
    count = 1
    if parameter.is_list:
        metavar += "..."
        count = -1  # any number
    if not parameter.required:
        metavar = f"[{metavar}]"
    names = [_BY_POSITION + parameter.name]
    return click.Argument(names, required=False, nargs=count, metavar=metavar)


def command_for(operation: registry.Operation) -> click.Command:
    parameters = params.of(operation)
    declared: list[click.Parameter] = []
    paragraphs = [operation.description]
    for parameter in parameters.values():
        is_positional = parameter.name in operation.arguments
        if is_positional:
            declared.append(_argument(parameter))
            paragraphs.append(f"{parameter.name.upper()}: {parameter.description}")
        declared.append(_option(parameter, hidden=is_positional))
    declared += [option for option in output_options() if option.name not in parameters]
    text = "\n\n".join(paragraphs)
    return click.Command(catalog.words_of(operation.name), SETTINGS, params=declared, help=text)


def common_options() -> list[click.Parameter]:
    return [
        click.Option(["--agent"], help=registry.ABOUT_AGENT),
        click.Option(["--cwd"], help=registry.ABOUT_CWD),
    ]


def front_ends() -> list[click.Command]:
    return [import_module(f"decapod_git.frontends.{name}").COMMAND for name in FRONT_ENDS]


def names() -> list[str]:
    """Every command, as it is typed."""
    return [*map(catalog.words_of, catalog.NAMES), *FRONT_ENDS]


def _masked(arg: str) -> str:
    """Hide from click the dash of text such as "-v prints nothing", which cannot be an option."""
    if re.match(r"-[^=]*\s", arg):
        return "\0" + arg  # no real argument can hold a NUL
    return arg


def _unmasked(value: object) -> object:
    if isinstance(value, tuple):
        return [_unmasked(item) for item in value]
    if isinstance(value, str):
        return value.removeprefix("\0")
    return value


def parse(command: click.Command, args: Sequence[str]) -> dict[str, Any]:
    """The values that were given, by parameter name."""
    context = command.make_context(f"git decapod {command.name}", [_masked(arg) for arg in args])
    given: dict[str, Any] = {}
    for key, value in context.params.items():
        name = key.removeprefix(_BY_POSITION)
        if value in (None, (), False):
            continue
        if name in given:
            raise click.UsageError(f"`{name}` is given twice, as an argument and as --{name}.")
        given[name] = _unmasked(value)
    return given


def _unknown(name: str) -> BadInput:
    typed = one_line(name.replace(".", " "))
    if not name:
        message = "No command is given."
    elif name in catalog.GROUPS:
        prefix = f"{name} "
        verbs = ", ".join(one.removeprefix(prefix) for one in names() if one.startswith(prefix))
        message = f"`{typed}` is not a whole command. It takes one of: {verbs}."
    else:
        message = f"There is no command `{typed}`.{suggestion(typed, names())}"
    return BadInput("bad_usage", message, [Step("capabilities", "See the commands.")])


def _bad_usage(error: click.UsageError) -> BadInput:
    message = error.format_message().replace("\0", "")
    if isinstance(error, click.NoSuchOption):
        message += " Text that begins with a dash goes after `--`."
    return BadInput("bad_usage", one_line(message, _MOST_USAGE_ERROR))


def run(name: str, args: Sequence[str]) -> int | dict[str, Any]:
    """The values given for an operation.

    For a command's help, the version or a front end, it does that and gives the exit status.
    """
    try:
        if name in FRONT_ENDS:
            front_end = import_module(f"decapod_git.frontends.{name}")
            return int(front_end.run(parse(front_end.COMMAND, args)))
        if catalog.named(name):
            return parse(command_for(registry.find(name)), args)
    except click.exceptions.Exit as finished:
        return finished.exit_code
    except click.UsageError as error:
        raise _bad_usage(error) from None
    if name == "version" or (not name and "--version" in args):
        terminal.write(sys.stdout, [f"git-decapod {__version__}"])
        return 0
    raise _unknown(name)
