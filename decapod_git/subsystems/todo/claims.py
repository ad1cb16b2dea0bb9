"""Taking a task. Where the repository shares, the home remote decides who got it."""

from collections.abc import Callable, Collection
from typing import NamedTuple

from decapod_git import clock
from decapod_git.errors import Refusal, Step
from decapod_git.ledger.store import Transaction
from decapod_git.subsystems.session import Identity, Session
from decapod_git.subsystems.sharing import home
from decapod_git.subsystems.todo import landed, lookup
from decapod_git.subsystems.todo.model import FINISHED, HELD, Attempt, Task, path_of
from decapod_git.subsystems.todo.stream import TODO
from decapod_git.text import one_line, some

AttemptFor = Callable[[Task], Attempt | None]
# With no home, such a repository has nobody to decide between its claims and those in the next bundle.
SHARES_BY_BUNDLE = "shares-by-bundle"


class Won(NamedTuple):
    task: Task
    provisional: bool


def is_provisional(session: Session, task: Task) -> bool:
    """Whether the home remote has yet to accept the task's claim."""
    if not session.home or task.claim is None:
        return bool(task.claim) and (session.repo.private_dir / SHARES_BY_BUNDLE).exists()
    published = session.ledger.published(TODO).get(path_of(task.id), Task)
    return published is None or published.claim is None or published.claim.id != task.claim.id


def other_work(session: Session) -> Step:
    if lookup.next_ready(session):
        return Step("start", "Take the next ready task.")
    return Step("todo.list", "See what the tasks are waiting for.")


def catch_up(session: Session) -> None:
    """Learn what other clones have claimed and landed."""
    home.pull(session, trunk=True)
    landed.notice(session)


def take(
    session: Session,
    task_id: str | None,
    who: Identity,
    attempt_for: AttemptFor = lambda _: None,
    passing: Collection[str] = (),
) -> Won | None:
    """Claim that task, or with no id the next ready one but for `passing`; None if none is. Call `catch_up` first."""
    from decapod_git.subsystems.todo.events import Claimed

    lease = clock.seconds(session.policy.lease)

    def decide(transaction: Transaction) -> tuple[str, str] | None:
        task = lookup.get(session, task_id) if task_id else lookup.next_ready(session, passing)
        if task is None:
            return None
        # An e-mail address does not show that the caller is the one who claimed with it.
        mine = task.holder == who.name and (
            not who.anonymous or (session.marker and session.marker.task == task.id)
        )
        if task_id and task.claim and mine and not task.landed and not task.lapsed(clock.now()):
            return task.id, task.claim.id
        _require_free(session, task, bool(mine))
        replaces = task.claim.renewal if task.claim else None
        return task.id, transaction.emit(
            Claimed(task.id, who.name, lease, who.anonymous, attempt_for(task), replaces)
        )

    while claimed := session.ledger.write(TODO, who.name, decide):

        def current(claimed: tuple[str, str] = claimed) -> Task | None:
            task = lookup.get(session, claimed[0])
            return task if task and task.claim and task.claim.id == claimed[1] else None

        home.push(session, moot=lambda: current() is None)
        if task := current():
            return _won(session, task)
        home.forget_conflict(
            session, claimed[1]
        )  # the caller hears of it now, or never knew of the claim
    return None


def take_ready(session: Session, who: Identity, most: int) -> list[str]:
    catch_up(session)
    claimed: list[str] = []
    while len(claimed) < most and (won := take(session, None, who)):
        claimed.append(won.task.id)
    return claimed


def _won(session: Session, task: Task) -> Won:
    provisional = is_provisional(session, task)
    if provisional:
        session.note(
            f"The claim on {task.id} is provisional: {session.home or 'a home remote'} has not accepted it, "
            "and another clone's claim may get there first. `git decapod sync` settles it."
        )
    if earlier := [attempt.branch for attempt in task.attempts if attempt.branch != task.branch]:
        session.note(f"Earlier work on {task.id} may be on {some(earlier)}.")
    if task.claim and task.claim.taken_from and task.claim.taken_from != task.holder:
        session.note(
            f"{task.id} was taken over from {one_line(task.claim.taken_from)}, whose lease lapsed."
        )
    return Won(task, provisional)


