"""Every operation. Its command, RPC method, schema and reference entry all come from the function named here."""

import inspect
from collections.abc import Callable
from functools import cache, cached_property
from importlib import import_module
from typing import Annotated, Any, get_args

import msgspec

from decapod_git.errors import BadInput, Step
from decapod_git.subsystems.declare import Reply, about
from decapod_git.text import one_line, suggestion

# Named as text, so that a command imports only what it runs.
_FUNCTIONS = {
    "init": "subsystems.setup.init:init",
    "uninstall": "subsystems.setup.init:uninstall",
    "status": "subsystems.flow.status:status",
    "agent.init": "subsystems.flow.status:agent_init",
    "start": "subsystems.flow.start:start",
    "done": "subsystems.flow.done:done",
    "land": "subsystems.flow.land:land",
    "validate.run": "subsystems.flow.validate:validate",
    "sync": "subsystems.sharing.operations:sync",
    "approve": "subsystems.proof.approving:approve",
    "todo.add": "subsystems.todo.editing:add",
    "todo.edit": "subsystems.todo.editing:edit",
    "todo.comment": "subsystems.todo.editing:comment",
    "todo.show": "subsystems.todo.reading:show",
    "todo.list": "subsystems.todo.reading:list_tasks",
    "todo.ready": "subsystems.todo.reading:ready",
    "todo.search": "subsystems.todo.reading:search",
    "todo.log": "subsystems.todo.reading:log",
    "todo.claim": "subsystems.todo.holding:claim",
    "todo.release": "subsystems.todo.holding:release",
    "todo.handoff": "subsystems.todo.holding:handoff",
    "todo.escalate": "subsystems.todo.holding:escalate",
    "todo.close": "subsystems.todo.holding:close",
    "todo.reopen": "subsystems.todo.holding:reopen",
    "todo.heartbeat": "subsystems.todo.holding:heartbeat",
    "workspace.status": "subsystems.workspace.operations:status",
    "workspace.ensure": "subsystems.workspace.operations:ensure",
    "workspace.list": "subsystems.workspace.operations:list_workspaces",
    "workspace.commit": "subsystems.workspace.operations:commit",
    "workspace.update": "subsystems.workspace.operations:update",
    "workspace.publish": "subsystems.workspace.publishing:publish",
    "workspace.run": "subsystems.workspace.contained:run",
    "workspace.remove": "subsystems.workspace.removing:remove",
    "workspace.prune": "subsystems.workspace.removing:prune",
    "proof.run": "subsystems.proof.operations:run",
    "proof.show": "subsystems.proof.operations:show",
    "proof.check": "subsystems.proof.operations:check",
    "federation.add": "subsystems.federation.writing:add",
    "federation.edit": "subsystems.federation.writing:edit",
    "federation.supersede": "subsystems.federation.relating:supersede",
    "federation.deprecate": "subsystems.federation.relating:deprecate",
    "federation.dispute": "subsystems.federation.relating:dispute",
    "federation.reinstate": "subsystems.federation.relating:reinstate",
    "federation.link": "subsystems.federation.relating:link",
    "federation.promote": "subsystems.federation.writing:promote",
    "federation.show": "subsystems.federation.reading:show",
    "federation.list": "subsystems.federation.reading:list_nodes",
    "federation.search": "subsystems.federation.reading:search",
    "federation.graph": "subsystems.federation.graph:graph",
    "assurance.evaluate": "subsystems.flow.assurance:evaluate",
    "audit": "subsystems.audit.operations:audit",
    "doctor": "subsystems.setup.doctor:doctor",
    "fsck": "subsystems.setup.fsck:fsck",
    "cache.rebuild": "subsystems.setup.fsck:rebuild",
    "capabilities": "operations.describe:capabilities",
    "schema": "operations.describe:schema",
}
NAMES = tuple(_FUNCTIONS)
ALIASES = {
    "todo.get": "todo.show",
    "todo.done": "done",
    "federation.get": "federation.show",
    "validate": "validate.run",
}
# An argument that may be one of two things answers to either name.
PARAMETER_ALIASES = {("federation.supersede", "old"): "id", ("land", "rev"): "id"}
FOR_PEOPLE = ("approve",)

COMMON = {
    "agent": Annotated[
        str, about("Who is calling; by default DECAPOD_AGENT_ID, the workspace's owner, or user.email.")
    ],
    "cwd": Annotated[str, about("Act as if called from this folder.", most=4096)],
}


class Operation:
    def __init__(self, name: str) -> None:
        module, _, function = _FUNCTIONS[name].partition(":")
        self.name = name
        self.function: Callable[..., Reply[Any]] = getattr(import_module(f"decapod_git.{module}"), function)
        self.description = " ".join((self.function.__doc__ or "").split())
        self._parameters = list(inspect.signature(self.function).parameters.values())[1:]

    @property
    def arguments(self) -> list[str]:
        """The parameters that the command takes by position."""
        return [parameter.name for parameter in self._parameters if parameter.kind is not parameter.KEYWORD_ONLY]

    @cached_property
    def params(self) -> type[msgspec.Struct]:
        own = [
            (p.name, p.annotation, msgspec.NODEFAULT if p.default is p.empty else p.default) for p in self._parameters
        ]
        fields = [*own, *((name, kind | None, None) for name, kind in COMMON.items())]
        return msgspec.defstruct(
            self.name.title().replace(".", "") + "Params", fields, kw_only=True, forbid_unknown_fields=True
        )

    @property
    def result(self) -> type:
        kind: type = get_args(self.function.__annotations__["return"])[0]
        return kind


@cache
def find(name: str) -> Operation:
    known = ALIASES.get(name.lower(), name.lower())
    if known not in _FUNCTIONS:
        hint = suggestion(name[:100], [one for one in NAMES if one not in FOR_PEOPLE])
        raise BadInput(
            "unknown_op",
            f"There is no operation `{one_line(name)}`.{hint}",
            [Step("capabilities", "See the operations.")],
        )
    return Operation(known)


def words_of(name: str) -> str:
    """The operation as a command."""
    return "validate" if name == "validate.run" else name.replace(".", " ")
