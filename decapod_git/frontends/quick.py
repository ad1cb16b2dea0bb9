"""Reading a plain command line without click, whose import costs more than most commands' work.

It takes only what click would take in the same way, and leaves help, mistakes and oddities to it.
A test compares them.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from decapod_git.operations import params
from decapod_git.operations.registry import Operation


def parse(operation: Operation, args: Sequence[str]) -> dict[str, Any] | None:
    """The values by parameter name, or None if click has to look at it."""
    given: dict[str, Any] = {}
    positional = []
    remaining = iter(args)
    for arg in remaining:
        if not arg.startswith("-"):
            positional.append(arg)
        elif arg == "--json":
            given["json"] = True
        elif not _take_option(operation, arg, remaining, given):
            return None
    for name in operation.arguments:
        if not positional:
            break
        if params.of(operation)[name].is_list:
            given[name] = positional
            positional = []
        else:
            given[name] = positional.pop(0)
    if positional:
        return None
    return given


def _take_option(
    operation: Operation, arg: str, remaining: Iterator[str], given: dict[str, Any]
) -> bool:
    """Put an option's value into `given`. False if the option is not a plain one."""
    flag, equals, value = arg.partition("=")
    if not flag.startswith("--") or "_" in flag:
        return False
    parameter = params.of(operation).get(flag[2:].replace("-", "_"))
    if parameter is None:
        return False
    if parameter.is_boolean:
        given[parameter.name] = True
        return not equals
    if parameter.name in operation.arguments:
        return False
    if not equals:
        value = next(remaining, "-")
    if value.startswith("-"):
        return False
    if parameter.is_list:
        given.setdefault(parameter.name, []).append(value)
    else:
        given[parameter.name] = value
    return True
