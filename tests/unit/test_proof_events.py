"""What runs, approvals and summaries leave in the stream of proofs."""

import msgspec
import pytest
from msgspec.structs import replace

from decapod_git.ledger.events import canonical
from decapod_git.subsystems.proof import model, stream
from decapod_git.subsystems.proof.stream import PROOFS, Approved, Attested, Summarised

from support.replay import BEGINNING, Replay

COMMIT, TREE, TESTED, BASE = (digit * 40 for digit in "abcd")
FOLDER = stream.tree_folder(TREE)
RUN = model.Run(
    gate="tests",
    command="make check",
    definition="e" * 64,
    kind="plain",
    commit=COMMIT,
    tree=TREE,
    tested=TESTED,
    outcome="passed",
    runner="ann",
    finished_at=BEGINNING,
    milliseconds=1,
)


@pytest.fixture
def proofs():
    return Replay(PROOFS)


def test_runs_are_numbered_in_order_whatever_else_the_folder_has(proofs):
    first = proofs.accept(Attested(RUN, "a signature"))
    proofs.accept(Approved(model.Approval("bob", BEGINNING, "Fine", COMMIT, TREE, None, [])))
    second = proofs.accept(Attested(RUN))
    assert stream.run_names(proofs.state, TREE) == [f"000001-{first}", f"000002-{second}"]


@pytest.mark.parametrize("outcome", ["passed", "failed", "timeout", "error"])
def test_a_run_is_a_statement_about_the_tested_tree(proofs, outcome):
    event = proofs.accept(Attested(replace(RUN, outcome=outcome)))
    ((path, statement),) = proofs.state.take_changes().items()
    assert path == f"{FOLDER}/000001-{event}.json"
    assert statement.subject == [model.Resource("tree", {"gitTree": TESTED})]
    assert (statement.predicate.result == "PASSED") == (outcome == "passed")


def test_a_signed_run_has_an_envelope_around_its_statement(proofs):
    event = proofs.accept(Attested(RUN, "a signature"))
    envelope = proofs.state.get(f"{FOLDER}/000001-{event}.dsse.json", model.Envelope)
    assert envelope.payload == canonical(model.statement_of_run(RUN))
    assert envelope.signatures == [model.Signature(b"a signature")]


def test_inputs_point_to_their_newest_run(proofs):
    key = "f" * 64
    proofs.accept(Attested(replace(RUN, inputs=key)))
    newest = proofs.accept(Attested(replace(RUN, inputs=key, tree=BASE)))
    assert proofs.state.get(stream.inputs_path(key), model.Pointer) == model.Pointer(BASE, newest)


def test_an_approval_is_found_by_each_files_new_content(proofs):
    files = [model.ApprovedFile("added", None, "new"), model.ApprovedFile("gone", "old", None)]
    approval = model.Approval("bob", BEGINNING, "Fine", COMMIT, TREE, BASE, files)
    event = proofs.accept(Approved(approval))
    statement = proofs.state.get(f"{FOLDER}/approval-{event}.json", model.ApprovalStatement)
    assert statement.predicate == approval
    for file in files:
        assert proofs.state.names(stream.approvals_folder(file.path, file.new)) == [f"{event}.json"]
    assert proofs.state.names(stream.approvals_folder("added", "other")) == []


def test_summaries_add_up_and_a_note_keeps_its_task(proofs):
    proofs.accept(Summarised(COMMIT, "no task yet", BASE))
    proofs.accept(Summarised(COMMIT, "with the task", BASE, "t-1", landed=True))
    proofs.accept(Summarised(COMMIT, "without it", TREE))
    files = proofs.state.take_changes()
    assert files[stream.commit_path(COMMIT)] == model.ProvenCommit([BASE, TREE], ["t-1"], True)
    assert files[stream.note_path(COMMIT)] == b"with the task"


def test_an_event_cannot_choose_its_path(proofs):
    with pytest.raises(msgspec.ValidationError):
        proofs.accept(Attested(replace(RUN, tree="../FORMAT")))
