"""Heartbeats. Each is a small local file; the stream hears of one at most once per half lease."""

import time
from contextlib import suppress
from pathlib import Path

import msgspec

from decapod_git import clock, files
from decapod_git.errors import DecapodError, Refusal, Step
from decapod_git.git.repo import Repo
from decapod_git.ledger.events import digest
from decapod_git.ledger.store import Ledger, Transaction
from decapod_git.progress import Watch
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.todo import handovers, lookup, renewals
from decapod_git.subsystems.todo.model import Task
from decapod_git.subsystems.todo.stream import TODO
from decapod_git.text import one_line

_MOST_PAUSE_SECONDS = 30
_CHECKS_PER_LEASE = 8
# These deal with a damaged stream themselves.
_REPAIRING_OPS = ("doctor", "fsck", "sync")


class Beat(msgspec.Struct):
    agent: str
    at: str = ""
    op: str = ""
    count: int = 0
    # The claims, taken from this agent, that it has been told of.
    told: list[str] = []
    commits: int = 0


def _folder(repo: Repo) -> Path:
    return repo.private_dir / "heartbeats"


def _path(caller: Caller) -> Path:
    return _folder(caller.clone.repo) / f"{digest(caller.name)[:16]}.json"


def commits_file(caller: Caller) -> Path:
    """The pre-commit script adds a byte to it for each commit that it passes on its own."""
    path = _path(caller)
    if not path.exists():
        _write(path, Beat(caller.name, clock.now()))
    return path.with_suffix(".commits")


def _write(path: Path, beat: Beat) -> None:
    files.replace_file(path, msgspec.json.encode(beat))


def _advance(path: Path, last: Beat, beat: Beat) -> None:
    """Replacing a file waits for the disk, so a burst of calls writes in place.

    Only digits change then, and a reader who sees some of each is off by under a second.
    """
    is_same_second = clock.brief(last.at) == clock.brief(beat.at)
    is_burst = is_same_second and (last.op, last.told) == (beat.op, beat.told)
    if is_burst and files.overwrite(path, msgspec.json.encode(last), msgspec.json.encode(beat)):
        return
    _write(path, beat)


def _read(path: Path) -> Beat | None:
    """Read a heartbeat, counting in the commits that were made since it was written."""
    try:
        beat = msgspec.json.decode(path.read_bytes(), type=Beat)
    except (OSError, msgspec.DecodeError):
        return None
    with suppress(OSError):
        commits = path.with_suffix(".commits").stat()
        if commits.st_size > beat.commits:
            beat.at = max(beat.at, clock.of(commits.st_mtime))
            beat.op = "commit"
            beat.count += commits.st_size - beat.commits
            beat.commits = commits.st_size
    return beat


def all_beats(repo: Repo) -> list[Beat]:
    beats = [_read(path) for path in _folder(repo).glob("*.json")]
    return [beat for beat in beats if beat]


def record(session: Session, op: str) -> None:
    """Record that the caller is alive, and renew their leases.

    It never fails: a read must be answered even where nothing can be written.
    """
    with suppress(DecapodError, OSError):
        name = session.actor
        path = _path(session.caller)
        if not session.ledger.refs and not session.repo.private_dir.exists():
            return  # the tool is not in use here
        last = _read(path) or Beat(name)
        if op not in _REPAIRING_OPS:
            session.notes.extend(_warnings_of_damage(session.ledger))
        session.notes.extend(keep_leases(session.caller))
        told = []
        for task in lookup.taken_from(session.ledger, name):
            if task.claim is None:
                continue
            told.append(task.claim.id)
            if task.claim.id not in last.told:
                session.notes.add(taken_over(task.id, task.holder))
        losses = handovers.losses(session.caller, op, last.told)
        told += losses
        session.notes.extend(filter(None, losses.values()))
        if op != "start":
            session.notes.extend(handovers.arrivals(session.caller))
        _advance(path, last, Beat(name, clock.now(), op, last.count + 1, told, last.commits))


def tell_of_losses(session: Session, op: str) -> None:
    """For a command that has fetched since its heartbeat, and may have learnt of one."""
    last = _read(_path(session.caller)) or Beat(session.actor)
    session.notes.extend(filter(None, handovers.losses(session.caller, op, last.told).values()))


def _warnings_of_damage(ledger: Ledger) -> list[str]:
    moved = ledger.cut_short()
    if not moved:
        return []
    return [
        f"Warning: {', '.join(moved)} was moved by hand and lacks events. "
        "`git decapod doctor` restores them."
    ]


def _lacks_lease(name: str, task: Task) -> bool:
    if task.settled:
        return False
    return task.holder != name or task.lapsed(clock.now())


def require_alive(caller: Caller, task: Task | None) -> None:
    """The built-in gate: this call's heartbeat is on record, and the task is still the caller's."""
    repo = caller.clone.repo
    beat = _read(_path(caller))
    last_at = beat.at if beat else None
    is_recorded = last_at is not None and last_at >= caller.called_at
    if repo.private_dir.exists() and not is_recorded:
        message = (
            f"Your heartbeat could not be recorded in {_folder(repo)}, "
            "so others will take you for dead."
        )
        hint = "Make that folder writable."
        step = Step("todo.heartbeat", "Try again.")
    elif task and _lacks_lease(caller.name, task):
        holder = one_line(task.holder or "nobody")
        message = f"You have no live lease on {task.id}: {holder} has the claim."
        hint = "Start it again if it is free. If not, tell the holder about your work."
        step = Step("todo.show", "See it.", {"id": task.id})
    else:
        return
    raise Refusal("claim_required", message, hint, [step], evidence={"heartbeat": last_at})


def taken_over(task_id: str, holder: str | None) -> str:
    name = one_line(holder or "")
    return f"Your lease on {task_id} lapsed, and {name} took it over. Your branch is kept."


def _pause(caller: Caller) -> float:
    """The seconds between two looks at the leases, or two tries to send them."""
    lease = clock.seconds(caller.clone.trunk.rules.policy.lease)
    return min(_MOST_PAUSE_SECONDS, lease / _CHECKS_PER_LEASE)


def keep_leases(caller: Caller) -> list[str]:
    """Renew the caller's leases that are half gone, without waiting for home. Gives warnings."""
    ledger = caller.clone.ledger
    due = "holder = ? AND NOT landed AND renew_at < ?"

    def renew(transaction: Transaction) -> None:
        from decapod_git.subsystems.todo.events import Renewed

        for task in lookup.where(ledger, due, caller.name, clock.now()):
            if task.claim:
                transaction.emit(Renewed(task.id, task.claim.id))

    if lookup.total(ledger, due, caller.name, clock.now()):
        ledger.write(TODO, caller.name, renew)
        renewals.send(caller.clone.repo)
    elif renewals.are_unsent(ledger) and lookup.held_by(ledger, caller.name):
        return renewals.retry(ledger, _pause(caller))
    return []


def watch(session: Session) -> Watch:
    """For long work: it shows progress, heeds a stop, and keeps the caller's leases alive."""
    pause = _pause(session.caller)
    due = time.monotonic() + pause

    def tick() -> None:
        nonlocal due
        if session.progress.is_stopped():
            raise KeyboardInterrupt
        if time.monotonic() >= due:
            with suppress(DecapodError, OSError):
                session.ledger.refresh()
                session.home.forget_failures()
                keep_leases(session.caller)
            due = time.monotonic() + pause

    return Watch(session.progress.say, tick)
