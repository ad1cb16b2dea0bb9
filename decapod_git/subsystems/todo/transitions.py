"""How an event moves one task from state to state: claims, proof, landing and closing.

Each function gives the task as it is after the event, or raises Rejected.
"""

from msgspec import UNSET
from msgspec.structs import replace

from decapod_git import clock
from decapod_git.ledger.events import Rejected
from decapod_git.subsystems.todo import events
from decapod_git.subsystems.todo.model import (
    FINISHED,
    HELD,
    Attempt,
    ChangeRequest,
    Claim,
    Comment,
    Evidence,
    Handover,
    PullRequest,
    Reopening,
    Task,
)


def after(task: Task, event_id: str, event: events.TaskEvent) -> Task:
    match event:
        case events.HolderEvent():
            return _after_holder_event(task, event_id, event)
        case events.Commented(carried=events.Carried() as carried):
            return _with_comment(_carry(task, carried), event, event.text, "comment")
        case events.Commented():
            task = _restacked(task, event.restack)
            task = _reversed(task, event.reversal)
            task = _sent_back(task, event.request)
            task = _with_pull_request(task, event.pull_request)
            return _with_comment(task, event, event.text, "comment")
        case events.Claimed():
            return _claim(task, event_id, event)
        case events.Landed():
            return _land(task, event)
        case events.Escalated():
            return _escalate(task, event)
        case events.Approved():
            return _approve(task, event_id, event)
        case events.Closed():
            return _close(task, event)
        case events.Reopened():
            return _reopen(task, event)
    raise Rejected(_describe_state(task))


def _after_holder_event(task: Task, event_id: str, event: events.HolderEvent) -> Task:
    claim = task.claim
    if claim is None or claim.id != event.claim or task.landed:
        raise Rejected(f"The claim is no longer current: {_describe_state(task)}")
    renewed = _renewed(claim, event_id, event.at)
    match event:
        case events.Started():
            return _start(task, renewed, event)
        case events.Renewed():
            return replace(task, claim=renewed)
        case events.Released():
            if event.taken_from:
                task = _with_handover(task, event_id, event.actor, event.reason)
            return replace(_released(task), state="draft")
        case events.HandedOff():
            if event.with_commits:
                task = _with_handover(task, event_id)
            claim = _new_claim(event_id, event.at, claim.lease_seconds)
            task = replace(task, holder=event.to, claim=claim)
            return _with_comment(task, event, event.summary, "handoff")
        case events.Done():
            return _call_done(replace(task, claim=renewed), event_id, event)
        case events.Verified():
            return _verify(task, event)
    raise Rejected(_describe_state(task))


def _sent_back(task: Task, request: ChangeRequest | None) -> Task:
    """A request that comes too late is passed over, not rejected: release 0.1 would accept it."""
    if request is None:
        return task
    task = replace(task, sent_back=[*task.sent_back, request])
    if task.landed:
        return task
    return replace(task, changes_requested=request)


def _with_pull_request(task: Task, request: PullRequest | None) -> Task:
    """A merge is final, whatever a clone that was offline says afterwards."""
    known = task.pull_request
    if request is None or (known and (known.url, known.state) == (request.url, "merged")):
        return task
    return replace(task, pull_request=request)


def _with_handover(
    task: Task, event_id: str, taken_by: str | None = None, reason: str | None = None
) -> Task:
    holder = task.holder or ""
    handover = Handover(event_id, holder, task.branch, len(task.attempts), taken_by, reason)
    return replace(task, handovers=[*task.handovers, handover])


def _carry(task: Task, carried: events.Carried) -> Task:
    handovers = []
    for handover in task.handovers:
        if handover.id == carried.handover:
            sent = replace(handover, is_sent=True, commit=carried.commit, carrier=carried.carrier)
            handovers.append(sent)
        else:
            handovers.append(handover)
    return replace(task, handovers=handovers)


def _claim(task: Task, event_id: str, event: events.Claimed) -> Task:
    is_held = task.state in HELD
    is_takeover = is_held and event.replaces == _last_renewal(task)
    if task.state == "draft" or is_takeover:
        claim = _new_claim(event_id, event.at, event.lease_seconds)
        task = replace(
            unproven(task),
            state="executing",
            holder=event.holder,
            claim=replace(claim, anonymous=event.anonymous, taken_from=task.holder),
            branch=None,
            escalation=None,
            first_claimed_at=task.first_claimed_at or event.at,
        )
        if event.attempt:
            return _on_branch(task, event.attempt)
        return task
    is_assignment = event.holder != event.actor
    if is_held and is_assignment and task.holder == event.holder:
        return task  # several clones may assign the same repair
    raise Rejected(_describe_state(task))


def _start(task: Task, renewed: Claim, event: events.Started) -> Task:
    if event.holder is not None:
        if not renewed.anonymous or task.branch is not None:
            raise Rejected(_describe_state(task))
        task = replace(task, holder=event.holder, claim=replace(renewed, anonymous=False))
    return _on_branch(task, event.attempt)


def _restacked(task: Task, restack: events.Restack | None) -> Task:
    """One from an earlier claim is passed over, not rejected: release 0.1 would accept it."""
    if restack is None or task.claim is None or task.claim.id != restack.claim:
        return task
    return replace(task, stacked_on=restack.onto)


