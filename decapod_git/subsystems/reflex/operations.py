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
    known, typed = stream.every(ledger.state(REFLEX)), given.strip().lower()
    found = [one for one in known if one.name.lower() == typed]
    found = found or [
        one for one in known if typed and one.id.startswith("r-" + typed.removeprefix("r-"))
    ]
    the_one([one.id for one in found], given, "reflex", [Step("reflex.list", "See the reflexes.")])
    return found[0]


def _row(one: Reflex) -> str:
    due = f", next {clock.brief(one.due_at)}" if one.due_at else ""
    rule = f"{one_line(one.trigger_type)}{due} -> {one_line(one.action_type)}"
    return f"{one.id}  {one.status:<6}  {one_line(one.name, 60)}  ({rule})"


def get(session: Session, id: ReflexId) -> Reply[OneReflex]:
    """Show a reflex."""
    one = find(session.ledger, id)
    facts = {
        "trigger": one.trigger_config,
        "action": one.action_config,
        "last outcome": one.last_outcome,
    }
    lines = [
        _row(one),
        *(
            f"  {name}: {msgspec.json.encode(value).decode()}"
            for name, value in facts.items()
            if value
        ),
    ]
    return Reply(
        OneReflex(one),
        "\n".join(lines),
        [Step("reflex.run", "Try it.", {"id": one.id, "dry_run": True})],
    )


def _added(session: Session, rule: Rule) -> Reply[OneReflex]:
    """Adding the very same rule again adds nothing."""
    required(rule.name, "The name")
    event = stream.Added(rule, configs.next_due(rule))

    def add_once(transaction: Transaction) -> str:
        same = [
            one.id
            for one in stream.every(transaction.state)
            if all(getattr(one, f) == getattr(rule, f) for f in Rule.__struct_fields__)
        ]
        return same[0] if same else stream.id_from(transaction.emit(event))

    return get(session, session.ledger.write(REFLEX, session.actor, add_once))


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
    config = {"agent": agent, "max_claims": max_claims}
    return _added(
        session,
        Rule(
            name=name,
            trigger_type="human",
            action_type="todo.heartbeat.autoclaim",
            action_config=config,
        ),
    )


def add_human_trigger_loop(
    session: Session,
    *,
    name: Name,
    agent: ForAgent,
    task_title: Annotated[str, about("The task's title.", most=1000)],
) -> Reply[OneReflex]:
    """Add a reflex that, on `reflex run`, adds a task, has the worker do it, and records the lesson."""
    config = {"agent": agent, "task_title": task_title}
    return _added(
        session,
        Rule(
            name=name,
            trigger_type="human",
            action_type="todo.human.trigger.loop",
            action_config=config,
        ),
    )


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
    watch = configs.read(
        {} if watch_states is None else {"watch_states": watch_states},
        configs.HealthState,
        "trigger",
    )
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
    given = {
        key: value
        for key, value in locals().items()
        if key in Rule.__struct_fields__ and value is not None
    }
    if not given:
        raise BadInput(
            "bad_params",
            "Say what to change, with --name, --status, --trigger-config or another flag.",
        )
    reflex = find(session.ledger, id)
    for part in ("trigger", "action"):  # a type and its config travel together
        if {f"{part}_type", f"{part}_config"} & given.keys():
            kind = given.setdefault(f"{part}_type", getattr(reflex, f"{part}_type"))
            given.setdefault(
                f"{part}_config",
                getattr(reflex, f"{part}_config")
                if kind == getattr(reflex, f"{part}_type")
                else {},
            )
    rule = Rule(**{key: getattr(reflex, key) for key in Rule.__struct_fields__} | given)
    required(rule.name, "The name")
    due_at = None if given == {"status": "paused"} else configs.next_due(rule)
    session.ledger.append(
        REFLEX, session.actor, stream.Updated(reflex.id, rule, list(given), due_at)
    )
    return get(session, reflex.id)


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
    found = [
        one
        for one in stream.every(session.ledger.state(REFLEX))
        if status in (None, one.status)
        and scope in (None, one.scope)
        and set(tags or ()) <= set(one.tags)
    ]
    shown = found[: limit or None]
    return Reply(
        Reflexes(shown, len(found)), listing(list(map(_row, shown)), len(found), "No reflexes.")
    )
