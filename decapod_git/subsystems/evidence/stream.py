"""The stream of grades. Each is an in-toto statement about a change's two trees."""

from msgspec import Struct

from decapod_git.ledger.events import Digest, Event, ObjectId, Timestamp, canonical
from decapod_git.ledger.state import State
from decapod_git.ledger.stream import Grammar, Stream
from decapod_git.subsystems.proof.model import Envelope, Resource, Signature, Statement
from decapod_git.subsystems.proof.stream import PAYLOAD_TYPE
from decapod_git.subsystems.todo.model import Evidence, Id

_README = """\
# Evidence

This ref is written by `git decapod`. Each file under `grades/` says whether a change was shown to
do something, and by which tests. Its folders are the change's tree, then the tree that it began
from. The highest number is the newest, and a signed one has a `.dsse.json` beside it.
`tasks/` names the commits that were graded as each task's work.

    tree=$(git rev-parse 'HEAD^{tree}')
    git grep -h -e '"grade"' -e '"reason"' refs/decapod/evidence -- "grades/*/$tree/*"
"""


class Grading(Struct, frozen=True, kw_only=True):
    """`definitions` are the hashes of the gates that were run.

    `thorough` means that the trunk's own failing tests were looked for too. A grade is not
    `conclusive`, and is never reused, if a run timed out or could not start.
    """

    commit: ObjectId
    tree: ObjectId
    base_tree: ObjectId
    task: Id | None
    definitions: list[Digest]
    evidence: Evidence
    thorough: bool
    conclusive: bool
    runner: str
    finished_at: Timestamp


class GradingStatement(Statement[Grading], frozen=True):
    pass


class Graded(Event, tag="graded", frozen=True):
    grading: Grading
    signature: str | None = None

    def sentence(self, event_id: str) -> str:
        grading = self.grading
        trees = f"tree {grading.tree[:12]} against {grading.base_tree[:12]}"
        sentence = f"Grade {trees}: {grading.evidence.grade}"
        if self.signature:
            sentence += ", signed"
        return sentence


def statement_of(grading: Grading) -> GradingStatement:
    subject = [
        Resource("tree", {"gitTree": grading.tree}),
        Resource("base", {"gitTree": grading.base_tree}),
    ]
    return GradingStatement(
        subject=subject, predicate_type="urn:git-decapod:evidence:v1", predicate=grading
    )


def stems(state: State, tree: str, base_tree: str) -> list[str]:
    """The paths of a change's grades, oldest first, and without `.json`."""
    folder = _folder(tree, base_tree)
    names = [name for name in state.names(folder) if not name.endswith(".dsse.json")]
    return [f"{folder}/{name.removesuffix('.json')}" for name in names]


def _folder(tree: str, base_tree: str) -> str:
    return f"grades/{tree[:2]}/{tree}/{base_tree}"


def commits_folder(task_id: str) -> str:
    return f"tasks/{task_id[2:4]}/{task_id}"


def _apply(state: State, event_id: str, event: Graded) -> None:
    grading = event.grading
    number = len(stems(state, grading.tree, grading.base_tree)) + 1
    stem = f"{_folder(grading.tree, grading.base_tree)}/{number:06}-{event_id}"
    statement = statement_of(grading)
    state.put(f"{stem}.json", statement)
    if grading.task:
        state.put(f"{commits_folder(grading.task)}/{grading.commit}", f"{stem}.json\n".encode())
    if event.signature:
        signatures = [Signature(event.signature.encode())]
        state.put(f"{stem}.dsse.json", Envelope(canonical(statement), PAYLOAD_TYPE, signatures))


EVIDENCE = Stream("evidence", _README, lambda: Grammar((Graded,), _apply))
