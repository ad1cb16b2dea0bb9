"""The reflex operations."""

from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from decapod_git import clock
from decapod_git.errors import BadInput, Step
from decapod_git.ledger.store import Ledger, Transaction
from decapod_git.subsystems.declare import MOST_TEXT, Limit, Reply, about
from decapod_git.subsystems.reflex import configs, stream
from decapod_git.subsystems.reflex.configs import ActionType, TriggerType
from decapod_git.subsystems.reflex.stream import REFLEX, Reflex, Rule, Status
from decapod_git.subsystems.session import Session
from decapod_git.text import listing, one_line, required, the_one

ReflexId = Annotated[str, about("The reflex's id, a unique prefix of it, or its name.", most=2000)]
Name = Annotated[str, about("What to call it.", most=200)]
Description = Annotated[str, about("What it is for.", most=MOST_TEXT)]
Trigger = Annotated[TriggerType, about("What sets it off.")]
Action = Annotated[ActionType, about("What it does.")]
TriggerConfig = Annotated[
    dict[str, Any], about("A JSON object; `schema --subsystem reflex` has its keys.", most=20)
]
ActionConfig = TriggerConfig
Scope = Annotated[str, about("A label by which to list and run several together.", most=200)]
Tags = Annotated[
    list[Annotated[str, about("A label.", most=200)]], about("Labels.", most=100, commas=True)
]
ForAgent = Annotated[str, about("The agent who gets the tasks.", most=200)]


class OneReflex(Struct):
    reflex: Reflex


class Reflexes(Struct):
    reflexes: list[Reflex]
    total: int


def find(ledger: Ledger, given: str) -> Reflex:
    """The one reflex that has that name, or else whose id begins so."""
    reflexes = stream.every(ledger.state(REFLEX))
    typed = given.strip().lower()
    found = [reflex for reflex in reflexes if reflex.name.lower() == typed]
    if typed and not found:
        prefix = "r-" + typed.removeprefix("r-")
        found = [reflex for reflex in reflexes if reflex.id.startswith(prefix)]
    steps = [Step("reflex.list", "See the reflexes.")]
    the_one([reflex.id for reflex in found], given, "reflex", steps)
    return found[0]


def _row(reflex: Reflex) -> str:
    trigger = one_line(reflex.trigger_type)
    if reflex.due_at:
        trigger += f", next {clock.brief(reflex.due_at)}"
    rule = f"{trigger} -> {one_line(reflex.action_type)}"
    return f"{reflex.id}  {reflex.status:<6}  {one_line(reflex.name, 60)}  ({rule})"


def get(session: Session, id: ReflexId) -> Reply[OneReflex]:
    """Show a reflex."""
    reflex = find(session.ledger, id)
    facts = {
        "trigger": reflex.trigger_config,
        "action": reflex.action_config,
        "last outcome": reflex.last_outcome,
    }
    lines = [_row(reflex)]
    for label, value in facts.items():
        if value:
            lines.append(f"  {label}: {msgspec.json.encode(value).decode()}")
    step = Step("reflex.run", "Try it.", {"id": reflex.id, "dry_run": True})
    return Reply(OneReflex(reflex), "\n".join(lines), [step])


def _added(session: Session, rule: Rule) -> Reply[OneReflex]:
    """Add a rule, unless the very same one is there, and show it."""
    required(rule.name, "The name")
    event = stream.Added(rule, configs.next_due(rule))

    def add_once(transaction: Transaction) -> str:
        for reflex in stream.every(transaction.state):
            if stream.rule_fields(reflex) == stream.rule_fields(rule):
                return reflex.id
        return stream.id_from(transaction.emit(event))

    reflex_id = session.ledger.write(REFLEX, session.actor, add_once)
    return get(session, reflex_id)


def add(
    session: Session,
    *,
    name: Name,
    trigger_type: Trigger,
    trigger_config: TriggerConfig | None = None,
    action_type: Action,
    action_config: ActionConfig | None = None,
    description: Description = "",
    scope: Scope = "root",
    tags: Tags | None = None,
    status: Annotated[Status, about("A paused one never fires.")] = "active",
) -> Reply[OneReflex]:
    """Add a rule that runs an action on a trigger."""
    rule = Rule(
        name=name,
        description=description,
        trigger_type=trigger_type,
        trigger_config=trigger_config or {},
        action_type=action_type,
        action_config=action_config or {},
        scope=scope,
        tags=tags or [],
        status=status,
    )
    return _added(session, rule)


