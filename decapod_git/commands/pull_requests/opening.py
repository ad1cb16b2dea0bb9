"""Opening a branch's pull request, or bringing up to date the one that it has."""

from collections.abc import Iterator
from contextlib import contextmanager

from decapod_git.commands.pull_requests import learning
from decapod_git.commands.pull_requests.text import PullRequest
from decapod_git.errors import BadInput, DecapodError, Refusal, Step
from decapod_git.subsystems.forge import adapters, markup
from decapod_git.subsystems.forge.client import Refused
from decapod_git.subsystems.forge.model import Forge, Proposal, Request
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.todo import claims, lookup, model, pull_requests
from decapod_git.subsystems.todo.model import Task
from decapod_git.text import one_line

_FORGE_ERRORS = (
    "no_forge",
    "no_token",
    "token_refused",
    "rate_limited",
    "forge_refused",
    "forge_unreachable",
)
# What each forge answers when the branch has an open pull request already.
_EXISTS = (409, 422)


@contextmanager
def forge_for(session: Session, task: Task | None) -> Iterator[Forge]:
    """Whatever goes wrong with the forge, the branch can still be published without it."""
    try:
        with adapters.connected(session.repo) as forge:
            yield forge
    except DecapodError as error:
        if error.code in _FORGE_ERRORS:
            params = {"id": task.id} if task else {}
            why = "Push the branch alone, and get a text to open the pull request with."
            error.steps.append(Step("workspace.publish", why, params))
        raise


def catch_up(session: Session, forge: Forge, task: Task | None, branch: str) -> Request | None:
    """The branch's newest pull request, once all that happened there is recorded.

    Someone may have opened it by hand.
    """
    found = forge.find(branch)
    if task is None:
        return found
    known = task.pull_request
    if found is None:
        if known and known.state == "open":
            session.notes.extend(learning.learn(session, [task]))
    elif found.state == "open" or not pull_requests.is_recorded(task, found.url, found.state):
        session.notes.extend(learning.take_in(session, forge, task, found))
    return found


def require_wanted(session: Session, task: Task, found: Request | None) -> None:
    """Closing a pull request is a person's no, which an agent does not answer with another."""
    known = task.pull_request
    if task.landed:
        steps = [claims.other_work(session.ledger)]
        raise BadInput("not_applicable", f"{task.id} has landed, and needs no pull request.", steps)
    if known is None or task.claim is None or known.closed_under != task.claim.id:
        return
    if (found and found.state == "open") or not session.caller.is_agent:
        return
    raise Refusal(
        "approval_required",
        f"The pull request of {task.id} was closed without a merge: {one_line(known.url)}",
        "It waits for a person, who can reopen it there, or reopen or close the task.",
        [claims.other_work(session.ledger), Step("todo.show", "See its history.", {"id": task.id})],
    )


def _target(session: Session, forge: Forge, text: PullRequest) -> str:
    trunk = session.trunk.name
    if text.base == trunk or not forge.site.is_forked:
        return text.base
    session.notes.add(
        f"{text.base} is only in your fork, so the pull request is for {trunk}, "
        "and shows that branch's commits too."
    )
    return trunk


def _update(forge: Forge, task: Task | None, found: Request, body: str, base: str) -> Request:
    """The title, the draft mark, other text and a base that a person chose are left alone."""
    known = task.pull_request if task else None
    if known is None or known.base != found.base:
        base = found.base
    body = markup.with_block(found.body, body)
    if (body, base) == (found.body, found.base):
        return found
    return forge.update(found, body, base)


def _open(forge: Forge, task: Task | None, proposal: Proposal, body: str) -> Request:
    try:
        return forge.open(proposal)
    except Refused as refused:
        if refused.status not in _EXISTS:
            raise
        found = forge.find(proposal.head)
        if found is None or found.state != "open":
            raise
    return _update(forge, task, found, body, proposal.base)


def open_or_update(
    session: Session,
    forge: Forge,
    task: Task | None,
    text: PullRequest,
    found: Request | None,
    *,
    is_draft: bool,
) -> Request:
    base = _target(session, forge, text)
    if found and found.state == "open":
        if is_draft:
            session.notes.add("--draft applies only when a pull request is first opened.")
        request = _update(forge, task, found, text.body, base)
    else:
        body = markup.with_block("", text.body)
        proposal = Proposal(text.title, body, text.head, base, is_draft)
        request = _open(forge, task, proposal, text.body)
    if task:
        _record(session, lookup.find(session.ledger, task.id), request, base)
    return request


def _record(session: Session, task: Task, request: Request, base: str) -> None:
    known = task.pull_request
    if known and known.state == "open" and known.number != request.number:
        session.notes.add(f"{one_line(known.url)}, from an earlier branch, is still open.")
    commit = task.work.commit if task.work else None
    record = model.PullRequest(request.number, request.url, "open", base, commit)
    pull_requests.record_open(session.ledger, session.actor, task.id, record)
    session.home.push()
