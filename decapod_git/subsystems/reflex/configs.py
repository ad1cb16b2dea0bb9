"""What each trigger and action takes, checked when a reflex is written and again when it fires."""

from datetime import UTC, datetime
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


def read(given: dict[str, Any], kind: type[Config], what: str) -> Config:
    values = {
        _OTHER_KEYS.get(name, name): value
        for key, value in given.items()
        if (name := key.lower().replace("-", "_"))
    }
    for key in values.keys() - set(kind.__struct_fields__):
        hint = (
            suggestion(key, kind.__struct_fields__)
            or f" It takes: {', '.join(kind.__struct_fields__) or 'nothing'}."
        )
        raise BadInput(
            "bad_config", f"The {what} config has the unknown key `{one_line(key)}`.{hint}"
        )
    if isinstance(states := values.get("watch_states"), str | list):
        values["watch_states"] = [
            str(one).strip().upper()
            for one in (states.split(",") if isinstance(states, str) else states)
        ]
    try:
        return msgspec.convert(values, kind)
    except msgspec.ValidationError as error:
        raise BadInput(
            "bad_config", f"The {what} config: {str(error).replace('`$.', '`')}."
        ) from None


def parts(rule: Rule) -> tuple[Struct, Struct]:
    """The trigger's config and the action's."""
    if rule.trigger_type not in TRIGGERS or rule.action_type not in ACTIONS:
        raise BadInput(
            "bad_config", "Its trigger or action is unknown; a newer release may know it."
        )
    return read(rule.trigger_config, TRIGGERS[rule.trigger_type], "trigger"), read(
        rule.action_config, ACTIONS[rule.action_type], "action"
    )


def next_due(rule: Rule) -> str | None:
    """The first time after now, so that however many were missed count as one."""
    trigger = parts(rule)[0]
    if not isinstance(trigger, Cron):
        return None
    from zoneinfo import ZoneInfo

    from cronsim import CronSim, CronSimError

    expression = _NICKNAMES.get(trigger.expression.strip().lower(), trigger.expression)
    try:
        zone = UTC if trigger.timezone.upper() == "UTC" else ZoneInfo(trigger.timezone)
        return clock.stamp(
            next(CronSim(expression, datetime.fromisoformat(clock.now()).astimezone(zone)))
        )
    except (CronSimError, StopIteration) as error:
        message = f"`{one_line(trigger.expression)}` is not a cron expression: {str(error) or 'it never comes due'}."
        raise BadInput("bad_config", message) from None
    except (KeyError, ValueError, OSError):
        raise BadInput(
            "bad_config", f"`{one_line(trigger.timezone)}` is not a time zone such as Europe/Paris."
        ) from None
