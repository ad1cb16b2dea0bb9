"""Heartbeats. Each is a small local file; the stream hears of one at most once per half lease."""

import time
from contextlib import suppress
from pathlib import Path

import msgspec

from decapod_git import clock, files
from decapod_git.errors import DecapodError, Refusal, Step
from decapod_git.git.repo import Repo
from decapod_git.ledger.events import digest
from decapod_git.ledger.store import Transaction
from decapod_git.progress import Watch
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.todo import lookup
from decapod_git.subsystems.todo.model import Task
from decapod_git.subsystems.todo.stream import TODO
from decapod_git.text import one_line

_MOST_PAUSE_SECONDS = 30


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
    if not _path(caller).exists():
        files.replace_file(_path(caller), msgspec.json.encode(Beat(caller.name, clock.now())))
    return _path(caller).with_suffix(".commits")


def _read(path: Path) -> Beat | None:
    """With the commits that were made since it was written."""
    try:
        beat = msgspec.json.decode(path.read_bytes(), type=Beat)
    except (OSError, msgspec.DecodeError):
        return None
    with suppress(OSError):
        commits = path.with_suffix(".commits").stat()
        if commits.st_size > beat.commits:
            beat.at, beat.op = max(beat.at, clock.of(commits.st_mtime)), "commit"
            beat.count, beat.commits = beat.count + commits.st_size - beat.commits, commits.st_size
    return beat


def all_beats(repo: Repo) -> list[Beat]:
    return [beat for path in _folder(repo).glob("*.json") if (beat := _read(path))]


def record(session: Session, op: str) -> None:
    """Never fails: a read must be answered even where nothing can be written."""
    with suppress(DecapodError, OSError):
        name = session.actor
        path = _path(session.caller)
        if not session.ledger.refs and not session.repo.private_dir.exists():
            return  # the tool is not in use here
        beat = _read(path) or Beat(name)
        if op not in ("doctor", "fsck", "sync") and (moved := session.ledger.cut_short()):
            session.notes.add(
                f"Warning: {', '.join(moved)} was moved by hand and lacks events. `git decapod doctor` restores them."
            )
        keep_leases(session)
        told = []
        for task in lookup.taken_from(session.ledger, name):
            if task.claim:
                told.append(task.claim.id)
                if task.claim.id not in beat.told:
                    session.notes.add(taken_over(task.id, task.holder))
        files.replace_file(
            path,
            msgspec.json.encode(Beat(name, clock.now(), op, beat.count + 1, told, beat.commits)),
        )


def require_alive(caller: Caller, task: Task | None) -> None:
    """The built-in gate: this call's heartbeat is on record, and the task in hand is still the caller's."""
    beat = _read(_path(caller))
    if caller.clone.repo.private_dir.exists() and (beat is None or beat.at < caller.called_at):
        message = f"Your heartbeat could not be recorded in {_folder(caller.clone.repo)}, so others will take you for dead."
        hint, steps = "Make that folder writable.", [Step("todo.heartbeat", "Try again.")]
    elif task and not task.settled and (task.holder != caller.name or task.lapsed(clock.now())):
        message = f"You have no live lease on {task.id}: {one_line(task.holder or 'nobody')} has the claim."
        hint, steps = (
            "Start it again if it is free. If not, tell the holder about your work.",
            [Step("todo.show", "See it.", {"id": task.id})],
        )
    else:
        return
    raise Refusal("claim_required", message, hint, steps, evidence={"heartbeat": beat and beat.at})


def taken_over(task_id: str, holder: str | None) -> str:
    return f"Your lease on {task_id} lapsed, and {one_line(holder or '')} took it over. Your branch is kept."


def keep_leases(session: Session) -> None:
    """Renew the caller's leases that are half gone."""
    due = "holder = ? AND NOT landed AND renew_at < ?"

    def renew(transaction: Transaction) -> None:
        from decapod_git.subsystems.todo.events import Renewed

        for task in lookup.where(session.ledger, due, session.actor, clock.now()):
            if task.claim:
                transaction.emit(Renewed(task.id, task.claim.id))

    if lookup.total(session.ledger, due, session.actor, clock.now()):
        session.ledger.write(TODO, session.actor, renew)
        session.home.push()


def watch(session: Session) -> Watch:
    """For long work: it shows progress, heeds a stop, and keeps the caller's leases alive."""
    pause = min(_MOST_PAUSE_SECONDS, clock.seconds(session.trunk.rules.policy.lease) / 8)
    due = time.monotonic() + pause

    def tick() -> None:
        nonlocal due
        if session.progress.is_stopped():
            raise KeyboardInterrupt
        if time.monotonic() >= due:
            with suppress(DecapodError, OSError):
                session.ledger.refresh()
                session.home.offline = False  # the remote may be back by the next renewal
                keep_leases(session)
            due = time.monotonic() + pause

    return Watch(session.progress.say, tick)
