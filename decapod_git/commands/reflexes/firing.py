"""Deciding whether a reflex is due, and firing it once, whoever else has seen that it is."""

from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Literal

from msgspec import Struct

from decapod_git import clock
from decapod_git.errors import DecapodError, as_decapod_error
from decapod_git.ledger.events import Rejected
from decapod_git.ledger.screening import masked
from decapod_git.ledger.store import Ledger
from decapod_git.subsystems.caller.identity import Caller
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
from decapod_git.subsystems.sharing.home import Home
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
        outcome = self.outcome.replace("_", " ")
        return f"{self.id} ({one_line(self.name, 60)}): {outcome}. {self.message}"


def _watched_episodes(clone: Clone, watch: configs.HealthState) -> "list[Episode]":
    from decapod_git.subsystems.health import standing

    named = [name.lower() for name in watch.claims]
    gates = [gate.name for gate in clone.trunk.policy.gate]
    watched = []
    for episode in standing.episodes(clone):
        claim = episode.claim
        if named and claim.id.lower() not in named:
            continue
        if claim.state in watch.watch_states and claim.gate in gates:
            watched.append(episode)
    return watched


def _has_seen(reflex: Reflex, episode: "Episode") -> bool:
    last_seen = reflex.seen.get(episode.claim.id)
    return any(run.id == last_seen for run in episode.runs)


def _news(clone: Clone, reflex: Reflex) -> "list[Episode]":
    """The spells of bad health that the reflex has yet to act on."""
    trigger, action = configs.parts(reflex)
    if isinstance(trigger, configs.HealthState):
        episodes = _watched_episodes(clone, trigger)
    elif isinstance(action, configs.Remediate):
        episodes = _watched_episodes(clone, configs.HealthState())
    else:
        return []
    if isinstance(action, configs.Remediate):
        from decapod_git.subsystems.health.remediation import is_handled

        return [episode for episode in episodes if not is_handled(clone.ledger, episode)]
    return [episode for episode in episodes if not _has_seen(reflex, episode)]


def _is_due(clone: Clone, reflex: Reflex) -> bool:
    if reflex.trigger_type == "human":
        return True
    if reflex.trigger_type == "cron":
        return reflex.due_at is None or reflex.due_at <= clock.now()
    return bool(_news(clone, reflex))


def _needs_turn(reflex: Reflex, action: Struct) -> bool:
    if reflex.trigger_type == "health_state" and isinstance(action, configs.Remediate):
        return False  # it is the same in every clone, and one that failed is tried again
    return reflex.trigger_type != "human"


def _take_turn(caller: Caller, home: Home, reflex: Reflex, news: "list[Episode]") -> bool:
    """Claim this firing. False if another process or clone has."""
    seen = {episode.claim.id: episode.runs[0].id for episode in news}
    event = Triggered(reflex.id, reflex.firing, configs.next_due(reflex), seen)
    try:
        event_id = caller.clone.ledger.append(REFLEX, caller.name, event)
    except Rejected:
        return False
    home.push()
    home.forget_conflict(event_id)
    now = caller.clone.ledger.state(REFLEX).get(path_of(reflex.id), Reflex)
    return now is not None and now.firing == event_id


def _fired(reflex: Reflex, outcome: Literal["ok", "failed", "dry_run"], message: str) -> Fired:
    return Fired(reflex.id, reflex.name, reflex.trigger_type, reflex.action_type, outcome, message)


def _act(session: Session, reflex: Reflex, *, force: bool, dry_run: bool) -> Fired | None:
    """Run the reflex's action, if it is due and this call's turn."""
    from decapod_git.commands.reflexes import actions

    if not force and not _is_due(session.clone, reflex):
        return None
    _, action = configs.parts(reflex)
    news = _news(session.clone, reflex)
    if dry_run:
        message = f"It would run {reflex.action_type}"
        if news:
            message += f" for {', '.join(episode.claim.id for episode in news)}"
        return _fired(reflex, "dry_run", f"{message}.")
    if _needs_turn(reflex, action) and not _take_turn(session.caller, session.home, reflex, news):
        return None
    done = actions.perform(session, action, news)
    fired = _fired(reflex, "ok", done.message)
    fired.task_ids = done.task_ids
    return fired


def _record_run(caller: Caller, fired: Fired) -> None:
    outcome: Literal["ok", "failed"] = "ok" if fired.outcome == "ok" else "failed"
    event = masked(Ran(fired.id, fired.action_type, outcome, fired.message, fired.actions))
    with suppress(DecapodError, OSError):
        caller.clone.ledger.append(REFLEX, caller.name, event)


def _fire(session: Session, reflex: Reflex, *, force: bool, dry_run: bool) -> Fired | None:
    """Act, and record how it went. Any error is an outcome, so that other reflexes still fire."""
    written = session.ledger.written
    written_before = len(written)
    is_interrupted = False
    try:
        fired = _act(session, reflex, force=force, dry_run=dry_run)
    except (Exception, KeyboardInterrupt) as error:
        is_interrupted = isinstance(error, KeyboardInterrupt)
        fired = _fired(reflex, "failed", as_decapod_error(error).message)
    if fired is None:
        return None
    for stream, entry in written[written_before:]:
        if stream is not REFLEX:
            fired.actions.append(Caused(stream.name, entry.id, stream.sentence(entry)))
    # One that fails before it has acted would otherwise write a line at every heartbeat.
    has_acted = len(written) > written_before
    is_news = has_acted or reflex.trigger_type == "human" or reflex.last_outcome != fired.outcome
    if is_news and not dry_run:
        _record_run(session.caller, fired)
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
    """Fire those of the reflexes that are active and due, up to `limit` of them."""
    results: list[Fired] = []
    for reflex in reflexes:
        if limit and len(results) >= limit:
            break
        if reflex.status != "active":
            continue
        if fired := _fire(session, reflex, force=force, dry_run=dry_run):
            results.append(fired)
    if results and not dry_run:
        session.home.push()
    return results


def _automatic(ledger: Ledger) -> list[Reflex]:
    """The active reflexes that need nobody to run them."""
    active = [reflex for reflex in every(ledger.state(REFLEX)) if reflex.status == "active"]
    return [reflex for reflex in active if reflex.trigger_type in ("cron", "health_state")]


def _looks_due(clone: Clone, reflex: Reflex) -> bool:
    try:
        return _is_due(clone, reflex)
    except DecapodError:
        return True  # so that its failure is reported


def fire_due(session: Session) -> None:
    """Fire what is due, in the course of another command, which nothing here can fail.

    The remote is asked only once something looks due in this clone.
    """
    try:
        if not any(_looks_due(session.clone, reflex) for reflex in _automatic(session.ledger)):
            return
        session.home.pull(trunk=True)
        for fired in fire(session, _automatic(session.ledger)):
            if fired.outcome == "failed":
                session.notes.add(f"Warning: the reflex {fired}")
            else:
                session.notes.add(f"The reflex {fired}")
    except (DecapodError, OSError) as error:
        session.notes.add(f"Warning: the reflexes did not run. {as_decapod_error(error).message}")
