"""What each trigger and action takes, checked when a reflex is written and again when it fires."""

from datetime import UTC, datetime, tzinfo
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Meta, Struct

from decapod_git import clock
from decapod_git.errors import BadInput
from decapod_git.subsystems.caller.identity import MOST_NAME_LENGTH
from decapod_git.subsystems.declare import MOST_TEXT
from decapod_git.subsystems.reflex.stream import Rule
from decapod_git.subsystems.todo.model import Priority
from decapod_git.text import one_line, suggestion

TriggerType = Literal["human", "cron", "health_state"]
ActionType = Literal["todo.heartbeat.autoclaim", "todo.health.remediate", "todo.human.trigger.loop"]
Watched = Literal["STALE", "CONTRADICTED"]
Config = TypeVar("Config", bound=Struct)
_Agent = Annotated[str, Meta(pattern=r"^\S([^\0]*\S)?\Z", max_length=MOST_NAME_LENGTH)]
_NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
    "@midnight": "0 0 * * *",
}
_OTHER_KEYS = {
    "schedule": "expression",
    "cron": "expression",
    "states": "watch_states",
    "title": "task_title",
}


class Human(Struct):
    pass


class Cron(Struct):
    expression: Annotated[str, Meta(max_length=200)]
    timezone: Annotated[str, Meta(max_length=100)] = "UTC"


class HealthState(Struct):
    """With no `claims`, it watches all."""

    watch_states: Annotated[list[Watched], Meta(min_length=1)] = msgspec.field(
        default_factory=lambda: ["STALE", "CONTRADICTED"]
    )
    claims: list[str] = []


class Autoclaim(Struct):
    """With no `agent`, it claims for the caller."""

    agent: _Agent | None = None
    max_claims: Annotated[int, Meta(ge=1, le=1000)] = 1


class Remediate(Struct):
    """With no `agent`, the task is left for anyone."""

    agent: _Agent | None = None


class Loop(Struct):
    task_title: Annotated[str, Meta(pattern=r"\S", max_length=1000)]
    agent: _Agent | None = None
    description: Annotated[str, Meta(max_length=MOST_TEXT)] = ""
    priority: Priority = "medium"
    tags: list[str] = []


TRIGGERS: dict[str, type[Struct]] = {"human": Human, "cron": Cron, "health_state": HealthState}
ACTIONS: dict[str, type[Struct]] = {
    "todo.heartbeat.autoclaim": Autoclaim,
    "todo.health.remediate": Remediate,
    "todo.human.trigger.loop": Loop,
}


def _with_usual_keys(given: dict[str, Any]) -> dict[str, Any]:
    values = {}
    for key, value in given.items():
        name = key.lower().replace("-", "_")
        if name:
            values[_OTHER_KEYS.get(name, name)] = value
    return values


def _unknown_key(key: str, kind: type[Struct], what: str) -> BadInput:
    hint = suggestion(key, kind.__struct_fields__)
    if not hint:
        keys = ", ".join(kind.__struct_fields__) or "nothing"
        hint = f" It takes: {keys}."
    return BadInput("bad_config", f"The {what} config has the unknown key `{one_line(key)}`.{hint}")


def read(given: dict[str, Any], kind: type[Config], what: str) -> Config:
    """Check a config as it was typed. `what` is "trigger" or "action", for an error's text."""
    values = _with_usual_keys(given)
    for key in values:
        if key not in kind.__struct_fields__:
            raise _unknown_key(key, kind, what)
    states = values.get("watch_states")
    if isinstance(states, str):
        states = states.split(",")
    if isinstance(states, list):
        values["watch_states"] = [str(state).strip().upper() for state in states]
    try:
        return msgspec.convert(values, kind)
    except msgspec.ValidationError as error:
        cause = str(error).replace("`$.", "`")
        raise BadInput("bad_config", f"The {what} config: {cause}.") from None


def parts(rule: Rule) -> tuple[Struct, Struct]:
    """The trigger's config and the action's."""
    if rule.trigger_type not in TRIGGERS or rule.action_type not in ACTIONS:
        message = "Its trigger or action is unknown; a newer release may know it."
        raise BadInput("bad_config", message)
    trigger = read(rule.trigger_config, TRIGGERS[rule.trigger_type], "trigger")
    action = read(rule.action_config, ACTIONS[rule.action_type], "action")
    return trigger, action


def next_due(rule: Rule) -> str | None:
    """When a cron rule is next due. It counts from now, so all missed times count as one."""
    trigger, _ = parts(rule)
    if isinstance(trigger, Cron):
        return first_after(trigger, clock.now())
    return None


def first_after(cron: Cron, moment: str) -> str:
    """The schedule's first time after that moment."""
    from cronsim import CronSim, CronSimError

    expression = _NICKNAMES.get(cron.expression.strip().lower(), cron.expression)
    start = datetime.fromisoformat(moment).astimezone(_zone_named(cron.timezone))
    try:
        return clock.stamp(next(CronSim(expression, start)))
    except (CronSimError, StopIteration, ValueError) as error:
        cause = str(error) or "it never comes due"
        message = f"`{one_line(cron.expression)}` is not a cron expression: {cause}."
        raise BadInput("bad_config", message) from None


def _zone_named(name: str) -> tzinfo:
    if name.upper() == "UTC":
        return UTC
    from zoneinfo import ZoneInfo

    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        message = f"`{one_line(name)}` is not a time zone such as Europe/Paris."
        raise BadInput("bad_config", message) from None
