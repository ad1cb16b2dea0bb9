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

# How much of a mistyped name is compared with the real ones.
MOST_COMPARED = 100
ABOUT_AGENT = "Who is calling; by default DECAPOD_AGENT_ID, the workspace's owner, or user.email."
ABOUT_CWD = "Act as if called from this folder."
# The parameters that every operation has.
COMMON = {
    "agent": Annotated[str, about(ABOUT_AGENT)],
    "cwd": Annotated[str, about(ABOUT_CWD, most=4096)],
}


class Operation:
    """`arguments` names the parameters that its command takes by position."""

    def __init__(self, name: str) -> None:
        module_name, _, function_name = FUNCTIONS[name].partition(":")
        module = import_module(f"decapod_git.{module_name}")
        self.name = name
        self.function: Callable[..., Reply[Any]] = getattr(module, function_name)
        self.description = " ".join((self.function.__doc__ or "").split())
        # From the function itself, since importing `inspect` costs a tenth of a command.
        # The first parameter is the session.
        code = self.function.__code__
        self.arguments = code.co_varnames[1 : code.co_argcount]
        self._names = code.co_varnames[1 : code.co_argcount + code.co_kwonlyargcount]

    def _defaults(self) -> dict[str, Any]:
        of_last_arguments = self.function.__defaults__ or ()
        defaults = dict(zip(reversed(self.arguments), reversed(of_last_arguments), strict=False))
        defaults.update(self.function.__kwdefaults__ or {})
        return defaults

    @property
    def is_about_an_agent(self) -> bool:
        """Then `agent` is a parameter of its own, and does not say who is calling."""
        return "agent" in self._names

    @cached_property
    def params(self) -> type[msgspec.Struct]:
        """The parameters as a struct, which checks them and gives their schema."""
        kinds = self.function.__annotations__
        defaults = self._defaults()
        fields = []
        for name in self._names:
            fields.append((name, kinds[name], defaults.get(name, msgspec.NODEFAULT)))
        for name, kind in COMMON.items():
            if name not in self._names:
                fields.append((name, kind | None, None))
        title = self.name.title().replace(".", "").replace("-", "").replace("_", "")
        return msgspec.defstruct(f"{title}Params", fields, kw_only=True, forbid_unknown_fields=True)

    @property
    def results(self) -> tuple[type, ...]:
        """The types of its result. Only `wait` has several."""
        (kind,) = get_args(self.function.__annotations__["return"])
        return get_args(kind) or (kind,)


@cache
def find(name: str) -> Operation:
    known = named(name)
    if known is None:
        hint = suggestion(name[:MOST_COMPARED], [one for one in NAMES if one not in FOR_PEOPLE])
        raise BadInput(
            "unknown_op",
            f"There is no operation `{one_line(name)}`.{hint}",
            [Step("capabilities", "See the operations.")],
        )
    return Operation(known)
