"""Runs and approvals, the in-toto statements that store them, and a gate's result as reported."""

from typing import Generic, Literal, TypeVar

from msgspec import Struct, field

from decapod_git.ledger.events import Digest, ObjectId, Timestamp

Outcome = Literal["passed", "failed", "timeout", "error", "skipped"]
Kind = Literal["plain", "pinned", "fails_first"]

# How a failed run's `reason` ends if no test was to blame. Older releases share the stream, so
# this cannot be a field.
NOT_STARTED = "and its tests could not start"

Predicate = TypeVar("Predicate")


class Counts(Struct, frozen=True):
    tests: int
    failures: int
    skipped: int


class Run(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What the runner saw. `tested` is `tree` with the files that `overlay` digests laid over it.

    No output of the gate is kept here, only its hash, so nothing that a gate prints can reach the
    ledger.
    """

    gate: str
    command: str
    definition: Digest
    kind: Kind
    commit: ObjectId
    tree: ObjectId
    tested: ObjectId
    outcome: Outcome
    runner: str
    finished_at: Timestamp
    milliseconds: int
    overlay: Digest | None = None
    inputs: Digest | None = None
    exit_status: int | None = None
    reason: str | None = None
    counts: Counts | None = None
    image: str | None = None
    image_digest: str | None = None
    log: Digest | None = None

    @property
    def could_not_start(self) -> bool:
        return (self.reason or "").endswith(NOT_STARTED)


class ApprovedFile(Struct, frozen=True):
    """`old` and `new` are "<mode> <object id>", or null where the file is absent."""

    path: str
    old: str | None
    new: str | None


# An approval of paths is written as files, since a new field would break signatures for older
# releases. No real file has this for its `new`.
PINNED_FILES = "pinned files"
# The entry by which all such approvals are listed, without knowing their tasks.
EVERY_TASK = "tasks"


def task_entry(task_id: str) -> str:
    return f"task:{task_id}"


def entries_for_paths(task_id: str, globs: list[str]) -> list[ApprovedFile]:
    entries = [ApprovedFile(task_entry(task_id), glob, PINNED_FILES) for glob in globs]
    return [*entries, ApprovedFile(EVERY_TASK, task_id, PINNED_FILES)]


class Approval(Struct, frozen=True):
    approver: str
    at: Timestamp
    reason: str
    commit: ObjectId
    tree: ObjectId
    base: ObjectId | None
    files: list[ApprovedFile]

    @property
    def task(self) -> str | None:
        """The task that this lets change pinned files, if it is that kind of approval."""
        for file in self.files:
            if file.path == EVERY_TASK and file.new == PINNED_FILES:
                return file.old
        return None

    @property
    def globs(self) -> list[str]:
        """The pinned files that it lets that task change."""
        entry = (task_entry(self.task or ""), PINNED_FILES)
        return [file.old for file in self.files if file.old and (file.path, file.new) == entry]


class Resource(Struct, frozen=True):
    name: str
    digest: dict[str, str]


class TestResult(Struct, frozen=True):
    result: Literal["PASSED", "FAILED"]
    configuration: list[Resource]
    run: Run = field(name="gitDecapodRun")


class Statement(Struct, Generic[Predicate], frozen=True, kw_only=True):
    type: str = field(name="_type", default="https://in-toto.io/Statement/v1")
    subject: list[Resource]
    predicate_type: str = field(name="predicateType")
    predicate: Predicate


class RunStatement(Statement[TestResult], frozen=True):
    pass


class ApprovalStatement(Statement[Approval], frozen=True):
    pass


def statement_of_run(run: Run) -> RunStatement:
    configuration = [Resource(run.gate, {"blake3": run.definition})]
    result: Literal["PASSED", "FAILED"] = "PASSED" if run.outcome == "passed" else "FAILED"
    return RunStatement(
        subject=[Resource("tree", {"gitTree": run.tested})],
        predicate_type="https://in-toto.io/attestation/test-result/v0.1",
        predicate=TestResult(result, configuration, run),
    )


def statement_of_approval(approval: Approval) -> ApprovalStatement:
    subject = [Resource("tree", {"gitTree": approval.tree})]
    return ApprovalStatement(
        subject=subject, predicate_type="urn:git-decapod:approval:v1", predicate=approval
    )


class Signature(Struct, frozen=True):
    sig: bytes


class Envelope(Struct, frozen=True, rename="camel"):
    """DSSE. Bytes are base64 in JSON."""

    payload: bytes
    payload_type: str
    signatures: list[Signature]


class Pointer(Struct, frozen=True):
    """Where a record is: its folder under trees/, and its event."""

    tree: ObjectId
    id: Digest


class ProvenCommit(Struct, frozen=True):
    """`bases` are the trunk commits that it was proven against.

    They only say where a judge should look.
    """

    bases: list[ObjectId] = []
    tasks: list[str] = []
    landed: bool = False


class GateResult(Struct, frozen=True):
    """A fails-first check is `passed` when its command failed on the old code."""

    name: str
    outcome: Outcome
    cached: bool = False
    kind: Kind | Literal["built_in"] = "plain"
    message: str | None = None
    hint: str | None = None
    attestation: str | None = None
    tree: str | None = None
    reused: bool = False
    flaky: bool = False
    counts: Counts | None = None
    image_digest: str | None = None
    witnesses: list[str] = []
    seconds: float | None = None
    log_path: str | None = None
    log_tail: str | None = None


class Gates(Struct):
    gates: list[GateResult]
    commit: str | None = None
    tree: str | None = None
