"""The sync operation."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from msgspec import Struct

from decapod_git import files
from decapod_git.commands.reflexes import triggers
from decapod_git.errors import BadInput, Fault, Step
from decapod_git.git import transport
from decapod_git.git.branches import HEADS
from decapod_git.git.repo import TRUNK_REMOTE_KEY, Repo, home_key
from decapod_git.ledger.combine import Conflict
from decapod_git.ledger.stream import PREFIX
from decapod_git.reports import Report
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.declare import Reply, about
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.sharing import notices, refusal
from decapod_git.subsystems.sharing.home import Home
from decapod_git.subsystems.todo import claims, feedback, heartbeat, landed, lookup, pull_requests
from decapod_git.subsystems.todo.events import SharingBegan
from decapod_git.subsystems.todo.model import Task
from decapod_git.subsystems.todo.stream import TODO
from decapod_git.text import one_line, some

if TYPE_CHECKING:
    from decapod_git.ledger.sync import Exchange


class Synced(Struct):
    remote: str
    role: str
    received: list[str]
    sent: list[str]
    conflicts: list[Conflict]
    learned: list[str] = []


def sync(
    session: Session,
    *,
    remote: Annotated[
        str,
        about(
            "A remote, a repository's URL or a bundle file. The first remote used becomes home.",
            most=4096,
        ),
    ]
    | None = None,
    branch: Annotated[
        str,
        about(
            "A branch of home that carries the ledger where our refs are refused. "
            "Its events are taken in, and it is used from now on.",
            most=200,
        ),
    ]
    | None = None,
) -> Reply[Synced]:
    """Fetch, merge and push the ledger. Nothing is shared until this has run once."""
    reply = _sync(session, remote, branch)
    if reply.result.role == "home":
        reply = _with_news_of_the_forge(session, reply)
    triggers.fire_due(session)
    return reply


def _with_news_of_the_forge(session: Session, reply: Reply[Synced]) -> Reply[Synced]:
    """The forge is asked last, so that the ledger is exchanged even if it is silent."""
    tasks = pull_requests.in_state(session.ledger, "open")
    if not tasks:
        return reply
    from decapod_git.commands.pull_requests import learning

    result = reply.result
    written_before = len(session.ledger.written)
    result.learned = learning.learn(session, tasks)
    has_written = len(session.ledger.written) > written_before
    if has_written and session.home.push() and TODO.ref not in result.sent:
        result.sent.append(TODO.ref)
    if has_written:
        for task in lookup.held_by(session.ledger, session.actor):
            session.notes.extend(feedback.sentences(task))
    return Reply(result, _summary(result), reply.steps, report=reply.report)


def _sync(session: Session, remote: str | None, branch: str | None = None) -> Reply[Synced]:
    repo = session.repo
    name = remote or repo.default_remote
    if name is None:
        raise BadInput(
            "no_remote",
            "There is no remote to sync with. "
            "Add one with `git remote add`, or give --remote FILE.bundle.",
        )
    exchange = session.home.exchange()
    location = _location(session.caller, name)
    is_remote = name in repo.remotes
    notes = []
    _require_not_upstream(repo, name)
    if branch is not None:
        _require_carrier(session.clone, name, branch)
    if _is_bundle(location):
        role = "bundle"
        files.replace_file(repo.private_dir / claims.SHARES_BY_BUNDLE, b"")
        is_rewritten = exchange.with_bundle(location)
        if not is_rewritten and location.exists():
            notes.append(
                f"{location} holds other refs than the ledger's, so it was read but not rewritten."
            )
    elif is_remote and repo.home in (None, name):
        role = "home"
        _sync_with_home(session, exchange, name, branch)
    elif not is_remote and location.is_dir():
        role = "peer"
        exchange.with_peer(str(location))
    elif is_remote or ":" in name:
        role = "peer"
        exchange.with_peer(name)
    else:
        known = some(repo.remotes) or "none"
        message = f"`{one_line(name)}` is not a remote, a repository or a .bundle file."
        raise BadInput("no_remote", f"{message} Remotes: {known}.")

    if f"{PREFIX}interview" in session.ledger.touched:
        _reconcile_answers(session.caller, session.home)
    if exchange.unknown:
        unknown = some(exchange.unknown)
        notes.append(f"{name} has streams that only a newer release can sync: {unknown}.")
    # The caller's heartbeat may say the same, and these notes are told only once each.
    for task in lookup.taken_from(session.ledger, session.actor):
        session.notes.add(heartbeat.taken_over(task.id, task.holder))
    received = list(session.ledger.touched)
    result = Synced(name, role, received, exchange.pushed, notices.take_news(session.caller))
    steps = [Step("status", "See where things stand.")]
    return Reply(result, _summary(result), steps, report=Report(notes=notes))


def _require_not_upstream(repo: Repo, name: str) -> None:
    if repo.is_fork and name == repo.trunk_remote:
        message = f"{name} is only the trunk's remote ({TRUNK_REMOTE_KEY}), and gets no ledger."
        step = Step("sync", f"Share the ledger with {repo.default_remote}.")
        raise BadInput("bad_params", message, [step])


def _require_carrier(clone: Clone, remote: str, branch: str) -> None:
    repo = clone.repo
    if remote not in repo.remotes or repo.home not in (None, remote):
        message = f"--branch names a branch of home, which `{one_line(remote)}` is not."
        raise BadInput("bad_params", message)
    if repo.git_or_none("check-ref-format", HEADS + branch) is None:
        raise BadInput("bad_params", f"`{one_line(branch)}` cannot be the name of a branch.")
    if clone.trunk.protects(branch) or branch in clone.trunk.branches.local:
        message = f"{branch} is a branch for code. Give --branch a name that is not in use."
        raise BadInput("bad_params", message)


def _location(caller: Caller, name: str) -> Path:
    """Where a remote or a typed name would be, if it is a path."""
    repo = caller.clone.repo
    if name not in repo.remotes:
        return caller.path(name)
    top = repo.primary or repo.path
    return (top / repo.config[f"remote.{name}.url"]).absolute()


def _is_bundle(location: Path) -> bool:
    if location.exists():
        return location.is_file()
    return location.suffix == ".bundle"


def _sync_with_home(session: Session, exchange: "Exchange", name: str, branch: str | None) -> None:
    """Fetch, record what has landed, and push. The remote becomes home if there was none."""
    caller = session.caller
    clone = caller.clone
    branch = branch or clone.repo.config.get(refusal.branch_key(name))
    try:
        exchange.with_home(name, push=False)
        if not clone.repo.home:
            clone.repo.set_config(home_key(name), "true")
        if branch:
            session.home.carrier().with_branch(name, branch, push=False)
            clone.repo.set_config(refusal.branch_key(name), branch)
        if not any(ref.startswith(PREFIX) for ref in clone.ledger.refs):
            clone.ledger.append(TODO, caller.name, SharingBegan())
            clone.ledger.touched.clear()  # nothing was received
        if clone.repo.is_fork:
            session.home.refresh_trunk()
        else:
            session.home.fetch_trunk()
        gone = _fetch_published_branches(session)
        landed.notice(caller)
        _tell_of_deleted_branches(session, gone)
        _send(session, exchange, name, branch)
    except Fault as fault:
        if fault.code == "damaged_stream":
            fault.message += (
                " Nothing of it was taken in. To mend it, run `git update-ref -d` for that ref "
                f"in {name}'s own repository, then sync from each clone."
            )
        elif fault.code == "push_refused":
            fault.steps = refusal.ways_out(clone.repo)
        raise


def _fetch_published_branches(session: Session) -> list[Task]:
    """Reviewers may have added to work that waits. Gives the tasks whose branch is gone."""
    from decapod_git.subsystems.workspace import published

    pushed = session.trunk.branches.remote
    tasks = {}
    for task in lookup.where(session.ledger, "attempted AND NOT landed AND holder IS NOT NULL"):
        if task.work and task.branch and task.branch in pushed:
            tasks[task.branch] = task
    return [tasks[branch] for branch in published.refresh(session, list(tasks))]


def _tell_of_deleted_branches(session: Session, tasks: list[Task]) -> None:
    """Git alone cannot know an edited squash whose branch it never saw."""
    for task in lookup.load(session.ledger, [task.id for task in tasks]):
        if task.state == "verified" and not task.landed and task.pull_request is None:
            session.notes.add(
                f"The branch of {task.id} is gone from the remote. If its pull request was merged, "
                f"`git decapod workspace publish {task.id} --open` learns of that."
            )


def _send(session: Session, exchange: "Exchange", name: str, branch: str | None) -> None:
    """Push our refs, or if they are refused, the branch that carries them."""
    try:
        with refusal.watched(session.repo, exchange):
            exchange.with_home(name, fetch=False)
    except transport.PushRefused:
        if branch is None:
            raise
        carrier = session.home.carrier()
        carrier.with_branch(name, branch)
        exchange.pushed += carrier.pushed
        session.notes.add(
            f"{name} refuses our refs, so its branch {branch} carries the events. "
            f"Take them in elsewhere with `git decapod sync --branch {shlex.quote(branch)}`."
        )


def _reconcile_answers(caller: Caller, home: Home) -> None:
    """Settle the questions that two clones answered differently."""
    from decapod_git.subsystems.interview import decisions
    from decapod_git.subsystems.interview.project_facts import ProjectFacts

    decisions.reconcile(caller, ProjectFacts(caller.clone))
    home.push()


def _stream_names(refs: list[str]) -> str:
    return some([ref.removeprefix(PREFIX) for ref in refs]) or "nothing"


def _summary(result: Synced) -> str:
    lines = [
        f"Synced with {one_line(result.remote, 300)} ({result.role}). "
        f"Received: {_stream_names(result.received)}. Sent: {_stream_names(result.sent)}."
    ]
    lines += [notices.sentence(conflict) for conflict in result.conflicts]
    return "\n".join([*lines, *result.learned])


def join_if_shared(session: Session) -> str | None:
    """Start sharing if someone has synced with the remote before.

    Gives the remote's name if this clone joined now.
    """
    remote = session.repo.default_remote
    if remote is None or session.repo.home:
        return None
    if session.home.offline:
        session.notes.add(f"Could not join a ledger on {remote}; try `git decapod sync`.")
        return None
    try:
        if not transport.advertised(session.repo, remote, f"{PREFIX}*").tips:
            return None
        reply = _sync(session, None)
    except Fault as fault:
        cause = one_line(fault.message, 300)
        session.notes.add(f"Could not join a ledger on {remote}; try `git decapod sync`. {cause}")
        return None
    if reply.report:
        session.notes.extend(reply.report.notes)
    return remote
