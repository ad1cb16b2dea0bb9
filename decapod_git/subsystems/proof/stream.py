"""The stream of attestations and approvals."""

from decapod_git.ledger.events import Event, ObjectId, canonical, digest
from decapod_git.ledger.state import State
from decapod_git.ledger.stream import Grammar, Stream
from decapod_git.subsystems.proof import model
from decapod_git.subsystems.proof.model import (
    Approval,
    Envelope,
    Pointer,
    ProvenCommit,
    Run,
    Signature,
    Statement,
)
from decapod_git.text import count, one_line

PAYLOAD_TYPE = "application/vnd.in-toto+json"

_README = """\
# Proofs

This ref is written by `git decapod`. Each file under `trees/` is an in-toto statement: a run of \
a gate on that
tree (`<number>-<id>.json`; the highest number is the newest), or a person's approval. A signed \
one has a
`.dsse.json` beside it. `inputs/`, `approvals/` and `commits/` only point there; `notes/` is \
refs/notes/decapod.

    tree=$(git rev-parse 'HEAD^{tree}')
    git grep -h -e '"gate"' -e '"outcome"' refs/decapod/proofs -- "trees/*/$tree/*"
    git log --first-parent refs/decapod/proofs
"""


class Attested(Event, tag="attested", frozen=True):
    run: Run
    signature: str | None = None

    def sentence(self, event_id: str) -> str:
        run = self.run
        gate = one_line(run.gate)
        if run.kind != "plain":
            gate += f" ({run.kind.replace('_', ' ')})"
        sentence = f"Attest {gate} on tree {run.tree[:12]}: {run.outcome}"
        if self.signature:
            sentence += ", signed"
        return sentence


class Approved(Event, tag="approved", frozen=True):
    approval: Approval
    signature: str | None = None

    def sentence(self, event_id: str) -> str:
        approval = self.approval
        if approval.task:
            what = f"{one_line(approval.task)} to change {one_line(', '.join(approval.globs))}"
            return f"Approve {what}: {one_line(approval.reason)}"
        files = count(len(approval.files), "file")
        return f"Approve {files} of {approval.commit[:12]}: {one_line(approval.reason)}"


class Summarised(Event, tag="summarised", frozen=True):
    """Ties a commit to the runs on its tree, for people and as a signpost. It proves nothing."""

    commit: ObjectId
    note: str
    base: ObjectId | None = None
    task: str | None = None
    landed: bool = False

    def sentence(self, event_id: str) -> str:
        what = "landing" if self.landed else "proof"
        return f"Note the {what} of {self.commit[:12]}"


def tree_folder(tree: str) -> str:
    return f"trees/{tree[:2]}/{tree}"


def inputs_path(key: str) -> str:
    return f"inputs/{key[:2]}/{key}.json"


def approvals_folder(path: str, new: str | None) -> str:
    key = digest([path, new])
    return f"approvals/{key[:2]}/{key}"


def commit_path(commit: str) -> str:
    return f"commits/{commit[:2]}/{commit}.json"


def note_path(commit: str) -> str:
    return f"notes/{commit[:2]}/{commit[2:]}"


def run_names(state: State, tree: str) -> list[str]:
    """The file names of the runs on a tree, oldest first, and without `.json`."""
    runs = []
    for name in state.names(tree_folder(tree)):
        if name[0].isdigit() and not name.endswith(".dsse.json"):
            runs.append(name.removesuffix(".json"))
    return runs


def _apply(state: State, event_id: str, event: Attested | Approved | Summarised) -> None:
    match event:
        case Attested():
            _attest(state, event_id, event)
        case Approved():
            _approve(state, event_id, event)
        case Summarised():
            _summarise(state, event)


def _attest(state: State, event_id: str, event: Attested) -> None:
    run = event.run
    number = len(run_names(state, run.tree)) + 1
    stem = f"{tree_folder(run.tree)}/{number:06}-{event_id}"
    _store(state, stem, model.statement_of_run(run), event.signature)
    if run.inputs:
        state.put(inputs_path(run.inputs), Pointer(run.tree, event_id))


def _approve(state: State, event_id: str, event: Approved) -> None:
    approval = event.approval
    stem = f"{tree_folder(approval.tree)}/approval-{event_id}"
    _store(state, stem, model.statement_of_approval(approval), event.signature)
    for file in approval.files:
        folder = approvals_folder(file.path, file.new)
        state.put(f"{folder}/{event_id}.json", Pointer(approval.tree, event_id))


def _summarise(state: State, event: Summarised) -> None:
    path = commit_path(event.commit)
    known = state.get(path, ProvenCommit) or ProvenCommit()
    bases = _including(known.bases, event.base)
    tasks = _including(known.tasks, event.task)
    state.put(path, ProvenCommit(bases, tasks, landed=known.landed or event.landed))
    # A later run without the task must not take its name off the note.
    if event.task or not known.tasks:
        state.put(note_path(event.commit), event.note.encode())


def _including(items: list[str], new: str | None) -> list[str]:
    if not new or new in items:
        return items
    return [*items, new]


def _store(
    state: State, stem: str, statement: Statement[model.Predicate], signature: str | None
) -> None:
    """Write the statement, and beside it the envelope if it is signed."""
    state.put(f"{stem}.json", statement)
    if signature:
        envelope = Envelope(canonical(statement), PAYLOAD_TYPE, [Signature(signature.encode())])
        state.put(f"{stem}.dsse.json", envelope)


_EVENTS = (Attested, Approved, Summarised)
PROOFS = Stream("proofs", _README, lambda: Grammar(_EVENTS, _apply), notes="notes")
