"""An operation as its function declares it."""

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
        str,
        about("Who is calling; by default DECAPOD_AGENT_ID, the workspace's owner, or user.email."),
    ],
    "cwd": Annotated[str, about("Act as if called from this folder.", most=4096)],
}


class Operation:
    def __init__(self, name: str) -> None:
        module, _, function = FUNCTIONS[name].partition(":")
        self.name = name
        self.function: Callable[..., Reply[Any]] = getattr(
            import_module(f"decapod_git.{module}"), function
        )
        self.description = " ".join((self.function.__doc__ or "").split())
        # From the function itself, since importing `inspect` costs a tenth of a command.
        code, defaults = self.function.__code__, self.function.__defaults__ or ()
        self._names = code.co_varnames[1 : code.co_argcount + code.co_kwonlyargcount]
        self.arguments = self._names[
            : code.co_argcount - 1
        ]  # those that the command takes by position
        self._defaults = dict(zip(self.arguments[::-1], defaults[::-1], strict=False)) | (
            self.function.__kwdefaults__ or {}
        )

    @property
    def is_about_an_agent(self) -> bool:
        """Then `agent` is a parameter of its own, and does not say who is calling."""
        return "agent" in self._names

    @cached_property
    def params(self) -> type[msgspec.Struct]:
        kinds = self.function.__annotations__
        own = [
            (name, kinds[name], self._defaults.get(name, msgspec.NODEFAULT)) for name in self._names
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