def _reversed(task: Task, reversal: events.Reversal | None) -> Task:
    """One about an earlier landing is passed over, not rejected: release 0.1 would accept it."""
    if reversal is None:
        return task
    if reversal.revert and reversal.revert.landed_commit != task.landed_commit:
        return task
    return replace(task, reverted=reversal.revert)


def _graded(task: Task, evidence: Evidence | None) -> Task:
    if evidence is None or task.work is None:
        return replace(task, evidence=None, graded_tree=None)
    return replace(task, evidence=evidence, graded_tree=task.work.tree)


def _call_done(task: Task, event_id: str, event: events.Done) -> Task:
    task = replace(unproven(task), state="claimed", work=event.work, done_event=event_id)
    if event.evidence is UNSET:
        return task
    return replace(_graded(task, event.evidence), untested=event.untested)


def _verify(task: Task, event: events.Verified) -> Task:
    if task.done_event != event.done or task.gates != event.gates:
        raise Rejected(f"The work or the gates of {task.id} changed while it was being proven.")
    if event.evidence:
        task = _graded(task, event.evidence)
    if task.changes_requested and task.changes_requested.id == event.answers:
        task = replace(task, changes_requested=None)
    return replace(
        task,
        state="verified",
        verified_at=event.at,
        proofs=event.proofs,
        intent=event.intent,
        escalation=None,
    )


def _land(task: Task, event: events.Landed) -> Task:
    if task.landed:
        return task  # several clones may notice the same landing
    if task.state != "verified" or task.work is None or task.work.commit != event.work:
        raise Rejected(_describe_state(task))
    if event.ends_revert:
        task = replace(task, reverted=None)
    return replace(
        task, landed=True, landed_at=event.at, landed_commit=event.commit, escalation=None
    )


def _escalate(task: Task, event: events.Escalated) -> Task:
    if task.settled:
        raise Rejected(_describe_state(task))
    task = replace(task, escalation=event.reason)
    return _with_comment(task, event, event.reason, "escalation")


def _approve(task: Task, event_id: str, event: events.Approved) -> Task:
    task = replace(task, escalation=None)
    if task.changes_requested and task.changes_requested.id in event.lifts:
        task = replace(task, changes_requested=None)
    if task.claim:
        task = replace(task, claim=_renewed(task.claim, event_id, event.at))
    return _with_comment(task, event, event.reason, "approval")


def _close(task: Task, event: events.Closed) -> Task:
    claim = task.claim
    may_close = claim is None or claim.id == event.claim or claim.renewal == event.replaces
    if task.settled or not may_close:
        raise Rejected(_describe_state(task))
    return replace(
        _released(task),
        state="closed",
        closed_at=event.at,
        close_reason=event.reason,
        escalation=None,
    )


def _reopen(task: Task, event: events.Reopened) -> Task:
    claim_id = task.claim.id if task.claim else None
    has_stopped = task.state in FINISHED or bool(task.escalation)
    if event.claim != claim_id or not has_stopped:
        raise Rejected(_describe_state(task))
    if event.keeps_work and task.landed and task.work:
        task = replace(task, landed_work=[*task.landed_work, task.work])
    if event.reason is None:
        task = replace(task, reopened=None)
    elif event.reason is not UNSET:
        task = replace(task, reopened=Reopening(event.actor, event.at, event.reason))
    return replace(
        _released(task),
        state="draft",
        escalation=None,
        closed_at=None,
        close_reason=None,
        landed=False,
        landed_at=None,
        landed_commit=None,
    )


def unproven(task: Task) -> Task:
    """The task without its `done` and its verification."""
    return replace(task, done_event=None, verified_at=None, proofs=[], intent={})


def _released(task: Task) -> Task:
    """The task with no holder, and so with no proof."""
    return replace(unproven(task), holder=None, claim=None, branch=None)


def _last_renewal(task: Task) -> str | None:
    return task.claim.renewal if task.claim else None


def _new_claim(event_id: str, at: str, seconds: int) -> Claim:
    expires_at = clock.later(at, seconds)
    return Claim(event_id, renewal=event_id, since=at, lease_seconds=seconds, expires_at=expires_at)


def _renewed(claim: Claim, event_id: str, at: str) -> Claim:
    return replace(claim, renewal=event_id, expires_at=clock.later(at, claim.lease_seconds))


def _on_branch(task: Task, attempt: Attempt) -> Task:
    task = replace(task, branch=attempt.branch)
    if any(earlier.branch == attempt.branch for earlier in task.attempts):
        return task
    return replace(task, attempts=[*task.attempts, attempt])


def _with_comment(task: Task, event: events.TaskEvent, text: str, kind: str) -> Task:
    return replace(task, comments=[*task.comments, Comment(event.actor, event.at, text, kind)])


def _describe_state(task: Task) -> str:
    if task.landed:
        return f"{task.id} is landed."
    if task.state == "closed":
        return f"{task.id} is closed."
    if task.state == "verified":
        return f"{task.id} is verified, by {task.holder}."
    holder = task.holder or "nobody"
    return f"{task.id} is held by {holder}."