def add_heartbeat_loop(
    session: Session,
    *,
    name: Name,
    agent: ForAgent,
    max_claims: Annotated[
        int, Meta(description="The most tasks to claim at a time.", ge=1, le=1000)
    ] = 1,
) -> Reply[OneReflex]:
    """Add a reflex that claims ready tasks for an agent on `reflex run`."""
    rule = Rule(
        name=name,
        trigger_type="human",
        action_type="todo.heartbeat.autoclaim",
        action_config={"agent": agent, "max_claims": max_claims},
    )
    return _added(session, rule)


def add_human_trigger_loop(
    session: Session,
    *,
    name: Name,
    agent: ForAgent,
    task_title: Annotated[str, about("The task's title.", most=1000)],
) -> Reply[OneReflex]:
    """Add a reflex that, on `reflex run`, adds a task, has the worker do it, and records the
    lesson.
    """
    rule = Rule(
        name=name,
        trigger_type="human",
        action_type="todo.human.trigger.loop",
        action_config={"agent": agent, "task_title": task_title},
    )
    return _added(session, rule)


def add_health_trigger(
    session: Session,
    *,
    name: Name = "health-remediation",
    watch_states: Annotated[
        list[str], about("STALE, CONTRADICTED, or by default both.", most=10, commas=True)
    ]
    | None = None,
    agent: ForAgent | None = None,
) -> Reply[OneReflex]:
    """Add a reflex that queues a repair task for each degraded health claim."""
    watch = configs.HealthState()
    if watch_states is not None:
        watch = configs.read({"watch_states": watch_states}, configs.HealthState, "trigger")
    rule = Rule(
        name=name,
        trigger_type="health_state",
        trigger_config={"watch_states": watch.watch_states},
        action_type="todo.health.remediate",
        action_config={"agent": agent} if agent else {},
    )
    return _added(session, rule)


def update(
    session: Session,
    id: ReflexId,
    *,
    name: Name | None = None,
    trigger_type: Trigger | None = None,
    trigger_config: TriggerConfig | None = None,
    action_type: Action | None = None,
    action_config: ActionConfig | None = None,
    description: Description | None = None,
    scope: Scope | None = None,
    tags: Tags | None = None,
    status: Annotated[Status, about("A paused one never fires.")] | None = None,
) -> Reply[OneReflex]:
    """Change a reflex. A config or a list replaces the present one."""
    given: dict[str, Any] = {
        "name": name,
        "trigger_type": trigger_type,
        "trigger_config": trigger_config,
        "action_type": action_type,
        "action_config": action_config,
        "description": description,
        "scope": scope,
        "tags": tags,
        "status": status,
    }
    changes = {key: value for key, value in given.items() if value is not None}
    if not changes:
        message = "Say what to change, with --name, --status, --trigger-config or another flag."
        raise BadInput("bad_params", message)
    reflex = find(session.ledger, id)
    present = stream.rule_fields(reflex)
    _pair_up(changes, present, "trigger_type", "trigger_config")
    _pair_up(changes, present, "action_type", "action_config")
    rule = Rule(**(present | changes))
    required(rule.name, "The name")
    due_at = None
    if changes != {"status": "paused"}:  # a rule that cannot be read here can still be paused
        due_at = configs.next_due(rule)
    event = stream.Updated(reflex.id, rule, list(changes), due_at)
    session.ledger.append(REFLEX, session.actor, event)
    return get(session, reflex.id)


def _pair_up(
    changes: dict[str, Any], present: dict[str, Any], type_key: str, config_key: str
) -> None:
    """Make a type and its config change together, so that merged updates never mismatch them."""
    if type_key not in changes and config_key not in changes:
        return
    changes.setdefault(type_key, present[type_key])
    if changes[type_key] == present[type_key]:
        changes.setdefault(config_key, present[config_key])
    else:
        changes.setdefault(config_key, {})


def delete(session: Session, id: ReflexId) -> Reply[OneReflex]:
    """Delete a reflex. Its history stays in `audit`."""
    reflex = find(session.ledger, id)
    session.ledger.append(REFLEX, session.actor, stream.Deleted(reflex.id))
    return Reply(OneReflex(reflex), f"Deleted {reflex.id}.")


def list_reflexes(
    session: Session,
    *,
    status: Annotated[Status, about("Only those with this status.")] | None = None,
    scope: Scope | None = None,
    tags: Tags | None = None,
    limit: Limit = 50,
) -> Reply[Reflexes]:
    """List the reflexes, oldest first."""
    found = stream.every(session.ledger.state(REFLEX))
    if status is not None:
        found = [reflex for reflex in found if reflex.status == status]
    if scope is not None:
        found = [reflex for reflex in found if reflex.scope == scope]
    if tags:
        found = [reflex for reflex in found if set(tags).issubset(reflex.tags)]
    shown = found[: limit or None]
    text = listing([_row(reflex) for reflex in shown], len(found), "No reflexes.")
    return Reply(Reflexes(shown, len(found)), text)
