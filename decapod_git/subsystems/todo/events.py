"""What can happen to a task.

An event that depends on a claim names it, and is rejected once that claim is not current.
"""

from typing import Annotated

from msgspec import UNSET, Meta, Struct, UnsetType

from decapod_git.ledger.events import Event, ObjectId, Timestamp
from decapod_git.subsystems.todo.model import (
    Attempt,
    ChangeRequest,
    Citation,
    Comment,
    Evidence,
    Id,
    Kind,
    Priority,
    PullRequest,
    Revert,
    StackedOn,
    TaskGate,
    Work,
    id_from,
)
from decapod_git.text import count, one_line

NodeId = Annotated[str, Meta(pattern=r"^n-[0-9a-f]{12}\Z")]
Lease = Annotated[int, Meta(gt=0, le=10_000 * 86400)]


class Added(Event, tag="added", frozen=True):
    title: str
    description: str = ""
    priority: Priority = "medium"
    tags: list[str] = []
    depends_on: list[Id] = []
    parent: Id | None = None
    gates: list[TaskGate] = []
    ref: str | None = None
    specs: list[str] = []
    nodes: list[NodeId] = []
    kind: Kind | None = None

    def sentence(self, event_id: str) -> str:
        return f"Add {id_from(event_id)}: {one_line(self.title)}"


class Imported(Added, tag="imported", frozen=True, kw_only=True):
    """A task with a past elsewhere.

    `children` came in before it. `imported` has fields that we have no place for.
    """

    children: list[Id] = []
    aliases: list[str] = []
    comments: list[Comment] = []
    imported: dict[str, str] = {}
    created_by: str = ""
    created_at: Timestamp
    updated_at: Timestamp
    closed_at: Timestamp | None = None
    close_reason: str | None = None
    escalation: str | None = None

    def sentence(self, event_id: str) -> str:
        return f"Import {id_from(event_id)}: {one_line(self.title)}"


class ImportEnded(Event, tag="import_ended", frozen=True):
    """Says who imported the tasks before it, and when. Their repeatable events do not."""

    file: str
    tasks: int

    def sentence(self, event_id: str) -> str:
        return f"Import {count(self.tasks, 'task')} from {one_line(self.file)}"


class SharingBegan(Event, tag="sharing_began", frozen=True):
    """Gives a ledger that is still empty a ref, by which other clones find it."""

    def sentence(self, event_id: str) -> str:
        return "Begin sharing"


class TaskEvent(Event, frozen=True):
    task: Id


class Edited(TaskEvent, tag="edited", frozen=True):
    """Lists change by additions and removals, so that two clones' edits both survive.

    An empty `parent` or `ref` clears it. `was` holds the values that the author saw in the fields
    being set.

    Release 0.1 cannot see `kind`, and calls a commit damaged if a task's file changes for no cause
    that it can see. So an edit of the kind is always written with a comment on the same task.
    """

    title: str | None = None
    description: str | None = None
    priority: Priority | None = None
    ref: str | None = None
    parent: Annotated[str, Meta(pattern=r"^(t-[0-9a-f]{12})?\Z")] | None = None
    was: dict[str, str | None] = {}
    add_tags: list[str] = []
    remove_tags: list[str] = []
    add_depends_on: list[Id] = []
    remove_depends_on: list[Id] = []
    add_gates: list[TaskGate] = []
    remove_gates: list[str] = []
    add_specs: list[str] = []
    remove_specs: list[str] = []
    add_nodes: list[NodeId] = []
    remove_nodes: list[NodeId] = []
    override: str | None = None
    kind: Kind | None = None

    def sentence(self, event_id: str) -> str:
        fields = list(self.was)
        for name in ("tags", "depends_on", "gates", "specs", "nodes"):
            if getattr(self, f"add_{name}") or getattr(self, f"remove_{name}"):
                fields.append(name)
        sentence = f"Edit {self.task}: {one_line(', '.join(fields))}"
        if self.override:
            sentence += f" (override: {one_line(self.override)})"
        return sentence


class Restack(Struct, frozen=True):
    """The holder of `claim` has put the work on another task's, or with null on the trunk."""

    claim: str
    onto: StackedOn | None


class Carried(Struct, frozen=True):
    """Where a handover's commits are now. With no `carrier`, no branch of ours has them."""

    handover: str
    commit: ObjectId | None = None
    carrier: str | None = None


class Reversal(Struct, frozen=True):
    """The trunk has undone the task's change, or with null has it again."""

    revert: Revert | None


class Commented(TaskEvent, tag="commented", frozen=True):
    text: str
    restack: Restack | None = None
    reversal: Reversal | None = None
    carried: Carried | None = None
    # It sends the work back. Release 0.1 sees only the text.
    request: ChangeRequest | None = None
    pull_request: PullRequest | None = None

    def sentence(self, event_id: str) -> str:
        if self.request:
            return f"Send {self.task} back: {one_line(self.request.reason)}"
        return f"Comment on {self.task}: {one_line(self.text)}"


