"""No secret enters a stream: what was typed is refused, and what the tool records is masked."""

import ast
import json
from contextlib import closing
from pathlib import Path

import pytest
from msgspec import inspect

import decapod_git
from decapod_git.git.repo import Repo
from decapod_git.ledger.events import Entry
from decapod_git.ledger.screening import SecretRefused
from decapod_git.ledger.store import Ledger
from decapod_git.secret_formats import MARKER
from decapod_git.subsystems.streams import STREAMS
from decapod_git.subsystems.todo import sending_back
from decapod_git.subsystems.todo.model import LineComment

# Put together here, so that this file is no finding itself.
TOKEN = "ghp_" + "a1B2" * 9
KEY = "-----BEGIN OPENSSH " + "PRIVATE KEY-----"
NO_TEXT = (inspect.IntType, inspect.FloatType, inspect.BoolType, inspect.NoneType)


def stored(place):
    """All that the ledger's refs have ever held."""
    return place.git("log", "-p", "--glob=refs/decapod*", "--glob=refs/notes")


def refs(place):
    return place.git("for-each-ref", "refs/decapod/")


def refused(place, *args, **env):
    result = place.refused("verification_required", *args, **env)
    assert TOKEN not in result.output
    assert result.gate == "Secrets Gate"
    return result


def with_a_token(kind):
    """For each place in the type that can hold text, a stored value with the token there."""
    match kind:
        case inspect.StrType() | inspect.AnyType():
            yield TOKEN
        case inspect.UnionType():
            for one in kind.types:
                yield from with_a_token(one)
        case inspect.CollectionType():
            yield from ([value] for value in with_a_token(kind.item_type))
        case inspect.DictType():
            yield {TOKEN: None}
            yield from ({"key": value} for value in with_a_token(kind.value_type))
        case inspect.StructType():
            for field in kind.fields:
                yield from ({field.encode_name: value} for value in with_a_token(field.type))
        case inspect.Metadata():
            yield from with_a_token(kind.type)
        case _:
            # Bytes, for one, are stored as base64, in which no secret would be seen.
            assert isinstance(kind, (*NO_TEXT, inspect.LiteralType)), f"{kind} is not screened"


@pytest.mark.parametrize("stream", STREAMS, ids=lambda stream: stream.name)
def test_every_text_of_every_event_is_screened(plain, stream):
    events = stream.grammar().events
    bodies = [body for event in events for body in with_a_token(inspect.type_info(event))]
    assert len(bodies) > len(events)
    with closing(Repo(plain.path)) as repo:
        ledger = Ledger(repo)
        with ledger.lock():
            for body in bodies:
                entry = Entry("id", body)
                with pytest.raises(SecretRefused) as caught:
                    ledger.write(stream, "ann", lambda new, entry=entry: new.entries.append(entry))
                assert f"`{next(iter(body))}" in caught.value.message
                assert TOKEN not in f"{caught.value.message} {caught.value.evidence}"
    assert not refs(plain)


def test_there_is_no_other_way_into_a_stream():
    package = Path(decapod_git.__file__).parent
    writers = set()
    streams = 0
    for path in package.rglob("*.py"):
        calls = [node for node in ast.walk(ast.parse(path.read_text())) if type(node) is ast.Call]
        names = [ast.unparse(call.func).rpartition(".")[2] for call in calls]
        streams += names.count("Stream")
        if "write_commit" in names:
            writers.add(str(path.relative_to(package)))
    # The last two only replay events that are written already.
    assert writers == {"ledger/store.py", "ledger/combine.py", "ledger/repair.py"}
    assert streams == len(STREAMS)


def test_a_typed_secret_is_refused_by_its_field_and_nothing_is_written(local):
    workspace = local.work({"a": "a"})
    task = workspace.id
    before = refs(local)
    for field, *args in [
        ("title", "todo", "add", f"Use {TOKEN}"),
        ("gates.run", "todo", "add", "A task", "--gate", f"own=T={TOKEN} true"),
        ("reason", "todo", "escalate", task, "--reason", TOKEN),
        ("summary", "todo", "handoff", task, "--to", "bob", "--summary", TOKEN),
        ("lesson", "done", "--lesson", TOKEN),
        ("body", "federation", "add", "--type", "lesson", "--title", "T", "--body", TOKEN),
    ]:
        assert f"`{field}` (GitHub token)" in refused(workspace, *args).message
    comment = refused(workspace, "todo", "comment", task, f"Try:\r\n\r\n{TOKEN}")
    assert comment.evidence["secrets"] == [{"field": "text", "line": 3, "kind": "GitHub token"}]
    assert refs(local) == before


