"""Reading an operation's parameters, the same way from every front end."""

import re
from collections.abc import Mapping
from functools import cache
from typing import Any

import msgspec
from msgspec import inspect as types

from decapod_git.errors import BadInput
from decapod_git.operations import catalog
from decapod_git.operations.registry import MOST_COMPARED, Operation
from decapod_git.text import one_line, suggestion


class Parameter(msgspec.Struct, frozen=True):
    """`commas` and `names_operation` are as in `declare.about`."""

    name: str
    type: types.Type
    description: str
    required: bool
    default: object
    commas: bool
    names_operation: bool

    @property
    def flag(self) -> str:
        return catalog.flag_of(self.name)

    @property
    def is_list(self) -> bool:
        return isinstance(self.type, types.ListType)

    @property
    def is_boolean(self) -> bool:
        return isinstance(self.type, types.BoolType)

    @property
    def choices(self) -> list[str]:
        if isinstance(self.type, types.LiteralType):
            return [str(value) for value in self.type.values]
        return []


@cache
def of(operation: Operation) -> dict[str, Parameter]:
    """The operation's parameters, by name."""
    info = types.type_info(operation.params)
    assert isinstance(info, types.StructType)
    return {field.name: _parameter(operation, field) for field in info.fields}


def _parameter(operation: Operation, field: types.Field) -> Parameter:
    kind = field.type
    if isinstance(kind, types.UnionType):  # with None
        kind = kind.types[0]
    assert isinstance(kind, types.Metadata), f"{operation.name} does not describe {field.name}"
    schema = kind.extra_json_schema or {}
    extra = kind.extra or {}
    default = None if field.required else field.default
    return Parameter(
        name=field.name,
        type=kind.type,
        description=schema["description"],
        required=field.required,
        default=default,
        commas=extra.get("commas", False),
        names_operation=extra.get("names_operation", False),
    )


def _require_text(parameter: Parameter, value: object) -> None:
    if not isinstance(value, str) or value.isprintable():
        return
    if re.search("[\0\ud800-\udfff]", value):
        message = f"`{parameter.name}` is not UTF-8 text, or holds a NUL character."
        raise BadInput("bad_params", message)


def _choice(parameter: Parameter, typed: str) -> str:
    choice = typed.strip().lower()
    if choice not in parameter.choices:
        choices = ", ".join(parameter.choices)
        message = f"`{parameter.name}` is one of {choices}; not `{one_line(typed)}`."
        raise BadInput("bad_params", message)
    return choice


def _json_object(parameter: Parameter, typed: str) -> object:
    try:
        return msgspec.json.decode(typed.removeprefix("\ufeff"), type=dict)
    except (msgspec.DecodeError, RecursionError) as error:
        message = f"`{parameter.name}` is not a JSON object: {error}."
        raise BadInput("bad_params", message) from None


def _operation_name(parameter: Parameter, typed: str) -> str:
    """The operation, group of operations or outside act that was meant."""
    if name := catalog.named(typed):
        return name
    word = typed.strip().lower()
    if word in catalog.GROUPS or word in catalog.OUTSIDE_ACTS:
        return word
    known = [name for name in catalog.NAMES if name not in catalog.FOR_PEOPLE]
    known += [*catalog.ALIASES, *sorted(catalog.GROUPS), *catalog.OUTSIDE_ACTS]
    hint = suggestion(word[:MOST_COMPARED], known)
    raise BadInput(
        "bad_params",
        f"There is no operation `{one_line(typed)}`.{hint} {parameter.flag} takes an operation, "
        "such as done, land or todo.claim; or edit, commit or push.",
    )


def _split_at_commas(texts: list[str]) -> list[str]:
    parts = [part.strip() for part in ",".join(texts).split(",")]
    return [part for part in parts if part]


def _as_meant(parameter: Parameter, value: object) -> object:
    """The value in the form that the parameter's type expects."""
    items: list[Any] = value if isinstance(value, list) else [value]
    for item in items:
        _require_text(parameter, item)
    if isinstance(value, str):
        if parameter.choices:
            return _choice(parameter, value)
        if isinstance(parameter.type, types.DictType):
            return _json_object(parameter, value)
        if parameter.names_operation and value:
            return _operation_name(parameter, value)
    if parameter.commas and all(isinstance(item, str) for item in items):
        return _split_at_commas(items)
    if parameter.is_list:
        return items
    return value


def _by_real_name(operation: Operation, given: Mapping[str, object]) -> dict[str, object]:
    known = of(operation)
    renamed = {}
    for typed, value in given.items():
        name = catalog.PARAMETER_ALIASES.get((operation.name, typed), typed)
        if name not in known:
            hint = suggestion(name[:MOST_COMPARED], list(known))
            message = f"{operation.name} has no parameter `{one_line(name)}`.{hint}"
            raise BadInput("bad_params", message)
        renamed[name] = value
    return renamed


def _missing(operation: Operation, parameter: Parameter) -> BadInput:
    needed = f"`{parameter.name}`"
    if parameter.name not in operation.arguments:
        needed += f" ({parameter.flag})"
    return BadInput("bad_params", f"{operation.name} needs {needed}. {parameter.description}")


def _invalid(error: msgspec.ValidationError) -> BadInput:
    problem, _, where = str(error).partition(" - at `$.")
    if limit := re.fullmatch(r"Expected `(str|array)` of length <= (\d+)", problem):
        unit = "characters" if limit[1] == "str" else "items"
        problem = f"over the limit of {int(limit[2]):,} {unit}"
    return BadInput("bad_params", f"`{where}: {problem}.")


def read(operation: Operation, given: Mapping[str, object]) -> dict[str, Any]:
    """Check what was given, and give every parameter's value. Null counts as not given."""
    known = of(operation)
    values = {}
    for name, value in _by_real_name(operation, given).items():
        if value is not None:
            values[name] = _as_meant(known[name], value)
    for parameter in known.values():
        if parameter.required and parameter.name not in values:
            raise _missing(operation, parameter)
    try:
        checked = msgspec.convert(values, operation.params, strict=False)
    except msgspec.ValidationError as error:
        raise _invalid(error) from None
    return msgspec.structs.asdict(checked)
