"""The sync operation."""

from typing import Annotated

from msgspec import Struct

from decapod_git import files
from decapod_git.commands.reflexes import triggers
from decapod_git.errors import BadInput, Fault, Step
from decapod_git.git import transport
from decapod_git.git.repo import home_key
from decapod_git.ledger.combine import Conflict
from decapod_git.ledger.stream import PREFIX
from decapod_git.subsystems.declare import Reply, about
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.sharing import home, notices
from decapod_git.subsystems.todo import claims, heartbeat, landed, lookup
from decapod_git.subsystems.todo.events import SharingBegan
from decapod_git.subsystems.todo.stream import TODO
from decapod_git.text import one_line, some


class Synced(Struct):
    remote: str
    role: str
    received: list[str]
    sent: list[str]
    conflicts: list[Conflict]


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
) -> Reply[Synced]:
    """Fetch, merge and push the ledger. Nothing is shared until this has run once."""
    reply = _sync(session, remote)
    triggers.fire_due(session)
    return reply


def _sync(session: Session, remote: str | None) -> Reply[Synced]:
    repo = session.repo
    name = remote or repo.default_remote
    if name is None:
        raise BadInput(
            "no_remote",
            "There is no remote to sync with. Add one with `git remote add`, or give --remote FILE.bundle.",
        )
    exchange = session.home.exchange()
    named = name in repo.remotes
    location = (
        (repo.primary or repo.path) / repo.config[f"remote.{name}.url"]
        if named
        else session.caller.path(name)
    ).absolute()
    if location.is_file() or (location.suffix == ".bundle" and not location.exists()):
        role = "bundle"
        files.replace_file(repo.private_dir / claims.SHARES_BY_BUNDLE, b"")
        if not exchange.with_bundle(location) and location.exists():
            session.notes.add(
                f"{location} holds other refs than the ledger's, so it was read but not rewritten."
            )
    elif named and session.repo.home in (None, name):
        role = "home"
        try:
            exchange.with_home(name, push=False)
            if not session.repo.home:
                repo.set_config(home_key(name), "true")
            if not any(ref.startswith(PREFIX) for ref in session.ledger.refs):
                session.ledger.append(TODO, session.actor, SharingBegan())
                session.ledger.touched.clear()  # nothing was received
            home.fetch_trunk(session.clone, name)
            landed.notice(session.caller)
            exchange.with_home(name, fetch=False)
        except Fault as fault:
            if fault.code == "damaged_stream":
                fault.message += (
                    f" Nothing of it was taken in. To mend it, run `git update-ref -d` for that ref in {name}'s own "
                    "repository, then sync from each clone."
                )
            raise
    elif named or location.is_dir() or ":" in name:
        role = "peer"
        exchange.with_peer(str(location) if not named and location.is_dir() else name)
    else:
        known = some(repo.remotes) or "none"
        raise BadInput(
            "no_remote",
            f"`{one_line(name)}` is not a remote, a repository or a .bundle file. Remotes: {known}.",
        )
    if (
        f"{PREFIX}interview" in session.ledger.touched
    ):  # two clones may have answered one question differently
        from decapod_git.subsystems.interview import decisions, project_facts

        decisions.reconcile(session.caller, project_facts.ProjectFacts(session))
        session.home.push()
    if exchange.unknown:
        session.notes.add(
            f"{name} has streams that only a newer release can sync: {some(exchange.unknown)}."
        )
    for task in lookup.taken_from(session.ledger, session.actor):
        session.notes.add(heartbeat.taken_over(task.id, task.holder))
    result = Synced(
        name, role, list(session.ledger.touched), exchange.pushed, notices.take_news(session.caller)
    )
    received, sent = (
        some([ref.removeprefix(PREFIX) for ref in refs]) for refs in (result.received, result.sent)
    )
    lines = [
        f"Synced with {one_line(name, 300)} ({role}). Received: {received or 'nothing'}. Sent: {sent or 'nothing'}."
    ]
    lines += map(notices.sentence, result.conflicts)
    return Reply(result, "\n".join(lines), [Step("status", "See where things stand.")])


def join_if_shared(session: Session) -> str | None:
    """Start sharing if someone has synced with the remote before. Gives its name if this clone joined now."""
    remote = session.repo.default_remote
    if remote is None or session.repo.home:
        return None
    try:
        if not transport.advertised(session.repo, remote, f"{PREFIX}*"):
            return None
        _sync(session, None)
    except Fault as fault:
        session.notes.add(
            f"Could not join a ledger on {remote}; try `git decapod sync`. {one_line(fault.message, 300)}"
        )
        return None
    return remote
