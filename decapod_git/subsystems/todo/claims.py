"""Taking a task. Where the repository shares, the home remote decides who got it."""

from collections.abc import Callable, Collection
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from decapod_git import clock
from decapod_git.errors import Refusal, Step
from decapod_git.ledger.store import Ledger, Transaction
from decapod_git.reports import Notes
from decapod_git.subsystems.caller.identity import Caller, Identity
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.sharing.home import Home
from decapod_git.subsystems.todo import feedback, handovers, landed, lookup, stacks
from decapod_git.subsystems.todo.heartbeat import taken_over
from decapod_git.subsystems.todo.model import FINISHED, HELD, Attempt, Task, id_from, path_of
from decapod_git.subsystems.todo.stream import TODO
from decapod_git.text import one_line, some

if TYPE_CHECKING:
    from decapod_git.subsystems.todo.events import Added

AttemptFor = Callable[[Task], Attempt | None]
# With no home, such a repository has nobody to decide between its claims and the next bundle's.
SHARES_BY_BUNDLE = "shares-by-bundle"


class Won(NamedTuple):
    task: Task
    provisional: bool


def is_provisional(clone: Clone, task: Task) -> bool:
    """Whether the home remote has yet to accept the task's claim."""
    if task.claim is None:
        return False
    if not clone.repo.home:
        return (clone.repo.private_dir / SHARES_BY_BUNDLE).exists()
    published = clone.ledger.published(TODO).get(path_of(task.id), Task)
    return not _has_claim(published, task.claim.id)


def _has_claim(task: Task | None, claim_id: str) -> bool:
    return task is not None and task.claim is not None and task.claim.id == claim_id


def _is_lost(ledger: Ledger, task_id: str, claim_id: str) -> bool:
    return not _has_claim(lookup.get(ledger, task_id), claim_id)


def _is_own(caller: Caller, who: Identity, task: Task) -> bool:
    if task.holder != who.name:
        return False
    if not who.anonymous:
        return True
    # An e-mail address does not show that the caller is the one who claimed with it.
    return caller.marker is not None and caller.marker.task == task.id


def other_work(ledger: Ledger, agent: str = "") -> Step:
    if handovers.next_ready_for(ledger, agent):
        return Step("start", "Take the next ready task.")
    return Step("todo.list", "See what the tasks are waiting for.")


def catch_up(caller: Caller, home: Home) -> None:
    """Learn what other clones have claimed and landed."""
    home.pull(trunk=True)
    landed.notice(caller)


def catch_up_for_new_work(caller: Caller, home: Home) -> None:
    """As `catch_up`, but new work begins on the remote's newest trunk even with no home."""
    home.pull()
    home.refresh_trunk()
    landed.notice(caller)


def _wanted(
    ledger: Ledger, task_id: str | None, agent: str, passing: Collection[str]
) -> Task | None:
    if task_id:
        return lookup.get(ledger, task_id)
    return handovers.next_ready_for(ledger, agent, passing)


def take(
    session: Session,
    task_id: str | None,
    who: Identity,
    attempt_for: AttemptFor = lambda _: None,
    passing: Collection[str] = (),
) -> Won | None:
    """Claim that task, or with no id the next ready one but for `passing`; None if none is.

    Call `catch_up` first.
    """
    from decapod_git.subsystems.todo.events import Claimed

    ledger = session.ledger
    lease = clock.seconds(session.trunk.policy.lease)

    def claim(transaction: Transaction) -> tuple[str, str] | None:
        """Gives the ids of the task and of the claim on it."""
        task = _wanted(ledger, task_id, who.name, passing)
        if task is None:
            return None
        is_own = _is_own(session.caller, who, task)
        if task_id and is_own and task.claim and not task.landed and not task.lapsed(clock.now()):
            return task.id, task.claim.id
        _require_free(session.caller, task)
        dependencies, children = lookup.awaited(ledger, task)
        through = lookup.inherited(ledger, task)
        dependencies += lookup.load(ledger, list(through))
        if not is_own:
            _require_verified(ledger, task, dependencies, through)
        session.notes.extend(_notes_on_readiness(task, dependencies, children))
        replaces = task.claim.renewal if task.claim else None
        event = Claimed(task.id, who.name, lease, who.anonymous, attempt_for(task), replaces)
        return task.id, transaction.emit(event)

    while claimed := ledger.write(TODO, who.name, claim):
        claimed_task, claim_id = claimed
        session.home.push(moot=partial(_is_lost, ledger, claimed_task, claim_id))
        task = lookup.get(ledger, claimed_task)
        if task and _has_claim(task, claim_id):
            return _won(session.clone, task, session.notes)
        # The caller hears of the loss now, or never knew of the claim.
        session.home.forget_conflict(claim_id)
    return None


