"""Learning from the forge what became of pull requests: reviews, closes and merges."""

import re

from msgspec.structs import replace

from decapod_git.commands.pull_requests import contents, reviews
from decapod_git.errors import DecapodError
from decapod_git.subsystems.forge import adapters
from decapod_git.subsystems.forge.client import Refused
from decapod_git.subsystems.forge.model import Forge, Request
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.todo import landed, lookup, pull_requests
from decapod_git.subsystems.todo.model import PullRequest, Task
from decapod_git.subsystems.todo.pull_requests import Source
from decapod_git.text import count, one_line

_MESSAGE_WIDTH = 400
_OBJECT_ID = r"[0-9a-f]{40}|[0-9a-f]{64}"


def learn(session: Session, tasks: list[Task]) -> list[str]:
    """Ask about these tasks' pull requests, and say what is new. A failure is only a warning."""
    news: list[str] = []
    try:
        with adapters.connected(session.repo) as forge:
            session.progress.say(f"Asking {forge.site.root}")
            # A stacked task may have been merged into a branch that was then merged itself.
            for task in sorted(tasks, key=lambda task: task.stacked_on is None):
                news += _learn_of(session, forge, task)
    except DecapodError as error:
        if error.code == "read_only":
            raise
        session.notes.add(
            f"Warning: what became of {count(len(tasks), 'open pull request')} may be out of date. "
            + one_line(error.message, _MESSAGE_WIDTH)
        )
    return news


def _learn_of(session: Session, forge: Forge, task: Task) -> list[str]:
    known = task.pull_request
    assert known
    try:
        request = forge.state(known.number)
        if not _is_the_same(request, known, task):
            session.notes.add(
                f"Note: the pull request of {task.id}, {one_line(known.url)}, is not one of "
                f"{forge.site.project}, so nothing was learned of it."
            )
            return []
        return take_in(session, forge, task, request)
    except Refused as refused:
        session.notes.add(f"Warning: nothing was learned of {task.id}. {refused.message}")
        return []


def _is_the_same(request: Request, known: PullRequest, task: Task) -> bool:
    """Another project's pull request has the same number. A renamed project's has another URL."""
    return request.url == known.url or any(request.head == one.branch for one in task.attempts)


def take_in(session: Session, forge: Forge, task: Task, request: Request) -> list[str]:
    """Record what the forge says of the task's pull request, and say what is new."""
    if request.state == "open":
        return reviews.take_in(session, forge, task, request)
    record = PullRequest(request.number, request.url, request.state, request.base)
    if request.state == "merged":
        return _merged(session, forge, task, request, record)
    pull_requests.record_closed(session.ledger, task.id, record, _source(forge, request))
    if not pull_requests.is_turned_down(lookup.find(session.ledger, task.id)):
        return []
    return [f"The pull request of {task.id} was closed without a merge. It waits for a person."]


def _source(forge: Forge, request: Request) -> Source:
    assert request.ended_at
    if request.state == "closed":  # not every forge says by whom
        return Source(forge.site.kind, request.ended_at)
    return Source(reviews.name_of(forge, request.ended_by or ""), request.ended_at)


def _is_on_trunk(session: Session, commit: str) -> bool:
    if not session.trunk.contains(commit):  # it may have been merged since the trunk was fetched
        session.home.refresh_trunk()
    return session.trunk.contains(commit)


def _merge_commit(session: Session, task: Task, request: Request) -> str | None:
    commit = request.merged_as or ""
    if not re.fullmatch(_OBJECT_ID, commit):
        return None
    if request.base != session.trunk.name or _is_on_trunk(session, commit):
        return commit
    # A GitLab that rebases as it fast-forwards names the old commit. Git may have found the new.
    if task.landed:
        return task.landed_commit
    return None


def _merged(
    session: Session, forge: Forge, task: Task, request: Request, record: PullRequest
) -> list[str]:
    commit = _merge_commit(session, task, request)
    is_for_trunk = request.base == session.trunk.name
    if commit is None:
        session.notes.add(
            f"Warning: {one_line(request.url)} is said to be merged, but {session.trunk.name} "
            f"does not have the merge. {task.id} is left as it is."
        )
        return []
    work = pull_requests.last_verified_work(session.ledger, task)
    has_the_work = work is not None and contents.has(session, forge, task, request, work)
    record = replace(record, merged_as=commit)
    if work and has_the_work:
        record = replace(record, commit=work.commit)
    landed_in = None
    # One that we never saw open may be from an earlier life of the task, or of the branch's name.
    was_open = pull_requests.is_recorded(task, request.url, "open")
    if is_for_trunk and (has_the_work or was_open):
        landed_in = commit
    source = _source(forge, request)
    pull_requests.record_merged(session.ledger, task.id, record, source, landed_in=landed_in)
    if not is_for_trunk:
        base = one_line(request.base)
        return [f"{task.id} was merged into {base}. It lands when that reaches the trunk."]
    inside = _land_those_inside(session, forge, replace(request, merged_as=commit))
    return [*_outcome(session, task, commit), *inside]


def _outcome(session: Session, before: Task, commit: str) -> list[str]:
    task = lookup.find(session.ledger, before.id)
    if task.landed:
        return [f"{task.id} has landed in {commit[:12]}."]
    if before.settled:
        return [f"{task.id} is closed, but its pull request was merged, in {commit[:12]}."]
    if task.settled:
        return [f"{task.id} was merged while it was not verified, so it is closed without proof."]
    return [
        f"The pull request of {task.id} was merged without its newest work. "
        "`git decapod workspace publish --open` opens another for the rest."
    ]


def _land_those_inside(session: Session, forge: Forge, request: Request) -> list[str]:
    """The tasks that were merged into this pull request's branch came in with it."""
    assert request.merged_as
    landings = []
    for task in pull_requests.in_state(session.ledger, "merged"):
        inner = task.pull_request
        assert inner and inner.merged_as
        is_as_merged = task.work is not None and task.work.commit == inner.commit
        if is_as_merged and contents.has_commit(session, forge, request, inner.merged_as):
            landings.append((task, request.merged_as))
    if landings:
        landed.record(session.caller, landings)
    return [f"{task.id} has landed in {commit[:12]}." for task, commit in landings]
