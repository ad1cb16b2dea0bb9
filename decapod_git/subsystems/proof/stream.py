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

This ref is written by `git decapod`. Each file under `trees/` is an in-toto statement: a run of a gate on that
tree (`<number>-<id>.json`; the highest number is the newest), or a person's approval. A signed one has a
`.dsse.json` beside it. `inputs/`, `approvals/` and `commits/` only point there; `notes/` is refs/notes/decapod.

    tree=$(git rev-parse 'HEAD^{tree}')
    git grep -h -e '"gate"' -e '"outcome"' refs/decapod/proofs -- "trees/*/$tree/*"
    git log --first-parent refs/decapod/proofs
"""


class Attested(Event, tag="attested", frozen=True):
    run: Run
    signature: str | None = None

    def sentence(self, event_id: str) -> str:
        run = self.run
        kind = "" if run.kind == "plain" else f" ({run.kind.replace('_', ' ')})"
        signed = ", signed" if self.signature else ""
        return f"Attest {one_line(run.gate)}{kind} on tree {run.tree[:12]}: {run.outcome}{signed}"


class Approved(Event, tag="approved", frozen=True):
    approval: Approval
    signature: str | None = None

    def sentence(self, event_id: str) -> str:
        approval = self.approval
        return f"Approve {count(len(approval.files), 'file')} of {approval.commit[:12]}: {one_line(approval.reason)}"


class Summarised(Event, tag="summarised", frozen=True):
    """Ties a commit to the runs on its tree, for people and as a signpost. It proves nothing."""

    commit: ObjectId
    note: str
    base: ObjectId | None = None
    task: str | None = None
    landed: bool = False

    def sentence(self, event_id: str) -> str:
        return f"Note the {'landing' if self.landed else 'proof'} of {self.commit[:12]}"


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
    """Oldest first, and without `.json`."""
    names = [
        name
        for name in state.names(tree_folder(tree))
        if name[0].isdigit() and not name.endswith(".dsse.json")
    ]
    return [name.removesuffix(".json") for name in names]


def _store(
    state: State, stem: str, statement: Statement[model.Predicate], signature: str | None
) -> None:
    state.put(f"{stem}.json", statement)
    if signature:
        state.put(
            f"{stem}.dsse.json",
            Envelope(canonical(statement), PAYLOAD_TYPE, [Signature(signature.encode())]),
        )


def _apply(state: State, event_id: str, event: Attested | Approved | Summarised) -> None:
    match event:
        case Attested(run=run):
            stem = f"{tree_folder(run.tree)}/{len(run_names(state, run.tree)) + 1:06}-{event_id}"
            _store(state, stem, model.statement_of_run(run), event.signature)
            if run.inputs:
                state.put(inputs_path(run.inputs), Pointer(run.tree, event_id))
        case Approved(approval=approval):
            stem = f"{tree_folder(approval.tree)}/approval-{event_id}"
            _store(state, stem, model.statement_of_approval(approval), event.signature)
            for file in approval.files:
                state.put(
                    f"{approvals_folder(file.path, file.new)}/{event_id}.json",
                    Pointer(approval.tree, event_id),
                )
        case Summarised():
            known = state.get(commit_path(event.commit), ProvenCommit) or ProvenCommit()
            bases = list(dict.fromkeys(filter(None, [*known.bases, event.base])))
            tasks = list(dict.fromkeys(filter(None, [*known.tasks, event.task])))
            state.put(
                commit_path(event.commit), ProvenCommit(bases, tasks, known.landed or event.landed)
            )
            if (
                event.task or not known.tasks
            ):  # a later run without the task must not take its name off the note
                state.put(note_path(event.commit), event.note.encode())


PROOFS = Stream(
    "proofs", _README, lambda: Grammar((Attested, Approved, Summarised), _apply), notes="notes"
)
