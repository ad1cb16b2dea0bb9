"""Operations that describe the tool itself. They need no repository."""

import json
from typing import Annotated, Any

import msgspec
from msgspec import Struct

from decapod_git import __version__
from decapod_git.errors import INTERLOCKS, BadInput, Step
from decapod_git.ledger.stream import FORMAT
from decapod_git.operations import catalog, registry
from decapod_git.operations.envelope import Envelope
from decapod_git.subsystems.declare import Reply, about
from decapod_git.subsystems.session import Session
from decapod_git.text import one_line


class Described(Struct):
    name: str
    description: str
    command: str


class Capabilities(Struct):
    version: str
    format: int
    ops: list[Described]
    interlock_codes: list[str]


class Schemas(Struct):
    """JSON Schemas, each complete in itself."""

    ops: dict[str, dict[str, Any]]
    envelope: dict[str, Any] | None
    policy: dict[str, Any] | None
    reflex_configs: dict[str, dict[str, Any]] | None = None


def _callable() -> list[str]:
    return [name for name in catalog.NAMES if name not in catalog.FOR_PEOPLE]


def capabilities(_session: Session) -> Reply[Capabilities]:
    """List the operations and the interlock codes."""
    ops = []
    lines = []
    for name in _callable():
        description = registry.find(name).description
        ops.append(Described(name, description, f"git decapod {catalog.words_of(name)}"))
        lines.append(f"{name:<18} {description}")
    lines.append(f"Interlock codes: {', '.join(INTERLOCKS)}")
    result = Capabilities(__version__, FORMAT, ops, list(INTERLOCKS))
    return Reply(result, "\n".join(lines), [Step("agent.init", "Get a briefing.")])


def _names_in(subsystem: str | None) -> list[str]:
    if subsystem is None:
        return _callable()
    wanted = subsystem.strip().lower()
    groups = {name: name.partition(".")[0] for name in _callable()}
    names = [name for name, group in groups.items() if wanted in (group, name)]
    if not names:
        known = ", ".join(dict.fromkeys(groups.values()))
        message = f"There is no subsystem `{one_line(subsystem)}`. There are: {known}."
        raise BadInput("bad_params", message)
    return names


def _result_schema(operation: registry.Operation) -> dict[str, Any]:
    if len(operation.results) == 1:
        return msgspec.json.schema(operation.results[0])
    alternatives, definitions = msgspec.json.schema_components(operation.results)
    return {"anyOf": list(alternatives), "$defs": definitions}


def _schemas_of(operation: registry.Operation) -> dict[str, Any]:
    return {
        "description": operation.description,
        "params": msgspec.json.schema(operation.params),
        "result": _result_schema(operation),
    }


def schema(
    _session: Session,
    *,
    subsystem: Annotated[str, about("Only this group of operations, such as todo.", most=100)]
    | None = None,
) -> Reply[Schemas]:
    """Give the JSON Schemas of the operations' parameters and results, of the envelope and of
    the policy.
    """
    from decapod_git.subsystems.policy.model import Policy

    ops = {name: _schemas_of(registry.find(name)) for name in _names_in(subsystem)}
    result = Schemas(ops, None, None)
    if subsystem is None:
        result.envelope = msgspec.json.schema(Envelope)
        result.policy = msgspec.json.schema(Policy)
    if "reflex.add" in ops:
        from decapod_git.subsystems.reflex.configs import ACTIONS, TRIGGERS

        kinds = TRIGGERS | ACTIONS
        result.reflex_configs = {name: msgspec.json.schema(kind) for name, kind in kinds.items()}
    return Reply(result, json.dumps(msgspec.to_builtins(result), indent=2))
