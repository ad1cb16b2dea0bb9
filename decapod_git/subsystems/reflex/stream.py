"""The stream of reflexes, and of their firings."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct
from msgspec.structs import replace

from decapod_git.ledger.events import Event, Rejected, Timestamp
from decapod_git.ledger.state import State
from decapod_git.ledger.stream import Grammar, Stream
from decapod_git.text import one_line

_README = """\
# Reflexes

This ref is written by `git decapod`. Each file under `reflexes/` is a rule, and the log has each \
time that one fired.

    git log --first-parent refs/decapod/reflex
    git grep -h -e '"name"' -e '_type"' refs/decapod/reflex -- reflexes
"""

Id = Annotated[str, Meta(pattern=r"^r-[0-9a-f]{12}\Z")]
Status = Literal["active", "paused"]
# A change to one of these fields of a rule sets anew when it is due.
_SCHEDULE_FIELDS = {"trigger_type", "trigger_config", "status"}


class Rule(Struct, frozen=True, kw_only=True):
    """The types are plain text here, so that a release which does not know one can still sync the
    stream.
    """

    name: str
    description: str = ""
    trigger_type: str
    trigger_config: dict[str, Any] = {}
    action_type: str
    action_config: dict[str, Any] = {}
    scope: str = "root"
    tags: list[str] = []
    status: Status = "active"


class Reflex(Rule, frozen=True, kw_only=True):
    """`seen` has, for each health claim, the run that last set it off.

    `firing` is its last `reflex.trigger` event.
    """

    id: str
    created_by: str
    created_at: str
    updated_at: str
    due_at: str | None = None
    seen: dict[str, str] = {}
    firing: str | None = None
    last_run_at: str | None = None
    last_outcome: str | None = None


class Caused(Struct, frozen=True):
    stream: str
    event: str
    summary: str


def id_from(event_id: str) -> str:
    return f"r-{event_id[:12]}"


def path_of(reflex_id: str) -> str:
    return f"reflexes/{reflex_id}.json"


class Added(Event, tag="reflex.add", frozen=True):
    rule: Rule
    due_at: Timestamp | None = None

    def sentence(self, event_id: str) -> str:
        return f"Add the reflex {id_from(event_id)}: {one_line(self.rule.name)}"


class ReflexEvent(Event, frozen=True):
    reflex: Id


class Updated(ReflexEvent, tag="reflex.update", frozen=True):
    """`changed` names the fields that are taken from `rule`."""

    rule: Rule
    changed: list[str]
    due_at: Timestamp | None = None

    def sentence(self, event_id: str) -> str:
        return f"Update the reflex {self.reflex}: {one_line(', '.join(self.changed))}"


class Deleted(ReflexEvent, tag="reflex.delete", frozen=True):
    def sentence(self, event_id: str) -> str:
        return f"Delete the reflex {self.reflex}"


class Triggered(ReflexEvent, tag="reflex.trigger", frozen=True):
    """Of those who saw the same last firing (`follows`), only the first gets to act."""

    follows: str | None = None
    due_at: Timestamp | None = None
    seen: dict[str, str] = {}

    def sentence(self, event_id: str) -> str:
        return f"Trigger the reflex {self.reflex}"


class Ran(ReflexEvent, tag="reflex.run", frozen=True):
    action_type: str
    outcome: Literal["ok", "failed"]
    message: str
    actions: list[Caused] = []

    def sentence(self, event_id: str) -> str:
        action = one_line(self.action_type)
        message = one_line(self.message)
        return f"Run the reflex {self.reflex} ({action}): {self.outcome}. {message}"


def _apply(state: State, event_id: str, event: Added | ReflexEvent) -> None:
    if isinstance(event, Added):
        added = _new_reflex(id_from(event_id), event)
        state.put(path_of(added.id), added)
        return
    path = path_of(event.reflex)
    reflex = state.get(path, Reflex)
    if reflex is None:
        if not isinstance(event, Ran):
            raise Rejected(f"There is no reflex {event.reflex}.", "unknown_id")
        state.put(path, None)  # it was deleted while it ran, and the log still records the run
        return
    match event:
        case Ran():
            state.put(path, replace(reflex, last_run_at=event.at, last_outcome=event.outcome))
        case Updated():
            state.put(path, _updated(reflex, event))
        case Triggered():
            state.put(path, _triggered(reflex, event_id, event))
        case Deleted():
            state.put(path, None)


def rule_fields(rule: Rule) -> dict[str, Any]:
    """The fields that say what a rule is, without those that a stored reflex adds."""
    return {name: getattr(rule, name) for name in Rule.__struct_fields__}


def _new_reflex(reflex_id: str, event: Added) -> Reflex:
    return Reflex(
        **rule_fields(event.rule),
        id=reflex_id,
        created_by=event.actor,
        created_at=event.at,
        updated_at=event.at,
        due_at=event.due_at,
    )


def _updated(reflex: Reflex, event: Updated) -> Reflex:
    fields = rule_fields(event.rule)
    values = {name: value for name, value in fields.items() if name in event.changed}
    if _SCHEDULE_FIELDS.intersection(values):
        values["due_at"] = event.due_at
    return replace(reflex, **values, updated_at=event.at)


def _triggered(reflex: Reflex, event_id: str, event: Triggered) -> Reflex:
    if event.follows != reflex.firing:
        raise Rejected(f"{reflex.id} has been triggered meanwhile.")
    return replace(reflex, firing=event_id, due_at=event.due_at, seen=reflex.seen | event.seen)


_EVENTS = (Added, Updated, Deleted, Triggered, Ran)
REFLEX = Stream("reflex", _README, lambda: Grammar(_EVENTS, _apply))


def every(state: State) -> list[Reflex]:
    """All the reflexes, oldest first."""
    paths = [f"reflexes/{name}" for name in state.names("reflexes")]
    state.preload(paths)
    records = [state.get(path, Reflex) for path in paths]
    reflexes = [record for record in records if record is not None]
    return sorted(reflexes, key=lambda reflex: (reflex.created_at, reflex.id))