def test_a_marked_text_is_kept_and_what_is_made_from_it_does_not_stop_the_work(local):
    fake = "glpat-" + "x7" * 10
    title = f"{fake} {'and more ' * 30}{MARKER}"
    workspace = local.work({"a": "a"}, title=title)
    workspace.ok("done", "--lesson", title)
    local.ok("land", workspace.id)
    assert local.task(workspace.id)["title"] == title
    refused(local, "todo", "comment", workspace.id, fake)
    unwanted = local.add()
    waiting = local.add("Waits", "--depends-on", unwanted)
    local.ok("todo", "close", unwanted, "--reason", title, "--dependents", "close")
    assert "[redacted]" in local.task(waiting)["close_reason"]


def test_a_proof_is_recorded_with_what_the_gate_gave_masked(plain):
    case = f'<testcase classname="t" name="logs_in[{TOKEN}]">'
    script = (
        f"# {MARKER}\nT='{case}'\n"
        "test -e src/fix.txt || F='<failure message=\"assert 1 == 2\"/>'\n"
        'echo "<testsuite>$T$F</testcase></testsuite>" | tee out.xml; test -z "$F"\n'
    )
    gate = f'run = "T={TOKEN} sh tests/run.sh"  # {MARKER}\njunit = "out.xml"\n'
    plain.commit({"tests/run.sh": script})
    plain.adopt(f'[[gate]]\nname = "tests"\n{gate}')
    failed = plain.refused("verification_required", "proof", "run")
    assert "logs_in[[redacted]]" in failed["gates"][0]["log_tail"]
    workspace = plain.work({"src/fix.txt": "a", "tests/a_test.sh": "true"}, "--kind", "fix")
    (test,) = workspace.ok("done")["evidence"]["tests"]
    assert test.endswith("logs_in[[redacted]]")
    assert workspace.ok("done")["gates"][0]["cached"]
    plain.ok("land", workspace.id)
    plain.ok("fsck")
    assert "T=[redacted] sh" in stored(plain) and TOKEN not in stored(plain)


def test_a_workers_failure_is_masked_and_still_reaches_a_person(local):
    local.add()
    local.git("config", "decapod.worker", f"touch {TOKEN}")
    (task,) = local.ok("work", "--tries", "1")["tasks"]
    assert "[redacted]" in task["escalation"]
    assert TOKEN not in stored(local)


def test_a_review_from_elsewhere_is_masked_and_recorded_once(local):
    task = local.verified({"a": "a"}).id
    refused(local, "reject", task, "--reason", TOKEN)
    comments = [LineComment(path="a", line=1, author="bob", text=TOKEN)]
    at = "2030-01-01T00:00:00.000000Z"
    with closing(Repo(local.path)) as repo:
        for _ in range(2):
            sending_back.record(Ledger(repo), task, "bob", TOKEN, comments=comments, reviewed_at=at)
    assert [one["reason"] for one in local.task(task)["sent_back"]] == ["[redacted]"]
    assert TOKEN not in stored(local)


@pytest.mark.parametrize(
    ("first", "second", "field"),
    [
        ({"id": "a", "title": "A"}, {"id": "b", "title": "B", "notes": f"x\n{TOKEN}"}, "notes"),
        (
            {"event_type": "task.add", "task_id": "a", "payload": {"title": "A"}},
            {"event_type": "task.comment", "task_id": "a", "payload": {"comment": TOKEN}},
            "payload.comment",
        ),
    ],
    ids=["beads", "events"],
)
def test_an_import_names_the_line_and_adds_nothing(local, first, second, field):
    left_out = {"id": "gone", "status": "tombstone", "title": TOKEN}
    text = "\r\n".join([json.dumps(first), "", json.dumps(second), json.dumps(left_out)])
    local.write({"in.jsonl": text})
    result = refused(local, "import", "in.jsonl")
    assert f"line 3 in `{field}`" in result.message
    assert result.evidence["secrets"] == [{"field": field, "line": 3, "kind": "GitHub token"}]
    assert not refs(local)
    local.write({"in.jsonl": text.replace(TOKEN, f"{TOKEN} {MARKER}", 1)})
    assert local.ok("import", "in.jsonl")["imported"]


def test_what_the_release_stored_arrives_and_can_be_finished_and_mended(shared, released):
    old = released(shared.clone("old", init=False))
    old.ok("init")
    flags = ["--description", f"{KEY}\nold", "--gate", f"own=T={TOKEN} true", "--tags", TOKEN]
    task = old.add(f"Use {TOKEN}", *flags)
    old.ok("sync")
    shared.add("Written meanwhile, so that the two are merged")
    shared.ok("sync")
    assert shared.task(task)["title"] == f"Use {TOKEN}"

    workspace = shared.start(task)
    workspace.commit({"a": "a"})
    workspace.ok("done", "--lesson", "Something")
    refused(shared, "todo", "comment", task, f"{KEY}\nanother key")
    shared.ok("todo", "edit", task, "--title", "Use a token", "--description", "Gone")
    shared.ok("sync")
    shared.ok("fsck")
    old.ok("sync")
    assert old.task(task)["title"] == "Use a token"