def add_and_take(session: Session, added: "Added", who: Identity, attempt_for: AttemptFor) -> Task:
    """In one transaction, so that no other agent finds the new task ready."""
    from decapod_git.subsystems.todo.events import Claimed

    lease = clock.seconds(session.trunk.policy.lease)

    def add_and_claim(transaction: Transaction) -> str:
        task_id = id_from(transaction.emit(added))
        task = transaction.state.get(path_of(task_id), Task)
        assert task
        transaction.emit(Claimed(task_id, who.name, lease, who.anonymous, attempt_for(task), None))
        return task_id

    task_id = session.ledger.write(TODO, who.name, add_and_claim)
    session.home.push()
    return _won(session.clone, lookup.find(session.ledger, task_id), session.notes).task


def take_ready(session: Session, who: Identity, most: int) -> list[str]:
    """Claim up to `most` ready tasks, and give their ids."""
    catch_up_for_new_work(session.caller, session.home)
    claimed: list[str] = []
    while len(claimed) < most:
        won = take(session, None, who)
        if won is None:
            break
        claimed.append(won.task.id)
    return claimed


def _won(clone: Clone, task: Task, notes: Notes) -> Won:
    provisional = is_provisional(clone, task)
    if provisional:
        remote = clone.repo.home or "a home remote"
        notes.add(
            f"The claim on {task.id} is provisional: {remote} has not accepted it, "
            "and another clone's claim may get there first. `git decapod sync` settles it."
        )
    earlier = [attempt.branch for attempt in task.attempts if attempt.branch != task.branch]
    handover = task.last_handover
    if handover and handover.taken_by:
        notes.add(handovers.why_free(task, handover))
    elif earlier:
        notes.add(f"Earlier work on {task.id} may be on {some(earlier)}.")
    if task.claim and task.claim.taken_from and task.claim.taken_from != task.holder:
        previous = one_line(task.claim.taken_from)
        notes.add(f"{task.id} was taken over from {previous}, whose lease lapsed.")
    notes.extend(feedback.sentences(task))
    return Won(task, provisional)


def _require_free(caller: Caller, task: Task) -> None:
    """Refuse a task that is finished, or that somebody holds."""
    ledger = caller.clone.ledger
    if task.state in FINISHED:
        state = "landed" if task.landed else task.state
        message = f"{task.id} is already {state}."
        reopen = Step("todo.reopen", "Reopen it, if it needs more work.", {"id": task.id})
        steps = [other_work(ledger), reopen]
    elif task.state in HELD and task.claim and not task.lapsed(clock.now()):
        holder = one_line(task.holder or "")
        message = f"{task.id} is held by {holder} until {clock.brief(task.claim.expires_at)}."
        if task.holder == caller.name:
            message += (
                " An e-mail address does not tell agents apart; "
                "name yourself with --agent or DECAPOD_AGENT_ID."
            )
        steps = [other_work(ledger)]
    else:
        return
    evidence = {"task": task.id, "holder": task.holder, "state": task.state}
    raise Refusal("claim_conflict", message, "Take another task.", steps, evidence=evidence)


