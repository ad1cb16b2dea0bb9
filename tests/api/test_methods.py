"""Each operation is a method that gives its typed result, or raises what the command would say."""

import inspect
import json
import logging
import pickle
import re
import sys
import typing
from functools import reduce
from pathlib import Path

import msgspec
import pytest

from decapod_git.api import BadInput, Decapod, Error, Fault, Refused, types
from decapod_git.operations import params, registry

from support import api_source, held_gate


def test_the_generated_files_are_current():
    for path, source in api_source.files().items():
        assert path.read_text() == source, "run `make generate`"


@pytest.mark.parametrize("name", api_source.OFFERED)
def test_a_method_has_its_operations_parameters_and_result(name):
    method = reduce(getattr, map(api_source.python_name, name.split(".")), Decapod())
    operation = registry.find(name)
    assert list(inspect.signature(method).parameters) == list(params.of(operation))
    result = typing.get_type_hints(method)["return"]
    assert (typing.get_args(result) or (result,)) == operation.results


def test_approve_is_not_offered(local):
    repo = Decapod(local.path)
    assert not hasattr(repo, "approve")
    assert repo.call("approve", {"id": "x", "reason": "y"}).error.code == "unknown_op"


def test_a_task_goes_from_added_to_landed(local):
    repo = Decapod(local.path, agent="ann")
    task = repo.todo.add("Fix it", kind="chore", tags=("a", "b")).task
    assert isinstance(task, types.Task) and task.tags == ["a", "b"]
    with pytest.raises(Refused) as refusal:
        repo.done(task.id)
    assert refusal.value.code == "claim_required"
    assert "start" in [step.op for step in refusal.value.next_ops]

    folder = Path(repo.start(task.id).workspace.path)
    workspace = Decapod(folder)
    (folder / "src/app.txt").write_text("broken\n")
    workspace.workspace.commit()
    with pytest.raises(Refused, match=r"^verification_required: ") as refusal:
        workspace.done()
    assert [gate.outcome for gate in refusal.value.result.gates] == ["failed"]
    assert refusal.value.hint

    (folder / "src/app.txt").write_text("mended\n")
    workspace.workspace.commit(message="Mend it")
    with pytest.raises(Refused) as refusal:
        repo.done(task.id)
    (step,) = refusal.value.next_ops
    assert repo.call(step).result.task.state == "verified"
    assert repo.land(task.id).task.landed
    assert (local / "src/app.txt").read_text() == "mended\n"
    shown = msgspec.json.encode(repo.todo.get(task.id))
    assert json.loads(shown) == local.ok("todo", "show", task.id).envelope["result"]
    assert json.loads(shown)["task"]["holder"] == "ann"


def test_a_group_with_one_command_can_be_called_as_it_is(local):
    repo = Decapod(local.path)
    assert repo.standards() == repo.standards.resolve()
    assert isinstance(repo.context(query="tests"), types.Resolved)
    assert isinstance(repo.validate(cwd=local.work({"a": "a"}).path), types.Validation)


def test_paths_are_taken_from_the_objects_folder_as_it_was_given(local, monkeypatch, tmp_path):
    monkeypatch.chdir(local.path)
    repo = Decapod("src")
    monkeypatch.chdir(tmp_path)
    repo.todo.add("One")
    repo.export(output=Path("inner.jsonl"))
    repo.export(output="outer.jsonl", cwd="..")
    assert (local / "src/inner.jsonl").read_text() == (local / "outer.jsonl").read_text() != ""


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ({"title": "A", "kind": "epic"}, "`kind` is one of"),
        ({"title": b"bytes"}, "Expected `str`, got `bytes`"),
        ({"title": object()}, "`title` cannot be made from this object"),
        ({"title": "A", "depends_on": [7]}, "depends_on"),
        ({"title": None}, "needs `title`"),
        ({"title": "A" * 5000}, "over the limit"),
    ],
)
def test_a_bad_argument_is_named(local, arguments, said):
    repo = Decapod(local.path)
    with pytest.raises(BadInput, match=said):
        repo.todo.add(**arguments)
    assert repo.todo.list().tasks == []


def test_a_folder_that_is_no_repository_and_a_remote_that_is_gone(project, tmp_path):
    with pytest.raises(BadInput, match="not_a_repository"):
        Decapod(tmp_path / "nowhere").status()
    project.git("remote", "set-url", "origin", tmp_path / "gone")
    with pytest.raises(Fault, match="remote_unreachable"):
        Decapod(project.path).sync()


def test_notes_are_logged_as_warnings(shared, tmp_path, caplog):
    task = shared.add()
    shared.git("remote", "set-url", "origin", tmp_path / "gone")
    assert Decapod(shared.path, agent="ann").todo.claim(task).provisional
    warned = [record for record in caplog.records if record.levelno == logging.WARNING]
    assert any("origin" in record.message and record.name == "decapod_git" for record in warned)


def test_an_error_can_cross_to_another_process(local):
    with pytest.raises(Error) as error:
        Decapod(local.path).start()
    copy = pickle.loads(pickle.dumps(error.value))
    assert (type(copy), str(copy)) == (Refused, str(error.value))
    assert copy.next_ops == error.value.next_ops


def test_waiting_for_a_cancelled_run_is_no_ctrl_c(plain):
    workspace = plain.adopt(held_gate.POLICY).work({"a": "a"})
    held_gate.hold()
    repo = Decapod(workspace.path)
    run = repo.done(detach=True).run.id
    repo.wait(run, cancel=True)
    with pytest.raises(Fault, match="was cancelled"):
        repo.wait(run)
    requests = json.dumps({"op": "wait", "params": {"run": run}}) + '\n{"op": "status"}\n'
    assert len(workspace.text("rpc", "--stdin", stdin=requests.encode()).stdout.splitlines()) == 2


def test_the_pages_examples_run_in_order(local):
    page = (Path(__file__).parents[2] / "docs/api.md").read_text()
    program = "".join(re.findall(r"(?ms)^```python\n(.*?)^```", page))
    ran = local.run(sys.executable, "-c", program)
    assert ran.status == 0, ran.output
    assert ran.stdout.splitlines() == re.findall(r"(?m)^ *print\(.*# (.*)", program)
