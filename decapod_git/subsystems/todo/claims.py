"""Taking a task. Where the repository shares, the home remote decides who got it."""

from collections.abc import Callable, Collection
from typing import NamedTuple

from decapod_git import clock
from decapod_git.errors import Refusal, Step
from decapod_git.ledger.store import Ledger, Transaction
from decapod_git.subsystems.caller.identity import Caller, Identity
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.session import Session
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


def is_provisional(clone: Clone, task: Task) -> bool:
    """Whether the home remote has yet to accept the task's claim."""
    if not clone.repo.home or task.claim is None:
        return bool(task.claim) and (clone.repo.private_dir / SHARES_BY_BUNDLE).exists()
    published = clone.ledger.published(TODO).get(path_of(task.id), Task)
    return published is None or published.claim is None or published.claim.id != task.claim.id


def other_work(ledger: Ledger) -> Step:
    if lookup.next_ready(ledger):
        return Step("start", "Take the next ready task.")
    return Step("todo.list", "See what the tasks are waiting for.")


def catch_up(session: Session) -> None:
    """Learn what other clones have claimed and landed."""
    session.home.pull(trunk=True)
    landed.notice(session.caller)


def take(
    session: Session,
    task_id: str | None,
    who: Identity,
    attempt_for: AttemptFor = lambda _: None,
    passing: Collection[str] = (),
) -> Won | None:
    """Claim that task, or with no id the next ready one but for `passing`; None if none is. Call `catch_up` first."""
    from decapod_git.subsystems.todo.events import Claimed

    lease = clock.seconds(session.trunk.policy.lease)

    def decide(transaction: Transaction) -> tuple[str, str] | None:
        task = (
            lookup.get(session.ledger, task_id)
            if task_id
            else lookup.next_ready(session.ledger, passing)
        )
        if task is None:
            return None
        # An e-mail address does not show that the caller is the one who claimed with it.
        mine = task.holder == who.name and (
            not who.anonymous or (session.caller.marker and session.caller.marker.task == task.id)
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
            task = lookup.get(session.ledger, claimed[0])
            return task if task and task.claim and task.claim.id == claimed[1] else None

        session.home.push(moot=lambda: current() is None)
        if task := current():
            return _won(session, task)
        session.home.forget_conflict(
            claimed[1]
        )  # the caller hears of it now, or never knew of the claim
    return None


def take_ready(session: Session, who: Identity, most: int) -> list[str]:
    catch_up(session)
    claimed: list[str] = []
    while len(claimed) < most and (won := take(session, None, who)):
        claimed.append(won.task.id)
    return claimed


def _won(session: Session, task: Task) -> Won:
    provisional = is_provisional(session.clone, task)
    if provisional:
        session.notes.add(
            f"The claim on {task.id} is provisional: {session.repo.home or 'a home remote'} has not accepted it, "
            "and another clone's claim may get there first. `git decapod sync` settles it."
        )
    if earlier := [attempt.branch for attempt in task.attempts if attempt.branch != task.branch]:
        session.notes.add(f"Earlier work on {task.id} may be on {some(earlier)}.")
    if task.claim and task.claim.taken_from and task.claim.taken_from != task.holder:
        session.notes.add(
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
            [other_work(session.ledger), reopen],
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
            [other_work(session.ledger)],
            evidence=evidence,
        )
    dependencies, children = lookup.awaited(session.ledger, task)
    if not mine and (blocking := [other.id for other in dependencies if other.state != "verified"]):
        raise Refusal(
            "dependency_blocked",
            f"{task.id} depends on {some(blocking)}, which must be verified or closed first.",
            "Work on what it depends on.",
            [
                other_work(session.ledger),
                Step("todo.show", "See what it waits for.", {"id": blocking[0]}),
            ],
            evidence={"task": task.id, "blocking": blocking},
        )
    for other in dependencies:
        session.notes.add(
            f"{task.id} depends on {other.id}, which has not landed: the trunk does not have its change."
        )
    if children:
        session.notes.add(f"{task.id} has open children: {some([child.id for child in children])}.")
    if task.escalation:
        session.notes.add(f"{task.id} had been escalated: {one_line(task.escalation)}")


def nothing_ready(ledger: Ledger) -> Refusal:
    unfinished = lookup.total(ledger, "finished = 0")
    unlanded = lookup.where(ledger, "state = 'verified' AND landed = 0", limit=1)
    steps = [
        Step("land", "Land verified work, which others may wait for.", {"id": task.id})
        for task in unlanded
    ]
    steps += [
        Step("todo.list", "See what the tasks are waiting for."),
        Step("todo.add", "Add a task.", required=["title"]),
    ]
    held = lookup.total(ledger, "state IN ('executing', 'claimed') AND NOT escalated")
    return Refusal(
        "claim_conflict" if held and held == unfinished else "dependency_blocked",
        "No task is ready"
        + (f": {held} held, {unfinished - held} waiting or escalated." if unfinished else "."),
        "Add a task, or wait for one to become ready.",
        steps,
        evidence={"unfinished": unfinished, "held": held},
    )


def require_holder(caller: Caller, task: Task, op: str) -> str:
    """Gives the id of the caller's claim."""
    if task.claim and task.holder == caller.name:
        return task.claim.id
    steps = [other_work(caller.clone.ledger)]
    if task.holder is None:
        message, hint = f"{task.id} is {task.state}, and nobody holds it.", "Claim it first."
        if task.state == "draft" and not lookup.why_not_ready(caller.clone.ledger, task):
            steps.insert(0, Step("start", "Claim it and make its workspace.", {"id": task.id}))
    elif task.claim and task.claim.taken_from == caller.name:
        message = f"Your lease on {task.id} lapsed, and {one_line(task.holder)} took it over. Your branch is kept."
        hint = "Tell the new holder about your work in a comment, and take another task."
        steps.append(Step("todo.comment", "Say where your work is.", {"id": task.id}, ["text"]))
    elif caller.marker and (caller.marker.task, caller.marker.owner) == (task.id, caller.name):
        message = f"Your claim on {task.id} has ended, and {one_line(task.holder)} holds it. Your branch is kept."
        hint = "Tell the holder about your work in a comment, and take another task."
    else:
        message = (
            f"{task.id} is held by {one_line(task.holder)}, not by you ({one_line(caller.name)})."
        )
        hint = f"Only the holder can run `{op.replace('.', ' ')}`. "
        hint += "If that is you, run it in the task's workspace, or give --agent."
    raise Refusal(
        "claim_required", message, hint, steps, evidence={"task": task.id, "holder": task.holder}
    )
