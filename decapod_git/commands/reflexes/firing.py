"""Deciding whether a reflex is due, and firing it once, whoever else has seen that it is."""

from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Literal

from msgspec import Struct

from decapod_git import clock
from decapod_git.errors import DecapodError, as_decapod_error
from decapod_git.ledger.events import Rejected
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.reflex import configs
from decapod_git.subsystems.reflex.stream import (
    REFLEX,
    Caused,
    Ran,
    Reflex,
    Triggered,
    every,
    path_of,
)
from decapod_git.subsystems.session import Session
from decapod_git.text import one_line

if TYPE_CHECKING:
    from decapod_git.subsystems.health.standing import Episode


class Fired(Struct):
    """`actions` are the events that it caused."""

    id: str
    name: str
    trigger_type: str
    action_type: str
    outcome: Literal["ok", "failed", "dry_run"]
    message: str
    task_ids: list[str] = []
    actions: list[Caused] = []

    def __str__(self) -> str:
        return f"{self.id} ({one_line(self.name, 60)}): {self.outcome.replace('_', ' ')}. {self.message}"


def _news(clone: Clone, reflex: Reflex) -> "list[Episode]":
    """The spells of bad health that the reflex has yet to act on."""
    trigger, action = configs.parts(reflex)
    if not isinstance(trigger, configs.HealthState) and not isinstance(action, configs.Remediate):
        return []
    from decapod_git.subsystems.health import remediation, standing

    watch = trigger if isinstance(trigger, configs.HealthState) else configs.HealthState()
    named, gates = (
        [name.lower() for name in watch.claims],
        [gate.name for gate in clone.trunk.policy.gate],
    )
    found = [
        one
        for one in standing.episodes(clone)
        if one.claim.state in watch.watch_states and one.claim.gate in gates
    ]
    found = [one for one in found if not named or one.claim.id.lower() in named]
    if isinstance(action, configs.Remediate):
        return [one for one in found if not remediation.is_handled(clone.ledger, one)]
    return [
        one for one in found if reflex.seen.get(one.claim.id) not in [run.id for run in one.runs]
    ]


def _is_due(clone: Clone, reflex: Reflex) -> bool:
    if reflex.trigger_type == "cron":
        return (reflex.due_at or "") <= clock.now()
    return reflex.trigger_type == "human" or bool(_news(clone, reflex))


def _take_turn(session: Session, reflex: Reflex, news: "list[Episode]") -> bool:
    """False if another process or clone has taken this one."""
    event = Triggered(
        reflex.id,
        reflex.firing,
        configs.next_due(reflex),
        {one.claim.id: one.runs[0].id for one in news},
    )
    try:
        event_id = session.ledger.append(REFLEX, session.actor, event)
    except Rejected:
        return False
    session.home.push()
    session.home.forget_conflict(event_id)
    now = session.ledger.state(REFLEX).get(path_of(reflex.id), Reflex)
    return now is not None and now.firing == event_id


def _fire(session: Session, reflex: Reflex, *, force: bool, dry_run: bool) -> Fired | None:
    from decapod_git.commands.reflexes import actions

    fired, written = (
        Fired(reflex.id, reflex.name, reflex.trigger_type, reflex.action_type, "ok", ""),
        session.ledger.written,
    )
    before, is_interrupted = len(written), False
    try:
        if not (force or _is_due(session.clone, reflex)):
            return None
        action, news = configs.parts(reflex)[1], _news(session.clone, reflex)
        if dry_run:
            about = f" for {', '.join(one.claim.id for one in news)}" if news else ""
            fired.outcome, fired.message = "dry_run", f"It would run {reflex.action_type}{about}."
            return fired
        # Remediation is the same in every clone, so it needs no turn, and one that failed is tried again.
        repeatable = reflex.trigger_type == "health_state" and isinstance(action, configs.Remediate)
        if (
            reflex.trigger_type != "human"
            and not repeatable
            and not _take_turn(session, reflex, news)
        ):
            return None
        fired.message, fired.task_ids = actions.perform(session, action, news)
    except (Exception, KeyboardInterrupt) as error:
        is_interrupted = isinstance(error, KeyboardInterrupt)
        fired.outcome, fired.message = "failed", as_decapod_error(error).message
    caused = [(stream, entry) for stream, entry in written[before:] if stream is not REFLEX]
    fired.actions = [
        Caused(stream.name, entry.id, stream.sentence(entry)) for stream, entry in caused
    ]
    # One that fails before it has acted would otherwise write a line at every heartbeat.
    if not dry_run and (
        len(written) > before
        or reflex.trigger_type == "human"
        or reflex.last_outcome != fired.outcome
    ):
        with suppress(DecapodError, OSError):
            outcome: Literal["ok", "failed"] = "ok" if fired.outcome == "ok" else "failed"
            session.ledger.append(
                REFLEX,
                session.actor,
                Ran(reflex.id, reflex.action_type, outcome, fired.message, fired.actions),
            )
    if is_interrupted:
        raise KeyboardInterrupt
    return fired


def fire(
    session: Session,
    reflexes: Sequence[Reflex],
    limit: int = 0,
    *,
    force: bool = False,
    dry_run: bool = False,
) -> list[Fired]:
    results: list[Fired] = []
    for reflex in reflexes:
        if reflex.status == "active" and (not limit or len(results) < limit):
            results += filter(None, [_fire(session, reflex, force=force, dry_run=dry_run)])
    if results and not dry_run:
        session.home.push()
    return results


def fire_due(session: Session) -> None:
    """In passing: the remote is asked only once something looks due here, and nothing fails the caller's command."""

    def automatic() -> list[Reflex]:
        found = every(session.ledger.state(REFLEX))
        return [
            one
            for one in found
            if one.trigger_type in ("cron", "health_state") and one.status == "active"
        ]

    def looks_due(reflex: Reflex) -> bool:
        try:
            return _is_due(session.clone, reflex)
        except DecapodError:
            return True  # so that its failure is reported

    try:
        if any(map(looks_due, automatic())):
            session.home.pull(trunk=True)
            for fired in fire(session, automatic()):
                session.notes.add(
                    f"{'Warning: the reflex' if fired.outcome == 'failed' else 'The reflex'} {fired}"
                )
    except (DecapodError, OSError) as error:
        session.notes.add(f"Warning: the reflexes did not run. {as_decapod_error(error).message}")