def _require_free(session: Session, task: Task, mine: bool) -> None:
    evidence = {"task": task.id, "holder": task.holder, "state": task.state}
    if task.state in FINISHED:
        reopen = Step("todo.reopen", "Reopen it, if it needs more work.", {"id": task.id})
        message = f"{task.id} is already {'landed' if task.landed else task.state}."
        raise Refusal(
            "claim_conflict",
            message,
            "Take another task.",
            [other_work(session), reopen],
            evidence=evidence,
        )
    if task.state in HELD and task.claim and not task.lapsed(clock.now()):
        message = f"{task.id} is held by {one_line(task.holder or '')} until {clock.brief(task.claim.expires_at)}."
        if task.holder == session.actor:
            message += " An e-mail address does not tell agents apart; name yourself with --agent or DECAPOD_AGENT_ID."
        raise Refusal(
            "claim_conflict",
            message,
            "Take another task.",
            [other_work(session)],
            evidence=evidence,
        )
    dependencies, children = lookup.awaited(session, task)
    if not mine and (blocking := [other.id for other in dependencies if other.state != "verified"]):
        raise Refusal(
            "dependency_blocked",
            f"{task.id} depends on {some(blocking)}, which must be verified or closed first.",
            "Work on what it depends on.",
            [other_work(session), Step("todo.show", "See what it waits for.", {"id": blocking[0]})],
            evidence={"task": task.id, "blocking": blocking},
        )
    for other in dependencies:
        session.note(
            f"{task.id} depends on {other.id}, which has not landed: the trunk does not have its change."
        )
    if children:
        session.note(f"{task.id} has open children: {some([child.id for child in children])}.")
    if task.escalation:
        session.note(f"{task.id} had been escalated: {one_line(task.escalation)}")


def nothing_ready(session: Session) -> Refusal:
    unfinished = lookup.total(session, "finished = 0")
    unlanded = lookup.where(session, "state = 'verified' AND landed = 0", limit=1)
    steps = [
        Step("land", "Land verified work, which others may wait for.", {"id": task.id})
        for task in unlanded
    ]
    steps += [
        Step("todo.list", "See what the tasks are waiting for."),
        Step("todo.add", "Add a task.", required=["title"]),
    ]
    held = lookup.total(session, "state IN ('executing', 'claimed') AND NOT escalated")
    return Refusal(
        "claim_conflict" if held and held == unfinished else "dependency_blocked",
        "No task is ready"
        + (f": {held} held, {unfinished - held} waiting or escalated." if unfinished else "."),
        "Add a task, or wait for one to become ready.",
        steps,
        evidence={"unfinished": unfinished, "held": held},
    )


def require_holder(session: Session, task: Task, op: str) -> str:
    """Gives the id of the caller's claim."""
    if task.claim and task.holder == session.actor:
        return task.claim.id
    steps = [other_work(session)]
    if task.holder is None:
        message, hint = f"{task.id} is {task.state}, and nobody holds it.", "Claim it first."
        if task.state == "draft" and not lookup.why_not_ready(session, task):
            steps.insert(0, Step("start", "Claim it and make its workspace.", {"id": task.id}))
    elif task.claim and task.claim.taken_from == session.actor:
        message = f"Your lease on {task.id} lapsed, and {one_line(task.holder)} took it over. Your branch is kept."
        hint = "Tell the new holder about your work in a comment, and take another task."
        steps.append(Step("todo.comment", "Say where your work is.", {"id": task.id}, ["text"]))
    elif session.marker and (session.marker.task, session.marker.owner) == (task.id, session.actor):
        message = f"Your claim on {task.id} has ended, and {one_line(task.holder)} holds it. Your branch is kept."
        hint = "Tell the holder about your work in a comment, and take another task."
    else:
        message = (
            f"{task.id} is held by {one_line(task.holder)}, not by you ({one_line(session.actor)})."
        )
        hint = f"Only the holder can run `{op.replace('.', ' ')}`. "
        hint += "If that is you, run it in the task's workspace, or give --agent."
    raise Refusal(
        "claim_required", message, hint, steps, evidence={"task": task.id, "holder": task.holder}
    )
