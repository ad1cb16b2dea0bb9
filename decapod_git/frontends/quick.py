"""Reading a plain command line without click, whose import costs more than most commands' work.

It takes only what click would take in the same way, and leaves help, mistakes and oddities to it. A test compares them.
"""

from collections.abc import Sequence
from typing import Any

from msgspec import inspect as types

from decapod_git.operations import params
from decapod_git.operations.registry import Operation


def parse(operation: Operation, args: Sequence[str]) -> dict[str, Any] | None:
    """The values by parameter name, or None if click has to look at it."""
    known, given, plain = params.of(operation), dict[str, Any](), []
    remaining = iter(args)
    for arg in remaining:
        flag, has_value, value = arg.partition("=")
        parameter = (
            known.get(flag[2:].replace("-", "_"))
            if flag.startswith("--") and "_" not in flag
            else None
        )
        if not arg.startswith("-"):
            plain.append(arg)
        elif arg == "--json" or (
            parameter and isinstance(parameter.type, types.BoolType) and not has_value
        ):
            given[parameter.name if parameter else "json"] = True
        elif (
            parameter is None
            or isinstance(parameter.type, types.BoolType)
            or parameter.name in operation.arguments
            or (value := value if has_value else next(remaining, "-")).startswith("-")
        ):
            return None
        else:
            given[parameter.name] = (
                [*given.get(parameter.name, ()), value] if parameter.is_list else value
            )
    for name in operation.arguments:
        if plain:
            given[name], plain = (plain, []) if known[name].is_list else (plain[0], plain[1:])
    return None if plain else given