class Claimed(TaskEvent, tag="claimed", frozen=True):
    """A takeover names, in `replaces`, the claim or renewal that it saw lapse."""

    holder: str
    lease_seconds: Lease
    anonymous: bool = False
    attempt: Attempt | None = None
    replaces: str | None = None
    # Work that was sent back returns to the holder that it had.
    returned: bool = False

    def sentence(self, event_id: str) -> str:
        if self.returned:
            return f"Return {self.task} to {one_line(self.holder)}"
        verb = "Take over" if self.replaces else "Claim"
        return f"{verb} {self.task} for {one_line(self.holder)}"


class HolderEvent(TaskEvent, frozen=True):
    claim: str


class Started(HolderEvent, tag="started", frozen=True):
    """The claim gets a branch.

    `holder` is set when an e-mail claim passes to the identity of a new workspace.
    """

    attempt: Attempt
    holder: str | None = None

    def sentence(self, event_id: str) -> str:
        return f"Start {self.task} on {one_line(self.attempt.branch)}"


class Renewed(HolderEvent, tag="renewed", frozen=True):
    def sentence(self, event_id: str) -> str:
        return f"Renew the lease on {self.task}"


class Released(HolderEvent, tag="released", frozen=True):
    """`taken_from` is the holder, if it was someone else who ended the claim."""

    reason: str | None = None
    taken_from: str | None = None

    def sentence(self, event_id: str) -> str:
        sentence = f"Release {self.task}"
        if self.taken_from:
            sentence = f"Take {self.task} from {one_line(self.taken_from)} by force"
        if self.reason:
            sentence += f": {one_line(self.reason)}"
        return sentence


class HandedOff(HolderEvent, tag="handed_off", frozen=True):
    to: str
    summary: str
    # Release 0.1 sends none, and records no handover.
    with_commits: bool = False

    def sentence(self, event_id: str) -> str:
        return f"Hand {self.task} off to {one_line(self.to)}"


class Done(HolderEvent, tag="done", frozen=True):
    """`untested` is the holder's reason why no test can show the work.

    Release 0.1 leaves `evidence` unset, which keeps what the task has.
    """

    work: Work
    evidence: Evidence | UnsetType | None = UNSET
    untested: str | None = None
    # A reviewer names the same work again, which is how release 0.1 can see a proof taken away.
    withdrawn: bool = False

    def sentence(self, event_id: str) -> str:
        if self.withdrawn:
            return f"Count {self.task} as unfinished at {self.work.commit[:12]}"
        if isinstance(self.evidence, Evidence):
            return f"Grade {self.task} at {self.work.commit[:12]}: {self.evidence.grade}"
        return f"Call {self.task} done at {self.work.commit[:12]}"


class Verified(HolderEvent, tag="verified", frozen=True):
    done: str
    gates: list[TaskGate]
    proofs: Annotated[list[Citation], Meta(min_length=1)]
    intent: dict[str, str] = {}
    evidence: Evidence | None = None
    # The id of the request for changes that this work answers.
    answers: str | None = None

    def sentence(self, event_id: str) -> str:
        gates = ", ".join(proof.gate for proof in self.proofs)
        return f"Verify {self.task}: {one_line(gates)}"


class Landed(TaskEvent, tag="landed", frozen=True):
    work: ObjectId
    commit: ObjectId
    # An earlier landing of the task was reverted. Release 0.1 never sets this.
    ends_revert: bool = False

    def sentence(self, event_id: str) -> str:
        return f"Land {self.task} in {self.commit[:12]}"


class Escalated(TaskEvent, tag="escalated", frozen=True):
    reason: str

    def sentence(self, event_id: str) -> str:
        return f"Escalate {self.task}: {one_line(self.reason)}"


class Approved(TaskEvent, tag="approved", frozen=True):
    """It ends the wait and renews the lease. The approval that counts is in the proofs stream."""

    reason: str
    # The ids of the requests for changes that the person no longer insists on.
    lifts: list[str] = []

    def sentence(self, event_id: str) -> str:
        if self.lifts:
            return f"Accept {self.task} as it was sent back: {one_line(self.reason)}"
        return f"Note the approval of {self.task}: {one_line(self.reason)}"


class Closed(TaskEvent, tag="closed", frozen=True):
    """`claim` is the one that the author held; `replaces` a renewal that the author saw lapse."""

    reason: str
    claim: str | None = None
    replaces: str | None = None

    def sentence(self, event_id: str) -> str:
        return f"Close {self.task}: {one_line(self.reason)}"


class Reopened(TaskEvent, tag="reopened", frozen=True):
    """`claim` is the one that the author saw on the task.

    Release 0.1 leaves `reason` unset, which keeps the one that the task has.
    """

    claim: str | None = None
    reason: str | UnsetType | None = UNSET
    # The work that has landed goes into `landed_work`. Release 0.1 never sets this.
    keeps_work: bool = False

    def sentence(self, event_id: str) -> str:
        if self.reason:
            return f"Reopen {self.task}: {one_line(self.reason)}"
        return f"Reopen {self.task}"


EVENTS = (
    Added,
    Imported,
    ImportEnded,
    SharingBegan,
    Edited,
    Commented,
    Claimed,
    Started,
    Renewed,
    Released,
    HandedOff,
    Done,
    Verified,
    Landed,
    Escalated,
    Approved,
    Closed,
    Reopened,
)
