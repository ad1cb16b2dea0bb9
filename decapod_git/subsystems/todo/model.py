"""A task, as it is stored and as operations return it."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from decapod_git.ledger.events import Digest, ObjectId, digest

Id = Annotated[str, Meta(pattern=r"^t-[0-9a-f]{12}\Z")]
Priority = Literal["critical", "high", "medium", "low"]
TaskState = Literal["draft", "executing", "claimed", "verified", "closed"]
Kind = Literal["fix", "feature", "refactor", "chore"]
Grade = Literal["demonstrated", "not_demonstrated", "no_code"]
PullRequestState = Literal["open", "closed", "merged"]
PRIORITIES: tuple[Priority, ...] = ("critical", "high", "medium", "low")
HELD = ("executing", "claimed")
FINISHED = ("verified", "closed")
MUST_BE_SHOWN = ("fix", "feature")
NEED_NOT_BE_SHOWN = ("refactor", "chore")
# Release 0.1 keeps these fields of a task as it finds them, but never sets them.
NEWER_FIELDS = (
    "kind",
    "evidence",
    "graded_tree",
    "untested",
    "changes_requested",
    "sent_back",
    "reopened",
    "stacked_on",
    "handovers",
    "landed_work",
    "reverted",
    "pull_request",
)


def id_from(event_id: str) -> str:
    return f"t-{event_id[:12]}"


def path_of(task_id: str) -> str:
    return f"tasks/{task_id[2:4]}/{task_id}.json"


class TaskGate(Struct, frozen=True):
    name: str
    run: str
    fails_first: bool = False


def gate_for(run: str, fails_first: bool = False) -> TaskGate:
    return TaskGate(f"task-{digest([run, fails_first])[:6]}", run, fails_first)


class Comment(Struct, frozen=True):
    author: str
    at: str
    text: str
    kind: str = "comment"


class Claim(Struct, frozen=True):
    """`id` and `renewal` are the events that began the claim and that last extended it."""

    id: str
    renewal: str
    since: str
    lease_seconds: int
    expires_at: str
    anonymous: bool = False
    taken_from: str | None = None


class Work(Struct, frozen=True):
    """A commit that was said to be done.

    The patch ids let a clone without it see it land by squash or rebase.
    """

    commit: ObjectId
    tree: ObjectId
    base: ObjectId | None = None
    patch_id: ObjectId | None = None
    commit_patch_ids: list[ObjectId] = []


class Citation(Struct, frozen=True):
    """A run that a verification rests on.

    `tree` is the folder of the proofs stream that holds it.
    """

    gate: str
    definition: Digest
    tree: ObjectId
    attestation: Digest
    must_fail: bool = False


class Attempt(Struct, frozen=True):
    """A branch on which someone worked at the task, and the trunk commit where it began."""

    branch: str
    base: ObjectId | None = None


class StackedOn(Struct, frozen=True):
    """The task that another is built on, and the commit at which that was verified."""

    task: Id
    commit: ObjectId


class Unshown(Struct, frozen=True):
    """Where a hunk begins that no test needed."""

    path: str
    line: int


class Evidence(Struct, frozen=True):
    """Whether a change was shown to do something.

    `tests` fail without the change and pass with it. `unshown` is null unless hunks were tried.
    """

    grade: Grade
    reason: str
    tests: list[str] = []
    unshown: list[Unshown] | None = None


class LineComment(Struct, frozen=True):
    """What a reviewer said about one line. `line` is null for a whole file."""

    path: str
    line: int | None
    author: str
    text: str

    @property
    def place(self) -> str:
        if self.line is None:
            return self.path
        return f"{self.path}:{self.line}"


class ChangeRequest(Struct, frozen=True):
    """A reviewer's no to the work that has this tree.

    `base` and `patch_id` let any clone know the same change on a newer trunk.
    """

    by: str
    at: str
    reason: str
    tree: ObjectId
    commit: ObjectId
    base: ObjectId | None = None
    patch_id: ObjectId | None = None
    comments: list[LineComment] = []

    @property
    def id(self) -> str:
        return digest([self.by, self.at, self.reason, self.tree])


class Reopening(Struct, frozen=True):
    by: str
    at: str
    reason: str


class Revert(Struct, frozen=True):
    """`commit` undid the landing in `landed_commit`. `by` is its author."""

    commit: ObjectId
    landed_commit: ObjectId
    by: str
    at: str


class Handover(Struct, frozen=True):
    """A holder's work left for the next: handed off, or `taken_by` someone for a `reason`.

    `id` is the event's, and `attempts` is how many the task had by then. Once the holder's clone
    has sent the work, `commit` is its last, if it has any, and `carrier` the remote's branch.
    """

    id: str
    holder: str
    branch: str | None
    attempts: int
    taken_by: str | None = None
    reason: str | None = None
    is_sent: bool = False
    commit: ObjectId | None = None
    carrier: str | None = None


class PullRequest(Struct, frozen=True):
    """`base` is the branch that we asked for or that it was merged into, in the commit `merged_as`.

    `commit` is the work that it is known to have, and `closed_under` the claim that was current
    when it was closed.
    """

    number: int
    url: str
    state: PullRequestState
    base: str
    commit: ObjectId | None = None
    merged_as: ObjectId | None = None
    closed_under: str | None = None


class Task(Struct, frozen=True, kw_only=True):
    id: str
    title: str
    description: str = ""
    state: TaskState = "draft"
    priority: Priority = "medium"
    tags: list[str] = []
    depends_on: list[str] = []
    parent: str | None = None
    children: list[str] = []
    holder: str | None = None
    gates: list[TaskGate] = []
    specs: list[str] = []
    nodes: list[str] = []
    comments: list[Comment] = []
    landed: bool = False
    ref: str | None = None
    aliases: list[str] = []
    imported: dict[str, str] = {}
    created_by: str = ""
    created_at: str = ""
    updated_at: str = ""
    first_claimed_at: str | None = None
    verified_at: str | None = None
    landed_at: str | None = None
    closed_at: str | None = None
    close_reason: str | None = None
    escalation: str | None = None
    claim: Claim | None = None
    branch: str | None = None
    attempts: list[Attempt] = []
    done_event: str | None = None
    work: Work | None = None
    proofs: list[Citation] = []
    intent: dict[str, str] = {}
    landed_commit: str | None = None
    kind: Kind | None = None
    evidence: Evidence | None = None
    graded_tree: ObjectId | None = None
    untested: str | None = None
    # The newest of `sent_back`, until changed work is verified or a person approves it after all.
    changes_requested: ChangeRequest | None = None
    sent_back: list[ChangeRequest] = []
    reopened: Reopening | None = None
    # Null again once `workspace update` has carried the work over to the trunk.
    stacked_on: StackedOn | None = None
    handovers: list[Handover] = []
    # All that has ever landed, so that its commits are still known after the task is done again.
    landed_work: list[Work] = []
    # A reverted task stays `landed`. This is null again once its change is back on the trunk.
    reverted: Revert | None = None
    pull_request: PullRequest | None = None

    @property
    def is_reverted(self) -> bool:
        """False once it is reopened, or release 0.1, which keeps `reverted`, has landed it anew."""
        return self.reverted is not None and self.reverted.landed_commit == self.landed_commit

    @property
    def all_work(self) -> list[Work]:
        """Newest first."""
        earlier = [work for work in reversed(self.landed_work) if work != self.work]
        if self.work is None:
            return earlier
        return [self.work, *earlier]

    @property
    def evidence_of_work(self) -> Evidence | None:
        """None if release 0.1, which grades nothing, has since recorded other work."""
        if self.work and self.work.tree == self.graded_tree:
            return self.evidence
        return None

    @property
    def open_request(self) -> ChangeRequest | None:
        """`changes_requested`, unless the task has ended, or release 0.1 verified other work."""
        request = self.changes_requested
        if request is None or self.settled:
            return None
        if self.state == "verified" and self.work and self.work.tree != request.tree:
            return None
        return request

    @property
    def last_handover(self) -> Handover | None:
        """The one that the present or next holder goes on from, if nobody has come between."""
        if not self.handovers or self.settled:
            return None
        handover = self.handovers[-1]
        if handover.taken_by:
            since = self.attempts[handover.attempts :]
            is_last = all(attempt.branch == self.branch for attempt in since)
        else:
            is_last = self.claim is not None and self.claim.id == handover.id
        return handover if is_last else None

    def lapsed(self, now: str) -> bool:
        return self.state in HELD and self.claim is not None and self.claim.expires_at < now

    @property
    def settled(self) -> bool:
        """Whether the tasks that depend on this one can begin."""
        return self.landed or self.state == "closed"
