"""An operation as its function declares it."""

import inspect
from collections.abc import Callable
from functools import cache, cached_property
from importlib import import_module
from typing import Annotated, Any, get_args

import msgspec

from decapod_git.errors import BadInput, Step
from decapod_git.operations.catalog import FOR_PEOPLE, FUNCTIONS, NAMES, named
from decapod_git.subsystems.declare import Reply, about
from decapod_git.text import one_line, suggestion

COMMON = {
    "agent": Annotated[
        str, about("Who is calling; by default DECAPOD_AGENT_ID, the workspace's owner, or user.email.")
    ],
    "cwd": Annotated[str, about("Act as if called from this folder.", most=4096)],
}


class Operation:
    def __init__(self, name: str) -> None:
        module, _, function = FUNCTIONS[name].partition(":")
        self.name = name
        self.function: Callable[..., Reply[Any]] = getattr(import_module(f"decapod_git.{module}"), function)
        self.description = " ".join((self.function.__doc__ or "").split())
        self._parameters = list(inspect.signature(self.function).parameters.values())[1:]

    @property
    def arguments(self) -> list[str]:
        """The parameters that the command takes by position."""
        return [parameter.name for parameter in self._parameters if parameter.kind is not parameter.KEYWORD_ONLY]

    @property
    def is_about_an_agent(self) -> bool:
        """Then `agent` is a parameter of its own, and does not say who is calling."""
        return any(parameter.name == "agent" for parameter in self._parameters)

    @cached_property
    def params(self) -> type[msgspec.Struct]:
        own = [
            (p.name, p.annotation, msgspec.NODEFAULT if p.default is p.empty else p.default) for p in self._parameters
        ]
        fields = [
            *own,
            *(
                (name, kind | None, None)
                for name, kind in COMMON.items()
                if name != "agent" or not self.is_about_an_agent
            ),
        ]
        return msgspec.defstruct(
            self.name.title().replace(".", "").replace("-", "").replace("_", "") + "Params",
            fields,
            kw_only=True,
            forbid_unknown_fields=True,
        )

    @property
    def result(self) -> type:
        kind: type = get_args(self.function.__annotations__["return"])[0]
        return kind


@cache
def find(name: str) -> Operation:
    if (known := named(name)) is None:
        hint = suggestion(name[:100], [one for one in NAMES if one not in FOR_PEOPLE])
        raise BadInput(
            "unknown_op",
            f"There is no operation `{one_line(name)}`.{hint}",
            [Step("capabilities", "See the operations.")],
        )
    return Operation(known)