def _require_verified(
    ledger: Ledger, task: Task, dependencies: list[Task], through: dict[str, str]
) -> None:
    """`through` has the ancestor from which a dependency is inherited."""
    blocking = [other.id for other in dependencies if other.state != "verified"]
    if not blocking:
        return
    show = Step("todo.show", "See what it waits for.", {"id": blocking[0]})
    message = f"{task.id} depends on {some(blocking)}, which must be verified or closed first."
    if inherited := [other for other in blocking if other in through]:
        ancestor = lookup.as_ancestor_of(task, through[inherited[0]])
        message += f" It waits for {inherited[0]} because its {ancestor} does."
    raise Refusal(
        "dependency_blocked",
        message,
        "Work on what it depends on.",
        [other_work(ledger), show],
        evidence={"task": task.id, "blocking": blocking},
    )


def _notes_on_readiness(task: Task, dependencies: list[Task], children: list[Task]) -> list[str]:
    """Why a task that can be claimed by name was not listed as ready."""
    notes = []
    for other in dependencies:
        notes.append(
            f"{task.id} depends on {other.id}, which has not landed: "
            "the trunk does not have its change."
        )
    if children:
        notes.append(f"{task.id} has open children: {some([child.id for child in children])}.")
    if task.escalation:
        notes.append(f"{task.id} had been escalated: {one_line(task.escalation)}")
    return notes


def nothing_ready(ledger: Ledger, agent: str) -> Refusal:
    steps = []
    for task in lookup.where(ledger, "state = 'verified' AND landed = 0", limit=1):
        reason = "Land verified work, which others may wait for."
        steps.append(Step("land", reason, {"id": task.id}))
    steps += stacks.any_offer(ledger)
    steps.append(Step("todo.list", "See what the tasks are waiting for."))
    steps.append(Step("todo.add", "Add a task.", required=["title"]))

    unfinished = lookup.total(ledger, "finished = 0")
    held = lookup.total(ledger, "state IN ('executing', 'claimed') AND NOT escalated")
    message = "No task is ready."
    if unfinished:
        message = f"No task is ready: {held} held, {unfinished - held} waiting or escalated."
    if left := handovers.left_for_others(ledger, agent):
        message = f"No task is ready for you. Taken from you, and left for others: {some(left)}."
    hint = "Add a task, or wait for one to become ready."
    evidence = {"unfinished": unfinished, "held": held}
    if held and held == unfinished:
        return Refusal("claim_conflict", message, hint, steps, evidence=evidence)
    return Refusal("dependency_blocked", message, hint, steps, evidence=evidence)


def require_holder(caller: Caller, task: Task, op: str) -> str:
    """Refuse anyone but the task's holder. Gives the id of the caller's claim."""
    if task.claim and task.holder == caller.name:
        return task.claim.id
    ledger = caller.clone.ledger
    holder = one_line(task.holder or "")
    steps = [other_work(ledger, caller.name)]
    if taken := handovers.taken_from(task, caller.name):
        message = handovers.why_taken(task, taken)
        hint = "Say in a comment what the next holder should know, and take another task."
        steps.append(Step("todo.comment", "Say where the work stands.", {"id": task.id}, ["text"]))
    elif task.holder is None:
        message = f"{task.id} is {task.state}, and nobody holds it."
        hint = "Claim it first."
        if task.state == "draft" and not lookup.why_not_ready(ledger, task):
            steps.insert(0, Step("start", "Claim it and make its workspace.", {"id": task.id}))
    elif task.claim and task.claim.taken_from == caller.name:
        message = taken_over(task.id, task.holder)
        hint = "Tell the new holder about your work in a comment, and take another task."
        steps.append(Step("todo.comment", "Say where your work is.", {"id": task.id}, ["text"]))
    elif caller.marker and caller.marker.task == task.id and caller.marker.owner == caller.name:
        message = f"Your claim on {task.id} has ended, and {holder} holds it. Your branch is kept."
        hint = "Tell the holder about your work in a comment, and take another task."
    else:
        message = f"{task.id} is held by {holder}, not by you ({one_line(caller.name)})."
        hint = f"Only the holder can run `{op.replace('.', ' ')}`. "
        hint += "If that is you, run it in the task's workspace, or give --agent."
        if op == "todo.close" and caller.identity.anonymous:
            hint += " A person can first take it from them, with `todo release --force`."
    evidence = {"task": task.id, "holder": task.holder}
    raise Refusal("claim_required", message, hint, steps, evidence=evidence)
