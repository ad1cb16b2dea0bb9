"""Reading an operation's parameters, the same way from every front end."""

import re
from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

import msgspec
from msgspec import inspect as types

from decapod_git.errors import BadInput
from decapod_git.operations.catalog import PARAMETER_ALIASES
from decapod_git.operations.registry import Operation
from decapod_git.text import one_line, suggestion


class Parameter(NamedTuple):
    name: str
    type: types.Type
    description: str
    required: bool
    default: object
    commas: bool

    @property
    def is_list(self) -> bool:
        return isinstance(self.type, types.ListType)

    @property
    def choices(self) -> list[str]:
        return list(map(str, self.type.values)) if isinstance(self.type, types.LiteralType) else []


@cache
def of(operation: Operation) -> dict[str, Parameter]:
    info = types.type_info(operation.params)
    assert isinstance(info, types.StructType)
    found = {}
    for field in info.fields:
        kind = field.type.types[0] if isinstance(field.type, types.UnionType) else field.type
        assert isinstance(kind, types.Metadata), f"{operation.name} does not describe {field.name}"
        description, commas = (
            (kind.extra_json_schema or {})["description"],
            bool((kind.extra or {}).get("commas")),
        )
        found[field.name] = Parameter(
            field.name,
            kind.type,
            description,
            field.required,
            None if field.required else field.default,
            commas,
        )
    return found


def _as_meant(parameter: Parameter, value: object) -> object:
    items = value if isinstance(value, list) else [value]
    if any(
        isinstance(item, str) and not item.isprintable() and re.search("[\0\ud800-\udfff]", item)
        for item in items
    ):
        raise BadInput(
            "bad_params", f"`{parameter.name}` is not UTF-8 text, or holds a NUL character."
        )
    if parameter.choices and isinstance(value, str):
        if value.strip().lower() not in parameter.choices:
            raise BadInput(
                "bad_params",
                f"`{parameter.name}` is one of {', '.join(parameter.choices)}; not `{one_line(value)}`.",
            )
        return value.strip().lower()
    if isinstance(parameter.type, types.DictType) and isinstance(value, str):
        try:
            return msgspec.json.decode(value.removeprefix("\ufeff"), type=dict)
        except (msgspec.DecodeError, RecursionError) as error:
            raise BadInput(
                "bad_params", f"`{parameter.name}` is not a JSON object: {error}."
            ) from None
    if parameter.commas and all(isinstance(item, str) for item in items):
        return [part.strip() for item in items for part in str(item).split(",") if part.strip()]
    return items if parameter.is_list else value


def read(operation: Operation, given: Mapping[str, object]) -> dict[str, Any]:
    """Null counts as not given."""
    known = of(operation)
    given = {
        PARAMETER_ALIASES.get((operation.name, name), name): value for name, value in given.items()
    }
    for name in given.keys() - known.keys():
        raise BadInput(
            "bad_params",
            f"{operation.name} has no parameter `{one_line(name)}`.{suggestion(name[:100], list(known))}",
        )
    values = {
        name: _as_meant(known[name], value) for name, value in given.items() if value is not None
    }
    for parameter in known.values():
        if parameter.required and parameter.name not in values:
            flag = f" (--{parameter.name.replace('_', '-')})" * (
                parameter.name not in operation.arguments
            )
            raise BadInput(
                "bad_params",
                f"{operation.name} needs `{parameter.name}`{flag}. {parameter.description}",
            )
    try:
        return msgspec.structs.asdict(msgspec.convert(values, operation.params, strict=False))
    except msgspec.ValidationError as error:
        problem, _, where = str(error).partition(" - at `$.")
        if limit := re.fullmatch(r"Expected `(str|array)` of length <= (\d+)", problem):
            problem = f"over the limit of {int(limit[2]):,} {'characters' if limit[1] == 'str' else 'items'}"
        raise BadInput("bad_params", f"`{where}: {problem}.") from None
